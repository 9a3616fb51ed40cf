//! Lets the fuzzer steer the tests' random generators.

use std::convert::Infallible;
use std::vec;

use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng, TryRng};

/// Answers each draw with the next two bytes of an input, so that a small change to the input is a
/// small change to what is generated. After the input it goes on at random, which ends retries.
pub struct Script {
    bytes: vec::IntoIter<u8>,
    random: SplitMix64,
}

impl Script {
    pub fn boxed(input: &[u8]) -> Box<dyn Rng> {
        let random = SplitMix64::seed_from_u64(input.len() as u64);
        Box::new(Self { bytes: Vec::from(input).into_iter(), random })
    }
}

impl TryRng for Script {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok(self.next_u64() as u32)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        match (self.bytes.next(), self.bytes.next()) {
            (Some(low), Some(high)) => Ok(u16::from_le_bytes([low, high]).into()),
            _ => self.random.try_next_u64(),
        }
    }

    /// Filling is no decision, and would use up the input.
    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        self.random.try_fill_bytes(bytes)
    }
}
