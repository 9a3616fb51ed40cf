//! The standard's type map, written out entry by entry: slow, and evidently correct.

use layout_runtime::layout::Primitive;
use layout_runtime::{ArrayOrder, Constructor, Distribution, Type};

#[derive(Clone, Default)]
pub struct Map {
    pub entries: Vec<(Primitive, isize)>,
    markers: Option<(isize, isize)>,
}

impl Map {
    pub fn of(ty: &Type) -> Self {
        let children: Vec<Self> = ty.constructor().children().iter().map(Self::of).collect();
        let (of, mut map) = (children.first().cloned().unwrap_or_default(), Self::default());
        let unit = if ty.constructor().name().starts_with('h') { 1 } else { of.extent() };
        match ty.constructor() {
            Constructor::Primitive(primitive) => map.entries.push((*primitive, 0)),
            Constructor::Contiguous { count, .. } => map.add_block(&of, *count, 0),
            Constructor::Vector { count, block, stride, .. }
            | Constructor::Hvector { count, block, stride, .. } => {
                (0..*count as isize)
                    .for_each(|index| map.add_block(&of, *block, index * stride * unit));
            }
            Constructor::Indexed { blocks, displacements, .. }
            | Constructor::Hindexed { blocks, displacements, .. } => {
                blocks
                    .iter()
                    .zip(displacements)
                    .for_each(|(&block, at)| map.add_block(&of, block, at * unit));
            }
            Constructor::IndexedBlock { block, displacements, .. }
            | Constructor::HindexedBlock { block, displacements, .. } => {
                displacements.iter().for_each(|at| map.add_block(&of, *block, at * unit));
            }
            Constructor::Struct { blocks, displacements, .. } => {
                for (index, member) in children.iter().enumerate() {
                    map.add_block(member, blocks[index], displacements[index]);
                }
            }
            Constructor::Subarray { sizes, subsizes, starts, order, .. } => {
                map.add_array(&of, sizes, *order, |d, i| {
                    (starts[d]..starts[d] + subsizes[d]).contains(&i)
                });
            }
            Constructor::Darray { rank, sizes, distributions, arguments, grid, order, .. } => {
                map.add_array(&of, sizes, *order, |d, i| {
                    let block = match distributions[d] {
                        Distribution::Block => arguments[d].unwrap_or(sizes[d].div_ceil(grid[d])),
                        Distribution::Cyclic => arguments[d].unwrap_or(1),
                        Distribution::None => sizes[d],
                    };
                    i / block % grid[d] == rank / grid[d + 1..].iter().product::<usize>() % grid[d]
                });
            }
            Constructor::Resized { lb, extent, .. } => {
                map = Self { markers: Some((*lb, lb + extent)), ..of }
            }
            Constructor::Dup { .. } => map = of,
            Constructor::Record { .. } => panic!("a record with an enum has no fixed map"),
        }
        map
    }

    /// The map of `count` items.
    pub fn times(&self, count: usize) -> Self {
        let mut all = Self::default();
        all.add_block(self, count, 0);
        all
    }

    fn add_block(&mut self, of: &Self, block: usize, start: isize) {
        let extent = of.extent();
        for at in (0..block as isize).map(|copy| start + copy * extent) {
            self.entries
                .extend(of.entries.iter().map(|&(primitive, offset)| (primitive, at + offset)));
            if let Some((lb, ub)) = of.markers {
                let (low, high) = self.markers.unwrap_or((isize::MAX, isize::MIN));
                self.markers = Some((low.min(at + lb), high.max(at + ub)));
            }
        }
    }

    /// Places each element for which `takes(dimension, index)` holds in every dimension.
    fn add_array(
        &mut self,
        of: &Self,
        sizes: &[usize],
        order: ArrayOrder,
        takes: impl Fn(usize, usize) -> bool,
    ) {
        let (total, extent) = (sizes.iter().product::<usize>(), of.extent());
        let faster = |d: usize| if order == ArrayOrder::C { &sizes[d + 1..] } else { &sizes[..d] };
        for element in 0..total {
            let index = |d: usize| element / faster(d).iter().product::<usize>() % sizes[d];
            if (0..sizes.len()).all(|d| takes(d, index(d))) {
                self.add_block(of, 1, element as isize * extent);
            }
        }
        self.markers = Some((0, total as isize * extent));
    }

    pub fn true_bounds(&self) -> (isize, isize) {
        let starts = self.entries.iter().map(|&(_, at)| at);
        let ends = self.entries.iter().map(|&(primitive, at)| at + primitive.size() as isize);
        (starts.min().unwrap_or(0), ends.max().unwrap_or(0))
    }

    pub fn bounds(&self) -> (isize, isize) {
        self.markers.unwrap_or_else(|| {
            let (low, high) = self.true_bounds();
            let align = self.entries.iter().map(|(primitive, _)| primitive.word_size()).max();
            (low, low + high.abs_diff(low).next_multiple_of(align.unwrap_or(1)) as isize)
        })
    }

    fn extent(&self) -> isize {
        let (lb, ub) = self.bounds();
        ub - lb
    }

    /// The displacement of each packed byte.
    pub fn bytes(&self, big_endian: bool) -> Vec<isize> {
        let swaps = big_endian && cfg!(target_endian = "little");
        let of_entry = |&(primitive, at): &(Primitive, isize)| {
            let mirror = if swaps { primitive.word_size() - 1 } else { 0 };
            (0..primitive.size()).map(move |byte| at + (byte ^ mirror) as isize)
        };
        self.entries.iter().flat_map(of_entry).collect()
    }
}
