//! Computes the expected bytes of records one field at a time, from the fields' real addresses.

use std::num::NonZeroU16;
use std::ops::Range;

use layout_runtime::{Datatype, FixedString};

use crate::rng::Rng;

/// A type that can make random values, and list their scalars.
pub trait Oracle: Datatype + Copy {
    const PACKED_LEN: usize;

    fn generate(rng: &mut Rng) -> Self;

    /// Adds each scalar in declaration order, for a value at `offset` of the image.
    fn describe(self, offset: usize, expected: &mut Expected);
}

/// The offset of `part` in `whole`.
pub fn offset_within<T, P>(whole: &T, part: &P) -> usize {
    std::ptr::from_ref(part).addr() - std::ptr::from_ref(whole).addr()
}

/// One scalar or tag.
pub(crate) struct Leaf {
    pub image: Range<usize>,
    pub packed: Range<usize>,
    /// A byte that makes the scalar invalid if it is filled with it.
    pub invalid_fill: Option<u8>,
}

/// The bytes of some records.
pub struct Expected {
    pub(crate) image: Vec<u8>,
    pub(crate) packed: Vec<u8>,
    pub(crate) leaves: Vec<Leaf>,
    /// For each byte of the image, whether a value may have anything there.
    pub(crate) is_free: Vec<bool>,
}

impl Expected {
    pub(crate) fn new(image_len: usize) -> Self {
        let (image, is_free) = (vec![0; image_len], vec![true; image_len]);
        Self { image, packed: Vec::new(), leaves: Vec::new(), is_free }
    }

    #[inline(never)]
    pub fn add_scalar(&mut self, offset: usize, bytes: &[u8], invalid_fill: Option<u8>) {
        let (image, packed_start) = (offset..offset + bytes.len(), self.packed.len());
        self.image[image.clone()].copy_from_slice(bytes);
        self.is_free[image.clone()].fill(false);
        self.packed.extend(bytes);
        self.leaves.push(Leaf { image, packed: packed_start..self.packed.len(), invalid_fill });
    }

    /// Adds a tag, and returns where the packed enum ends. No variant has a tag of all ones.
    pub fn begin_enum(&mut self, offset: usize, tag: &[u8], packed_len: usize) -> usize {
        self.add_scalar(offset, tag, Some(0xFF));
        self.packed.len() - tag.len() + packed_len
    }

    /// Fills the rest of a short variant with zeros.
    pub fn end_enum(&mut self, packed_end: usize) {
        self.packed.resize(packed_end, 0);
    }

    /// The image with `fill` wherever a value may have anything.
    pub(crate) fn fill_padding(&self, fill: u8) -> Vec<u8> {
        let bytes = self.image.iter().zip(&self.is_free);
        bytes.map(|(&byte, &is_free)| if is_free { fill } else { byte }).collect()
    }

    /// The packed bytes with each scalar reversed.
    pub(crate) fn swap_packed(&self) -> Vec<u8> {
        let mut swapped = self.packed.clone();
        self.leaves.iter().for_each(|leaf| swapped[leaf.packed.clone()].reverse());
        swapped
    }
}

macro_rules! scalars {
    ($($type:ty: $generate:expr, $to_bytes:expr, $invalid_fill:expr;)*) => {$(
        impl Oracle for $type {
            const PACKED_LEN: usize = size_of::<Self>();

            fn generate(rng: &mut Rng) -> Self {
                ($generate)(rng.next_bytes())
            }

            fn describe(self, offset: usize, expected: &mut Expected) {
                expected.add_scalar(offset, &($to_bytes)(self), $invalid_fill);
            }
        }
    )*};
    ($($number:ty)*) => {
        scalars! { $($number: <$number>::from_ne_bytes, <$number>::to_ne_bytes, None;)* }
    };
}

scalars!(u8 i8 u16 i16 u32 i32 u64 i64 u128 f32 f64);
scalars! {
    bool: |[byte]: [u8; 1]| byte < 128, |value| [u8::from(value)], Some(2);
    char: |[byte]: [u8; 1]| char::from_u32(u32::from(byte) * 0x1001).unwrap_or('μ'),
        |value| u32::from(value).to_ne_bytes(), Some(0xFF);
    NonZeroU16: |bytes| NonZeroU16::MIN | u16::from_ne_bytes(bytes),
        |value: Self| value.get().to_ne_bytes(), Some(0);
}

impl<T: Oracle, const N: usize> Oracle for [T; N] {
    const PACKED_LEN: usize = N * T::PACKED_LEN;

    fn generate(rng: &mut Rng) -> Self {
        std::array::from_fn(|_| T::generate(rng))
    }

    fn describe(self, offset: usize, expected: &mut Expected) {
        for element in &self {
            element.describe(offset + offset_within(&self, element), expected);
        }
    }
}

impl<A: Oracle, B: Oracle> Oracle for (A, B) {
    const PACKED_LEN: usize = A::PACKED_LEN + B::PACKED_LEN;

    fn generate(rng: &mut Rng) -> Self {
        (A::generate(rng), B::generate(rng))
    }

    fn describe(self, offset: usize, expected: &mut Expected) {
        self.0.describe(offset + offset_within(&self, &self.0), expected);
        self.1.describe(offset + offset_within(&self, &self.1), expected);
    }
}

impl<T: Oracle> Oracle for Option<T> {
    const PACKED_LEN: usize = 1 + T::PACKED_LEN;

    fn generate(rng: &mut Rng) -> Self {
        bool::generate(rng).then(|| T::generate(rng))
    }

    fn describe(self, offset: usize, expected: &mut Expected) {
        let end = expected.begin_enum(offset, &[self.is_some().into()], Self::PACKED_LEN);
        // The compiler's tag may be as wide as the alignment.
        expected.is_free[offset..offset + align_of::<T>()].fill(false);
        if let Some(payload) = &self {
            payload.describe(offset + offset_within(&self, payload), expected);
        }
        expected.end_enum(end);
    }
}

impl<const N: usize> Oracle for FixedString<N> {
    const PACKED_LEN: usize = N;

    fn generate(rng: &mut Rng) -> Self {
        "x".repeat(rng.in_range(0..=N)).parse().unwrap()
    }

    fn describe(self, offset: usize, expected: &mut Expected) {
        for index in 0..N {
            let byte = self.as_bytes().get(index).copied().unwrap_or(0);
            expected.add_scalar(offset + index, &[byte], Some(0xFF));
        }
    }
}
