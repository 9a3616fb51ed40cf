//! Seeded choices.

use std::ops::RangeInclusive;

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

pub(crate) struct Dice(Xoshiro256PlusPlus);

impl Dice {
    /// Each input has dice of its own, so that a longer survey starts as a shorter one does.
    pub fn new(seed: u64, index: usize) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed.rotate_left(32) ^ index as u64))
    }

    pub fn roll(&mut self, range: RangeInclusive<usize>) -> usize {
        range.start() + self.0.next_u64() as usize % (range.end() - range.start() + 1)
    }

    /// A number that is as likely to be in one octave of the range as in another.
    pub fn magnitude(&mut self, range: RangeInclusive<usize>) -> usize {
        let (low, high) = range.into_inner();
        let octave = self.roll(low.ilog2() as usize..=high.ilog2() as usize);
        self.roll(low.max(1 << octave)..=high.min((2 << octave) - 1))
    }

    pub fn chance(&mut self, percent: usize) -> bool {
        self.roll(1..=100) <= percent
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.roll(0..=choices.len() - 1)]
    }

    /// One of `choices`, each as likely as the weight before it says.
    pub fn weighted<T: Copy>(&mut self, choices: &[(usize, T)]) -> T {
        let mut left = self.roll(1..=choices.iter().map(|(weight, _)| weight).sum());
        let reached = choices.iter().find(|(weight, _)| {
            left = left.saturating_sub(*weight);
            left == 0
        });
        reached.expect("a roll within the total weight").1
    }
}
