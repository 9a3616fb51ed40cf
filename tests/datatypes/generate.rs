//! Seeded random types.

use std::ops::RangeInclusive;

use layout_runtime::layout::Primitive;
use layout_runtime::{ArrayOrder, Distribution, Type};
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

pub struct Generator(pub Box<dyn Rng>);

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self(Box::new(SplitMix64::seed_from_u64(seed)))
    }

    pub fn next_in(&mut self, range: RangeInclusive<usize>) -> usize {
        range.start() + self.0.next_u64() as usize % (range.end() - range.start() + 1)
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.next_in(0..=choices.len() - 1)].clone()
    }

    fn generate_list<T>(
        &mut self,
        len: usize,
        mut entry: impl FnMut(&mut Self, usize) -> T,
    ) -> Vec<T> {
        (0..len).map(|index| entry(self, index)).collect()
    }

    /// Mostly small, rarely 0, and often enough to reach the kernels for long loops.
    pub fn count(&mut self) -> usize {
        match self.next_in(0..=23) {
            0 => 0,
            1..=4 => self.next_in(6..=80),
            _ => self.next_in(1..=5),
        }
    }

    /// A stride that usually exceeds `size`, and sometimes equals it or overlaps.
    fn generate_stride(&mut self, size: isize) -> isize {
        match self.next_in(0..=9) {
            0 => self.next_in(0..=12) as isize - 6,
            1 => -size - self.next_in(0..=2) as isize,
            2 | 3 => size,
            _ => size + self.next_in(1..=9) as isize,
        }
    }

    /// Displacements for blocks of these sizes: consecutive, and sometimes out of order.
    fn generate_displacements(&mut self, sizes: impl Iterator<Item = isize>) -> Vec<isize> {
        let (mut next, is_ordered) = (self.next_in(0..=8) as isize - 4, self.next_in(0..=3) > 0);
        let mut displacements = Vec::new();
        for size in sizes {
            displacements.push(next);
            next += if is_ordered {
                size + self.pick(&[0, 0, 1, 3])
            } else {
                self.generate_stride(size)
            };
        }
        if self.next_in(0..=5) == 0 {
            displacements.reverse();
        }
        displacements
    }

    /// A tree no deeper than `depth`, small enough to write out.
    pub fn ty(&mut self, depth: usize) -> Type {
        loop {
            let ty = if depth == 0 {
                self.pick(&Primitive::ALL).into()
            } else {
                self.generate_derived(depth)
            };
            if ty.size() <= 6000 && ty.true_extent().max(ty.extent().abs()) <= 30_000 {
                return ty;
            }
        }
    }

    fn generate_derived(&mut self, depth: usize) -> Type {
        let (of, count, block) = (self.ty(depth - 1), self.count(), self.count());
        let (extent, blocks) = (of.extent(), self.generate_list(count, |rng, _| rng.count()));
        let lens = blocks.iter().map(|&block| block as isize);
        let equal_lens = blocks.iter().map(|_| block as isize);
        let order = self.pick(&[ArrayOrder::C, ArrayOrder::Fortran]);
        let dimensions = self.next_in(1..=3);
        let sizes = self.generate_list(dimensions, |rng, _| rng.next_in(1..=9));
        match self.next_in(0..=13) {
            0 => Type::contiguous(count, &of),
            1 => Type::vector(count, block, self.generate_stride(block as isize), &of),
            2 => Type::hvector(count, block, self.generate_stride(block as isize * extent), &of),
            3 => Type::indexed(&blocks, &self.generate_displacements(lens), &of),
            4 => Type::hindexed(
                &blocks,
                &self.generate_displacements(lens.map(|len| len * extent)),
                &of,
            ),
            5 => Type::indexed_block(block, &self.generate_displacements(equal_lens), &of),
            6 => Type::hindexed_block(
                block,
                &self.generate_displacements(equal_lens.map(|len| len * extent)),
                &of,
            ),
            7..=9 => {
                let members = self.next_in(0..=5);
                let types = self.generate_list(members, |rng, _| match rng.next_in(0..=depth) {
                    0 => of.clone(),
                    levels => rng.ty(levels - 1),
                });
                let blocks = self.generate_list(members, |rng, _| rng.pick(&[0, 1, 1, 1, 1, 2, 3]));
                let lens =
                    blocks.iter().zip(&types).map(|(&block, ty)| block as isize * ty.extent());
                Type::structure(&blocks, &self.generate_displacements(lens), &types)
            }
            10 => {
                let subsizes = self.generate_list(dimensions, |rng, d| rng.next_in(1..=sizes[d]));
                let starts = self
                    .generate_list(dimensions, |rng, d| rng.next_in(0..=sizes[d] - subsizes[d]));
                Type::subarray(&sizes, &subsizes, &starts, order, &of)
            }
            11 => {
                use Distribution::{Block, Cyclic};
                let kinds = self.generate_list(dimensions, |rng, _| {
                    rng.pick(&[Block, Cyclic, Distribution::None])
                });
                let grid = self.generate_list(dimensions, |rng, d| match kinds[d] {
                    Distribution::None => 1,
                    _ => rng.next_in(1..=3),
                });
                let arguments = self.generate_list(dimensions, |rng, d| {
                    let least = if kinds[d] == Block { sizes[d].div_ceil(grid[d]) } else { 1 };
                    rng.pick(&[None, Some(least), Some(least + 1), Some(least + 2)])
                });
                let ranks = grid.iter().product();
                let rank = self.next_in(0..=ranks - 1);
                Type::darray(ranks, rank, &sizes, &kinds, &arguments, &grid, order, &of)
            }
            12 => Type::resized(
                self.next_in(0..=8) as isize - 4,
                self.generate_stride(of.true_extent()),
                &of,
            ),
            _ => Type::dup(&of),
        }
        .unwrap()
    }
}
