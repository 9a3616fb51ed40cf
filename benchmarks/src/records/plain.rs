//! The per-field code that a careful programmer writes by hand, in safe Rust.

pub use rand_xoshiro::Xoshiro256PlusPlus as Rng;
use rand_xoshiro::rand_core::Rng as _;

/// Every slice passed is exactly `PACKED` bytes long, or for `store` as long as the type. All is
/// inlined, so the lengths are constants and no bounds check survives.
pub trait Plain: Copy {
    const PACKED: usize;
    const HAS_INVALID_PATTERNS: bool = false;

    fn random(rng: &mut Rng) -> Self;

    fn write(&self, packed: &mut [u8]);

    #[inline(always)]
    fn is_valid(_packed: &[u8]) -> bool {
        true
    }

    /// Takes bytes that are valid.
    fn read(packed: &[u8]) -> Self;

    /// `read` with no temporary, which matters for large values.
    #[inline(always)]
    fn assign(&mut self, packed: &[u8]) {
        *self = Self::read(packed);
    }

    #[inline(always)]
    fn write_array<const N: usize>(array: &[Self; N], packed: &mut [u8]) {
        write_all(array, packed);
    }

    #[inline(always)]
    fn assign_array<const N: usize>(array: &mut [Self; N], packed: &[u8]) {
        assign_all(array, packed);
    }

    fn same_bits(&self, other: &Self) -> bool;

    /// Writes each field where it lies in memory, and leaves the padding alone.
    #[inline(always)]
    fn store(&self, image: &mut [u8]) {
        self.write(image);
    }
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Plain for $number {
            const PACKED: usize = size_of::<Self>();

            fn random(rng: &mut Rng) -> Self {
                Self::read(&rng.next_u64().to_ne_bytes()[..Self::PACKED])
            }

            #[inline(always)]
            fn write(&self, packed: &mut [u8]) {
                packed.copy_from_slice(&self.to_ne_bytes());
            }

            #[inline(always)]
            fn read(packed: &[u8]) -> Self {
                Self::from_ne_bytes(packed.try_into().unwrap())
            }

            #[inline(always)]
            fn write_array<const N: usize>(array: &[Self; N], packed: &mut [u8]) {
                packed.copy_from_slice(bytemuck::cast_slice(array));
            }

            #[inline(always)]
            fn assign_array<const N: usize>(array: &mut [Self; N], packed: &[u8]) {
                bytemuck::cast_slice_mut(array).copy_from_slice(packed);
            }

            #[inline(always)]
            fn same_bits(&self, other: &Self) -> bool {
                self.to_ne_bytes() == other.to_ne_bytes()
            }
        }
    )*};
}

numbers!(u8, u16, u32, u64, i8, i16, i32, i64, f32, f64);

impl Plain for bool {
    const PACKED: usize = 1;
    const HAS_INVALID_PATTERNS: bool = true;

    fn random(rng: &mut Rng) -> Self {
        u8::random(rng) < 128
    }

    #[inline(always)]
    fn write(&self, packed: &mut [u8]) {
        packed[0] = u8::from(*self);
    }

    #[inline(always)]
    fn is_valid(packed: &[u8]) -> bool {
        packed[0] < 2
    }

    #[inline(always)]
    fn read(packed: &[u8]) -> Self {
        packed[0] != 0
    }

    #[inline(always)]
    fn same_bits(&self, other: &Self) -> bool {
        self == other
    }
}

impl<T: Plain, const N: usize> Plain for [T; N] {
    const PACKED: usize = N * T::PACKED;
    const HAS_INVALID_PATTERNS: bool = T::HAS_INVALID_PATTERNS;

    fn random(rng: &mut Rng) -> Self {
        std::array::from_fn(|_| T::random(rng))
    }

    #[inline(always)]
    fn write(&self, packed: &mut [u8]) {
        T::write_array(self, packed);
    }

    #[inline(always)]
    fn is_valid(packed: &[u8]) -> bool {
        are_valid::<T>(packed)
    }

    #[inline(always)]
    fn read(packed: &[u8]) -> Self {
        std::array::from_fn(|index| T::read(&packed[index * T::PACKED..][..T::PACKED]))
    }

    #[inline(always)]
    fn assign(&mut self, packed: &[u8]) {
        T::assign_array(self, packed);
    }

    #[inline(always)]
    fn same_bits(&self, other: &Self) -> bool {
        self.iter().zip(other).fold(true, |same, (a, b)| same & a.same_bits(b))
    }

    #[inline(always)]
    fn store(&self, image: &mut [u8]) {
        store_all(self, image);
    }
}

impl<T: Plain> Plain for Option<T> {
    const PACKED: usize = 1 + T::PACKED;
    const HAS_INVALID_PATTERNS: bool = true;

    fn random(rng: &mut Rng) -> Self {
        bool::random(rng).then(|| T::random(rng))
    }

    #[inline(always)]
    fn write(&self, packed: &mut [u8]) {
        packed[0] = self.is_some().into();
        match self {
            None => packed[1..].fill(0),
            Some(value) => value.write(&mut packed[1..]),
        }
    }

    #[inline(always)]
    fn is_valid(packed: &[u8]) -> bool {
        (packed[0] < 2) & ((packed[0] == 0) | T::is_valid(&packed[1..]))
    }

    #[inline(always)]
    fn read(packed: &[u8]) -> Self {
        (packed[0] != 0).then(|| T::read(&packed[1..]))
    }

    #[inline(always)]
    fn same_bits(&self, other: &Self) -> bool {
        match (self, other) {
            (Some(left), Some(right)) => left.same_bits(right),
            _ => self.is_none() && other.is_none(),
        }
    }

    /// The tag is as wide as the payload's alignment, which `Datatype` verifies.
    #[inline(always)]
    fn store(&self, image: &mut [u8]) {
        let (tag, payload) = image.split_at_mut(align_of::<T>());
        tag.fill(0);
        if let Some(value) = self {
            tag[0] = 1;
            value.store(payload);
        }
    }
}

#[inline(always)]
pub fn write_all<T: Plain>(values: &[T], packed: &mut [u8]) {
    for (value, packed) in values.iter().zip(packed.chunks_exact_mut(T::PACKED)) {
        value.write(packed);
    }
}

/// Has no early exit, so that the compiler can unroll or vectorise it.
#[inline(always)]
pub fn are_valid<T: Plain>(packed: &[u8]) -> bool {
    packed.chunks_exact(T::PACKED).fold(true, |valid, packed| valid & T::is_valid(packed))
}

#[inline(always)]
pub fn assign_all<T: Plain>(values: &mut [T], packed: &[u8]) {
    for (value, packed) in values.iter_mut().zip(packed.chunks_exact(T::PACKED)) {
        value.assign(packed);
    }
}

#[inline(always)]
pub fn store_all<T: Plain>(values: &[T], image: &mut [u8]) {
    for (value, image) in values.iter().zip(image.chunks_exact_mut(size_of::<T>())) {
        value.store(image);
    }
}

#[inline]
pub fn all_same<T: Plain>(a: &[T], b: &[T]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.same_bits(b))
}

/// Splits the next field's bytes off the front.
#[inline(always)]
pub fn next<'a, T: Plain>(packed: &mut &'a [u8]) -> &'a [u8] {
    packed.split_off(..T::PACKED).unwrap()
}

#[inline(always)]
pub fn next_mut<'a, T: Plain>(packed: &mut &'a mut [u8]) -> &'a mut [u8] {
    packed.split_off_mut(..T::PACKED).unwrap()
}

/// Splits off the next field of a `repr(C)` struct, of which `used` bytes are taken.
#[inline(always)]
pub fn next_aligned<'a, T>(image: &'a mut [u8], used: &mut usize) -> &'a mut [u8] {
    let start = used.next_multiple_of(align_of::<T>());
    *used = start + size_of::<T>();
    &mut image[start..*used]
}

pub const fn greatest(sizes: &[usize]) -> usize {
    let [first, rest @ ..] = sizes else { return 0 };
    let other = greatest(rest);
    if *first > other { *first } else { other }
}
