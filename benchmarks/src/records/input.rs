//! Seeded records in each form that a case starts from.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::SeedableRng;

use super::plain::{self, Plain};
use crate::Placed;

/// Larger inputs repeat this much, which is more than a branch predictor learns.
const PATTERN_BYTES: usize = 1 << 20;

pub struct Input<T> {
    pattern: Vec<T>,
    pub count: usize,
}

impl<T: Plain> Input<T> {
    pub fn new(count: usize) -> Self {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        let distinct = count.min(PATTERN_BYTES / size_of::<T>());
        Self { pattern: (0..distinct).map(|_| T::random(&mut rng)).collect(), count }
    }

    /// The records' bytes in memory, with `padding` in every gap.
    pub fn image(&self, padding: u8, offset: usize) -> Placed<u8> {
        let mut image = vec![padding; size_of_val(&*self.pattern)];
        plain::store_all(&self.pattern, &mut image);
        Placed::cycled(
            &image,
            self.count * size_of::<T>(),
            offset.next_multiple_of(align_of::<T>()),
        )
    }

    pub fn records(&self, padding: u8, offset: usize) -> Placed<T> {
        // SAFETY: `store` wrote every field of each record where it lies in memory.
        unsafe { self.image(padding, offset).cast() }
    }

    pub fn packed(&self, offset: usize) -> Placed<u8> {
        let mut packed = vec![0; self.pattern.len() * T::PACKED];
        plain::write_all(&self.pattern, &mut packed);
        Placed::cycled(&packed, self.count * T::PACKED, offset)
    }

    /// Whether `records` are the ones described.
    pub fn matches(&self, records: &[T]) -> bool {
        let matches = |part: &[T]| plain::all_same(part, &self.pattern[..part.len()]);
        records.len() == self.count && records.chunks(self.pattern.len()).all(matches)
    }

    /// A record that is neither the first nor the last.
    pub fn stranger(&self) -> T {
        let ends = [self.pattern[0], self.pattern[(self.count - 1) % self.pattern.len()]];
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(2);
        let mut candidates = std::iter::repeat_with(|| T::random(&mut rng));
        candidates.find(|record| !ends.iter().any(|end| end.same_bits(record))).unwrap()
    }
}
