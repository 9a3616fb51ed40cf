//! Seeded random choices.

use std::ops::RangeInclusive;

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng as _, SeedableRng};

pub struct Rng(Xoshiro256PlusPlus);

impl Rng {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    pub fn next_bytes<const N: usize>(&mut self) -> [u8; N] {
        let mut bytes = [0; N];
        self.0.fill_bytes(&mut bytes);
        bytes
    }

    pub fn in_range(&mut self, range: RangeInclusive<usize>) -> usize {
        range.start() + self.0.next_u64() as usize % (range.end() - range.start() + 1)
    }

    pub fn choose<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.in_range(0..=choices.len() - 1)]
    }
}
