//! Lowers a tree of constructors to a [`Pattern`].

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use crate::ir::{Displaced, Pattern, PatternKind};
use crate::layout::Primitive;
use crate::typemap::{BlockLengths, IndexSet, Placement, Type};

/// Blocks of unequal length that hold no more copies than this on average become a list of single
/// copies, which one kernel can move.
const MAX_EXPANDED_BLOCK: usize = 8;

/// The simplified type map of one item, from [`Type::type_map`].
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TypeMap {
    /// The displacement of the pattern's first byte.
    pub displacement: isize,
    /// The primitives and where they lie.
    pub pattern: Pattern,
}

impl Type {
    /// The type map with its primitives, simplified as by [`commit`](Self::commit), or `None` if
    /// it is empty. It does not hold the bounds.
    ///
    /// # Panics
    ///
    /// If the type has no [fixed map](Self::has_fixed_map).
    #[doc(hidden)]
    pub fn type_map(&self) -> Option<TypeMap> {
        self.check_fixed_map().expect("a type map was requested");
        let Displaced { displacement, pattern } = lower(self, Granularity::Primitives)?;
        Some(TypeMap { displacement, pattern })
    }

    /// Whether any number of items is one contiguous range of memory, in packed order.
    pub fn is_contiguous(&self) -> bool {
        self.has_fixed_map()
            && self.extent() == self.size() as isize
            && self.is_ascending(1)
            && self.true_extent() == self.extent()
    }

    /// Whether in `count` items every value lies entirely above the preceding one. A file view
    /// repeats its type without end: ask for 2 items.
    pub fn is_ascending(&self, count: usize) -> bool {
        let items_ascend = count == 1 || self.extent() >= self.true_extent();
        count == 0
            || lower(self, Granularity::Bytes)
                .is_none_or(|item| items_ascend && item.pattern.is_ascending())
    }
}

/// The element of a pattern's runs. The coarser it is, the more runs merge.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Granularity {
    Primitives,
    /// Unsigned integers as wide as the words whose bytes are to be reversed.
    Words,
    Bytes,
}

pub(super) fn lower(ty: &Type, granularity: Granularity) -> Option<Displaced> {
    Lowering { granularity, cache: None }.lower(ty)
}

struct Lowering {
    granularity: Granularity,
    /// Results by the identity of their type, from the first struct on: only through a struct can
    /// a type be reached twice.
    cache: Option<BTreeMap<usize, Option<Displaced>>>,
}

impl Lowering {
    /// Visits only what holds data, since only for that has `Type::new` ruled out overflow.
    #[inline]
    fn lower(&mut self, ty: &Type) -> Option<Displaced> {
        if ty.size() == 0 {
            return None;
        }
        let Some(cache) = &self.cache else { return self.lower_uncached(ty) };
        cache.get(&ty.identity()).cloned().unwrap_or_else(|| {
            let lowered = self.lower_uncached(ty);
            self.cache.get_or_insert_default().insert(ty.identity(), lowered.clone());
            lowered
        })
    }

    fn lower_uncached(&mut self, ty: &Type) -> Option<Displaced> {
        match ty.constructor().placement() {
            Placement::Primitive(primitive) => Some(self.lower_primitives(primitive, 1)),
            // The plan converts between a record and its packed form; the pattern only finds it.
            Placement::Record(layout) => {
                Some(self.lower_primitives(Primitive::Byte, layout.size()))
            }
            Placement::Same(of) => self.lower(of),
            Placement::Strided { count, block, stride, unit, of } => {
                self.lower_block(of, block)?.repeated(count, stride.wrapping_mul(unit))
            }
            Placement::Listed { blocks, displacements, unit, of } => {
                let bytes =
                    displacements.iter().map(|displacement| displacement.wrapping_mul(unit));
                match blocks {
                    BlockLengths::All(block) => {
                        self.lower_block(of, block)?.listed(bytes.collect())
                    }
                    BlockLengths::Each(blocks) => {
                        lower_unequal_blocks(self.lower(of)?, of.extent(), blocks, bytes)
                    }
                }
            }
            Placement::Members { blocks, displacements, types } => {
                let members = blocks.iter().zip(displacements).zip(types);
                // The most common struct needs no pattern for each member.
                if self.granularity == Granularity::Bytes
                    && types.iter().all(|of| of.as_primitive().is_some())
                {
                    let runs = members
                        .map(|((block, &displacement), of)| (displacement, block * of.size()));
                    return Displaced::from_runs(Primitive::Byte, runs);
                }
                self.cache.get_or_insert_default();
                let lowered = members.filter_map(|((&block, &displacement), of)| {
                    Some(self.lower_block(of, block)?.shifted(displacement))
                });
                Displaced::from_members(lowered.collect())
            }
            Placement::Array { axes, of } => {
                let (mut slab, mut step) = (self.lower(of)?, of.extent());
                for axis in axes.fastest_first() {
                    slab = lower_axis(axis, slab, step)?;
                    step = step.wrapping_mul(axis.size as isize);
                }
                Some(slab)
            }
        }
    }

    fn lower_primitives(&self, primitive: Primitive, count: usize) -> Displaced {
        let unit = match self.granularity {
            Granularity::Primitives => primitive,
            Granularity::Words => Primitive::integer(false, primitive.word_size())
                .expect("every word is as wide as some integer"),
            Granularity::Bytes => Primitive::Byte,
        };
        Displaced {
            displacement: 0,
            pattern: Pattern::from_run(unit, (count * primitive.size()) >> unit.size().ilog2()),
        }
    }

    /// `count` copies of `of`, one extent apart.
    fn lower_block(&mut self, of: &Type, count: usize) -> Option<Displaced> {
        match of.as_primitive() {
            _ if count == 0 => None,
            Some(primitive) => Some(self.lower_primitives(primitive, count)),
            None => self.lower(of)?.repeated(count, of.extent()),
        }
    }
}

/// At each of `displacements`, the matching number of copies of `item`, `extent` apart.
fn lower_unequal_blocks(
    item: Displaced,
    extent: isize,
    blocks: &[usize],
    displacements: impl Iterator<Item = isize>,
) -> Option<Displaced> {
    let copies: usize = blocks.iter().sum();
    let is_short = copies / MAX_EXPANDED_BLOCK <= blocks.len();
    let blocks = displacements.zip(blocks.iter().copied()).filter(|&(_, block)| block > 0);
    match *item.pattern.kind() {
        PatternKind::Run { primitive, .. } if extent == item.pattern.size() as isize => {
            let runs =
                blocks.map(|(displacement, block)| (displacement, block * item.pattern.size()));
            Some(Displaced::from_runs(primitive, runs)?.shifted(item.displacement))
        }
        _ if is_short => {
            let mut offsets = Vec::with_capacity(copies);
            for (displacement, block) in blocks {
                offsets.extend(
                    (0..block as isize).map(|copy| displacement.wrapping_add(copy * extent)),
                );
            }
            item.listed(offsets)
        }
        _ => {
            let mut by_length = BTreeMap::new();
            let members = blocks.filter_map(|(displacement, block)| {
                let copies =
                    by_length.entry(block).or_insert_with(|| item.clone().repeated(block, extent));
                Some(copies.clone()?.shifted(displacement))
            });
            Displaced::from_members(members.collect())
        }
    }
}

/// Copies of `slab` at the indices that `axis` takes. Neighbouring indices are `step` bytes apart.
#[inline(always)]
fn lower_axis(axis: IndexSet, slab: Displaced, step: isize) -> Option<Displaced> {
    let bytes = |indices: usize| step.wrapping_mul(indices as isize);
    let tail = (axis.tail > 0).then(|| slab.clone().repeated(axis.tail, step)).flatten();
    let blocks = slab.repeated(axis.block, step)?.repeated(axis.blocks, bytes(axis.period))?;
    let all = match tail {
        Some(tail) => Displaced::from_members(
            [blocks, tail.shifted(bytes(axis.blocks * axis.period))].into(),
        )?,
        None => blocks,
    };
    Some(all.shifted(bytes(axis.start)))
}
