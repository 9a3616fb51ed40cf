//! Builds the constant tables of the vector kernels from a type's steps.

use core::marker::PhantomData;

use fearless_simd::SimdBase;

use super::operation::{Operation, is_single_run};
use super::steps::{MAX_CONSTANT_OPS, MovePlan, Step, Steps};
use crate::Datatype;
use crate::ir::{Lowering, Offsets, Op, split_first};
use crate::kernel::isa::{HAS_BASELINE_VECTORS, Isa};
use crate::kernel::lookup::ConstLookupTable;
use crate::kernel::lookup_table::{CaseOrigins, LookupOptions, LookupTable, MAX_LOOKUP_RECORD};
use crate::kernel::mask::{ByteSet, ConstMaskPlan, MAX_MASKED_RECORD, MaskPlan};
use crate::kernel::permute::{ConstPermutePlan, Gaps, Mapping, PermutePlan, Run, max, min};
use crate::kernel::switch::{ConstSwitchTable, MAX_SWITCHED_RECORD, SwitchTable};
use crate::kernel::tagged::{ConstTaggedTable, MAX_CASES, TaggedTable};
use crate::kernel::tuning::{
    MAX_IN_PLACE_LOOKUP_BYTES, MIN_MASK_KERNEL_BYTES, MIN_MASK_KERNEL_RECORDS,
};
use crate::kernel::unroll::MAX_UNROLLED;
use crate::layout::{ByteOrder, Form, Kind, Layout, Scalar};

/// The kernel tables for operation `O` on `T` with instruction set `I`. At most one of the tables
/// for slices is non-empty.
pub(super) struct Tables<T, O, I>(PhantomData<(T, O, I)>);

impl<T: Datatype, O: Operation, I: Isa> Tables<T, O, I> {
    /// Whether a constant group of vectors can cover several records.
    const IS_VECTORISABLE: bool = I::HAS_VECTORS
        && MovePlan::<T, O>::IS_FLAT
        && !is_single_run::<O>(T::LAYOUT)
        && T::LAYOUT.packed_size() > 0
        && size_of::<T>() <= MAX_MASKED_RECORD;

    /// The kernels for enums rewrite the data even in place.
    const FULL_LOWERING: Lowering = if O::IS_IN_PLACE { Lowering::IMAGE } else { O::LOWERING };

    /// The number of records that the permute or mask kernel processes at once.
    pub(super) const GROUP: usize = Self::PERMUTE.group * Self::MASKS.group;

    /// The least number of records that is worth calling the kernel for.
    pub(super) const MIN_COUNT: usize = match Self::MASKS.len > 0 && !I::HAS_MASKED_STORES {
        true => {
            max(Self::GROUP, min(MIN_MASK_KERNEL_BYTES / size_of::<T>(), MIN_MASK_KERNEL_RECORDS))
        }
        false => Self::GROUP,
    };

    /// Whether any of the tables for slices is non-empty.
    pub(super) const HAS_SLICE_KERNEL: bool =
        Self::PERMUTE.len + Self::MASKS.len + Self::TAGGED.len + Self::LOOKUP.len > 0;
}

impl<T: Datatype, O: Operation, I: Isa> ConstPermutePlan for Tables<T, O, I> {
    const PERMUTE: &'static PermutePlan = match Self::IS_VECTORISABLE && O::PERMUTES {
        true => &{
            let runs = Runs::from_steps(MovePlan::<T, O>::STEPS);
            let mapping = runs.to_mapping(O::LOWERING.record_sizes(T::LAYOUT));
            PermutePlan::new(&mapping, I::Permuted::LEN, I::Wide::LEN)
        },
        false => PermutePlan::NONE,
    };
}

impl<T: Datatype, O: Operation, I: Isa> ConstMaskPlan for Tables<T, O, I> {
    const MASKS: &'static MaskPlan = match Self::IS_VECTORISABLE && !O::PERMUTES {
        true => &{
            let padding = collect_padding(MovePlan::<T, O>::STEPS, size_of::<T>());
            let covered = match (O::IS_IN_PLACE, O::COMPARES) {
                (true, _) => padding,
                (_, true) => padding.complement(),
                _ => ByteSet::new(size_of::<T>()).complement(),
            };
            MaskPlan::new(&covered, &padding.complement(), I::Wide::LEN)
        },
        false => MaskPlan::NONE,
    };
}

impl<T: Datatype, O: Operation, I: Isa> ConstTaggedTable for Tables<T, O, I> {
    const TAGGED: &'static TaggedTable = {
        let (size, width) = (size_of::<T>(), I::Permuted::LEN);
        // In place, a vector must not extend into the next record.
        let fits = size <= width && (!O::IS_IN_PLACE || width % max(size, 1) == 0);
        match I::HAS_MASKED_STORES && T::LAYOUT.has_data_enum() && fits {
            true => &build_tagged_table(Self::FULL_LOWERING, T::LAYOUT, width),
            false => TaggedTable::NONE,
        }
    };
}

impl<T: Datatype, O: Operation, I: Isa> ConstLookupTable for Tables<T, O, I> {
    const LOOKUP: &'static LookupTable = {
        let is_needed = T::LAYOUT.has_data_enum() && !MovePlan::<T, O>::IS_FLAT;
        let is_possible = I::HAS_VECTORS && size_of::<T>() <= MAX_LOOKUP_RECORD;
        let is_faster =
            !O::COMPARES && (!O::IS_IN_PLACE || size_of::<T>() <= MAX_IN_PLACE_LOOKUP_BYTES);
        match is_needed && is_possible && is_faster && !I::HAS_MASKED_STORES {
            true => &build_lookup_table(Self::FULL_LOWERING, T::LAYOUT, O::SOURCE, O::PERMUTES),
            false => LookupTable::NONE,
        }
    };
}

/// The table that copies the image of one `T` with the baseline's vectors, and zeroes its padding.
pub(super) struct RecordTable<T, O>(PhantomData<(T, O)>);

impl<T: Datatype, O: Operation> ConstLookupTable for RecordTable<T, O> {
    const LOOKUP: &'static LookupTable = {
        let is_needed = O::OVERWRITES && !O::PERMUTES && T::LAYOUT.has_padding();
        match is_needed && HAS_BASELINE_VECTORS && size_of::<T>() <= MAX_LOOKUP_RECORD {
            true => &build_lookup_table(O::LOWERING, T::LAYOUT, O::SOURCE, false),
            false => LookupTable::NONE,
        }
    };
}

impl<T: Datatype, O: Operation, I: Isa> ConstSwitchTable for Tables<T, O, I> {
    const SWITCH: &'static SwitchTable = {
        // In place, loading each tag would wait for the masked store before it.
        let is_possible = I::HAS_MASKED_STORES && O::OVERWRITES && T::LAYOUT.has_data_enum();
        // A permute costs more than plain moves of other fields, or a branch between two variants.
        let is_faster = !O::PERMUTES
            || matches!(T::LAYOUT.kind(), Kind::Enum(description) if description.variants().len() > 2);
        match is_possible && is_faster && size_of::<T>() <= MAX_SWITCHED_RECORD {
            true => &build_switch_table(O::LOWERING, T::LAYOUT, O::PERMUTES, I::Permuted::LEN),
            false => SwitchTable::NONE,
        }
    };
}

/// The target bytes that `steps` set to zero in a record of `size` bytes.
const fn collect_padding(mut steps: &[Step], size: usize) -> ByteSet {
    let mut padding = ByteSet::new(size);
    while let [step, later @ ..] = steps {
        padding.insert(step.offsets.target + step.len, step.zero_len);
        steps = later;
    }
    padding
}

/// The copies of some steps, in the form that the kernel planners take.
struct Runs {
    list: [Run; MAX_UNROLLED],
    len: usize,
}

impl Runs {
    const fn from_steps(mut steps: &[Step]) -> Self {
        let mut runs = Self { list: [Run { from: 0, to: 0, len: 0, word: 1 }; _], len: 0 };
        while let [Step { offsets, len, swap_width, .. }, later @ ..] = steps {
            if *len > 0 {
                runs.list[runs.len] =
                    Run { from: offsets.source, to: offsets.target, len: *len, word: *swap_width };
                runs.len += 1;
            }
            steps = later;
        }
        runs
    }

    const fn to_mapping(&self, sizes: Offsets) -> Mapping<'_> {
        let runs = self.list.split_at(self.len).0;
        Mapping { runs, from_stride: sizes.source, to_stride: sizes.target, gaps: Gaps::Zeroed }
    }
}

/// A record with one enum with data, as a flat list of runs for each of its few variants.
struct Cases {
    /// The offset in the source of the least significant byte of the tag.
    tag_offset: usize,
    /// That byte, and the runs, for each variant.
    list: [Option<(u8, Runs)>; MAX_CASES],
}

impl Cases {
    const fn new(lowering: Lowering, layout: &Layout) -> Option<Self> {
        let mut buffer = [Op::NONE; MAX_CONSTANT_OPS];
        let Some(op_count) = lowering.write(layout, &mut buffer) else { return None };
        let ops = buffer.split_at(op_count).0;
        let mut remaining = ops;
        let (tag_offset, mut case_ops) = loop {
            match split_first(remaining) {
                Some((Op::Switch { source, tag, .. }, body, _)) => {
                    break (source + locate_low_byte(tag), body);
                }
                Some((_, _, rest)) => remaining = rest,
                None => return None,
            }
        };
        let (mut cases, mut index) = (Self { tag_offset, list: [const { None }; _] }, 0);
        while let Some((Op::Case { tag, .. }, _, rest)) = split_first(case_ops) {
            let steps = Steps::from_ops(ops, Some(index));
            if index == MAX_CASES || steps.len == 0 {
                return None;
            }
            cases.list[index] = Some((tag as u8, Runs::from_steps(steps.as_slice())));
            (case_ops, index) = (rest, index + 1);
        }
        Some(cases)
    }
}

const fn build_tagged_table(lowering: Lowering, layout: &Layout, width: usize) -> TaggedTable {
    let Some(cases) = Cases::new(lowering, layout) else { return *TaggedTable::NONE };
    let sizes = lowering.record_sizes(layout);
    let mut table = TaggedTable::new(sizes.source, sizes.target, cases.tag_offset, width);
    let mut remaining = cases.list.as_slice();
    while let [Some((tag, runs)), later @ ..] = remaining {
        if !table.add_case(*tag, runs.to_mapping(sizes).runs) {
            return *TaggedTable::NONE;
        }
        remaining = later;
    }
    table
}

const fn build_switch_table(
    lowering: Lowering,
    layout: &Layout,
    permutes: bool,
    width: usize,
) -> SwitchTable {
    let Some(cases) = Cases::new(lowering, layout) else { return *SwitchTable::NONE };
    let mut table = SwitchTable::new(cases.tag_offset, permutes);
    let mut remaining = cases.list.as_slice();
    while let [Some((tag, runs)), later @ ..] = remaining {
        if !table.add_case(*tag, &runs.to_mapping(lowering.record_sizes(layout)), width) {
            return *SwitchTable::NONE;
        }
        remaining = later;
    }
    table
}

const fn build_lookup_table(
    lowering: Lowering,
    layout: &Layout,
    source_form: Form,
    permutes: bool,
) -> LookupTable {
    let mut buffer = [Op::NONE; MAX_CONSTANT_OPS];
    let Some(op_count) = lowering.write(layout, &mut buffer) else { return *LookupTable::NONE };
    let (ops, sizes) = (buffer.split_at(op_count).0, lowering.record_sizes(layout));
    let mut case_count = if layout.has_data_enum() { 2 } else { 1 };
    while case_count <= MAX_CASES {
        let mut origins = CaseOrigins::new(case_count);
        if trace_cases(ops, Offsets::ZERO, None, &mut origins) {
            let has_padding = matches!(source_form, Form::Image) && layout.has_padding();
            let (from_stride, to_stride) = (sizes.source, sizes.target);
            let options = LookupOptions { from_stride, to_stride, permutes, has_padding };
            return LookupTable::new(&origins, options);
        }
        case_count *= 2;
    }
    *LookupTable::NONE
}

/// Adds the copies of `ops` at `base` to one case of `origins`, or to all if `case_index` is `None`.
/// Returns `false` if `Switch`es are nested, or if two tags of one have the same case index.
const fn trace_cases(
    mut ops: &[Op],
    base: Offsets,
    case_index: Option<usize>,
    origins: &mut CaseOrigins,
) -> bool {
    let mut is_traced = true;
    while is_traced && let Some((op, mut body, rest)) = split_first(ops) {
        ops = rest;
        match op.shift(base) {
            Op::Copy { source, target, len, swap_width } => {
                origins
                    .add_run(case_index, Run { from: source, to: target, len, word: swap_width });
            }
            Op::Loop { source, target, count, strides, .. } => {
                let mut index = 0;
                while is_traced && index < count {
                    let element = Offsets::new(source, target).advance(strides, index);
                    is_traced = trace_cases(body, element, case_index, origins);
                    index += 1;
                }
            }
            Op::Switch { source, target, tag, sizes, .. } if case_index.is_none() => {
                origins.add_enum(
                    target + tag.size(),
                    target + sizes.target,
                    source + locate_low_byte(tag),
                );
                let mut is_used = [false; MAX_CASES];
                while is_traced
                    && let Some((Op::Case { tag, .. }, case_ops, rest)) = split_first(body)
                {
                    let index = tag as u8 as usize % origins.case_count;
                    origins.are_tags_indices &= index == tag as u8 as usize;
                    is_traced = !is_used[index]
                        && trace_cases(
                            case_ops,
                            Offsets::new(source, target),
                            Some(index),
                            origins,
                        );
                    (is_used[index], body) = (true, rest);
                }
            }
            op => is_traced = matches!(op, Op::Zero { .. }),
        }
    }
    is_traced
}

/// The offset of the least significant byte in `tag`.
const fn locate_low_byte(tag: Scalar) -> usize {
    match tag.order {
        ByteOrder::Little => 0,
        ByteOrder::Big => tag.size() - 1,
    }
}
