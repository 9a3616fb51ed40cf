//! Queries on a type's signature: its primitives in order, regardless of their displacements.

use super::tree::{Constructor, Type};

impl Type {
    /// The primitives in the first `bytes` of a message of items of this type, or `None` if it is
    /// cut inside one. This is `MPI_Get_elements`.
    pub fn elements_in(&self, bytes: usize) -> Option<usize> {
        let Some(items) = bytes.checked_div(self.size()) else {
            return (bytes == 0).then_some(0);
        };
        let (mut elements, mut rest) = (items * self.elements(), bytes % self.size());
        for (copies, child) in self.repetitions() {
            if rest <= copies * child.size() {
                return Some(elements + child.elements_in(rest)?);
            }
            elements += copies * child.elements();
            rest -= copies * child.size();
        }
        (rest == 0).then_some(elements)
    }

    /// Whether `count` items of this type and `other_count` of `other` are the same primitives in
    /// the same order, so that one can be received as the other.
    ///
    /// The time depends on the descriptions, not on the counts. To that end, signatures that mix primitives
    /// are compared by length and by a polynomial hash of 127 bits.
    pub fn signature_matches(&self, count: usize, other: &Self, other_count: usize) -> bool {
        let total = |ty: &Self, count: usize| {
            [ty.size(), ty.elements()].map(|each| each as u128 * count as u128)
        };
        if total(self, count) != total(other, other_count) {
            return false;
        }
        if count == 0 || self.size() == 0 || self.identity() == other.identity() {
            return true;
        }
        let primitives = self.summary().primitives;
        let is_uniform =
            primitives.is_power_of_two() && self.has_fixed_map() && other.has_fixed_map();
        primitives == other.summary().primitives
            && (is_uniform || self.digest().repeat(count) == other.digest().repeat(other_count))
    }

    /// A hash of the signature of one item, to compare with that of another process. Types whose
    /// signatures match have the same hash.
    pub fn signature_hash(&self) -> u64 {
        self.digest().value as u64
    }

    /// The signature as a number of copies of each child in order. A primitive has no children.
    fn repetitions(&self) -> impl Iterator<Item = (usize, &Self)> {
        let children = self.constructor().children().iter().enumerate();
        children.filter(|(_, child)| child.size() > 0).map(|(index, child)| {
            match self.constructor() {
                Constructor::Struct { blocks, .. } => (blocks[index], child),
                _ => (self.size() / child.size(), child),
            }
        })
    }

    fn digest(&self) -> Digest {
        match self.constructor() {
            Constructor::Primitive(primitive) => Digest::from_digit(*primitive as u128 + 1),
            Constructor::Record { layout } => {
                Digest::from_digit(1 << 64 | u128::from(layout.schema_fingerprint()))
            }
            _ => (self.repetitions()).fold(Digest::EMPTY, |all, (copies, child)| {
                all.concat(child.digest().repeat(copies))
            }),
        }
    }
}

/// A sequence read as the digits of a number in base [`Digest::BASE`], modulo [`PRIME`].
#[derive(Clone, Copy, PartialEq, Eq)]
struct Digest {
    value: u128,
    /// The base to the power of the length.
    scale: u128,
}

impl Digest {
    /// Arbitrary: the leading bits of the fraction of the golden ratio.
    const BASE: u128 = 0x9E37_79B9_7F4A_7C15_F39C_C060_5CED_C834 >> 1;
    const EMPTY: Self = Self { value: 0, scale: 1 };

    fn from_digit(value: u128) -> Self {
        Self { value, scale: Self::BASE }
    }

    fn concat(self, next: Self) -> Self {
        let value = reduce(multiply(self.value, next.scale) + next.value);
        Self { value, scale: multiply(self.scale, next.scale) }
    }

    fn repeat(self, count: usize) -> Self {
        match count {
            0 => Self::EMPTY,
            1 => self,
            _ if count % 2 == 1 => self.concat(self.repeat(count - 1)),
            _ => self.concat(self).repeat(count / 2),
        }
    }
}

const PRIME: u128 = (1 << 127) - 1;

fn reduce(value: u128) -> u128 {
    let folded = (value & PRIME) + (value >> 127);
    if folded >= PRIME { folded - PRIME } else { folded }
}

/// The product modulo [`PRIME`] of two numbers below it, using that 2^128 is 2.
fn multiply(a: u128, b: u128) -> u128 {
    let halves = |value: u128| (value >> 64, value & u128::from(u64::MAX));
    let ((a_high, a_low), (b_high, b_low)) = (halves(a), halves(b));
    let (middle_high, middle_low) = halves(a_high * b_low + a_low * b_high);
    let low = reduce(reduce(a_low * b_low) + reduce(middle_low << 64));
    reduce(low + reduce(2 * (a_high * b_high + middle_high)))
}
