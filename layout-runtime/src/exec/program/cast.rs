//! The pass for a `Cast`: loops compiled for each pair of native number types.
//!
//! The fast loops return `false` if any cast may be inexact. [`number::cast`] then decides those
//! values, and all values of the other types.

use core::marker::PhantomData;
use core::ops::BitOrAssign;
use core::slice;

use super::block::Block;
use crate::ir::{Offsets, number};
use crate::kernel::{Isa, Job, Kernel, Portable};
use crate::layout::{ByteOrder, Primitive, Scalar};

/// How many numbers each of the vector loops converts at once.
const LANES: [usize; 3] = [2, 4, 8];

/// A conversion of `count` adjacent numbers, at fixed offsets in each record.
#[derive(Clone)]
pub(super) struct CastPass {
    from: Scalar,
    to: Scalar,
    rounds: bool,
    start: Offsets,
    count: usize,
    kernel: Kernel,
    scalar_loop: Loop,
    /// For each of [`LANES`].
    vector_loops: Option<[Loop; 3]>,
}

/// Converts the first numbers of each record, and returns `false` if any may be inexact.
///
/// # Safety
///
/// In each record of the block, as many numbers as the loop has lanes are readable and initialised
/// in the source, and writable in the disjoint target.
type Loop = unsafe fn(Kernel, Block) -> bool;

/// Evaluates `$body` with `$alias` naming the Rust type of a primitive, if it has a fast loop.
macro_rules! with_type {
    ($primitive:expr, $alias:ident => $body:expr) => {
        with_type!($primitive, $alias => $body;
            U8 u8, U16 u16, U32 u32, U64 u64, I8 i8, I16 i16, I32 i32, I64 i64, F32 f32, F64 f64)
    };
    ($primitive:expr, $alias:ident => $body:expr; $($variant:ident $type:ty),*) => {
        match $primitive {
            $(Primitive::$variant => {
                type $alias = $type;
                $body
            })*
            _ => always_inexact,
        }
    };
}

fn always_inexact(_: Kernel, _: Block) -> bool {
    false
}

fn select_scalar_loop(from: Scalar, to: Scalar, rounds: bool) -> Loop {
    if rounds && (from, to) == (Scalar::native(Primitive::F64), Scalar::native(Primitive::F32)) {
        return Lanes::<f64, Rounded, 1, false>::run_portable;
    }
    with_type!(from.primitive, From => with_type!(to.primitive, To => match (from.order, to.order) {
        (ByteOrder::NATIVE, ByteOrder::NATIVE) => Lanes::<From, To, 1, false>::run_portable,
        (_, ByteOrder::NATIVE) => Lanes::<From, To, 1, true>::run_portable,
        _ => always_inexact,
    }))
}

/// Vector loops for every pair would be slow to compile. Only pairs that double or halve a
/// type have them.
fn select_vector_loops(from: Scalar, to: Scalar) -> Option<[Loop; 3]> {
    fn instantiate<From: Native, To: Native>() -> [Loop; 3] {
        [
            Lanes::<From, To, { LANES[0] }, false>::run_portable,
            Lanes::<From, To, { LANES[1] }, false>::run_vectorised,
            Lanes::<From, To, { LANES[2] }, false>::run_vectorised,
        ]
    }
    macro_rules! select_pair {
        ($($narrow:ident $a:ty, $wide:ident $b:ty;)*) => {
            match (from.primitive, to.primitive) {
                _ if from.order != ByteOrder::NATIVE || to.order != ByteOrder::NATIVE => None,
                $((Primitive::$narrow, Primitive::$wide) => Some(instantiate::<$a, $b>()),
                (Primitive::$wide, Primitive::$narrow) => Some(instantiate::<$b, $a>()),)*
                _ => None,
            }
        };
    }
    select_pair! {
        U8 u8, U16 u16; U16 u16, U32 u32; U32 u32, U64 u64;
        I8 i8, I16 i16; I16 i16, I32 i32; I32 i32, I64 i64;
        F32 f32, F64 f64;
    }
}

impl CastPass {
    pub(super) fn new(
        from: Scalar,
        to: Scalar,
        rounds: bool,
        start: Offsets,
        count: usize,
    ) -> Self {
        let scalar_loop = select_scalar_loop(from, to, rounds);
        let vector_loops = select_vector_loops(from, to).filter(|_| !rounds);
        Self { from, to, rounds, start, count, kernel: Kernel::active(), scalar_loop, vector_loops }
    }

    /// Whether some source value has no equal in the target type.
    pub(super) fn can_fail(&self) -> bool {
        !number::always_fits(self.from.primitive, self.to.primitive)
    }

    fn number_sizes(&self) -> Offsets {
        Offsets::new(self.from.size(), self.to.size())
    }

    /// Converts the numbers in each record, and returns `false` if one does not fit.
    ///
    /// # Safety
    ///
    /// `block` meets its invariant, is not in place, and its records contain the numbers.
    pub(super) unsafe fn run(&self, block: Block) -> bool {
        // SAFETY: every row lies in the block. Records that hold only the numbers form one row.
        unsafe {
            let is_exact =
                match Offsets::ZERO.advance(self.number_sizes(), self.count) == block.sizes {
                    true => self.run_rows(block, 1, self.count * block.count),
                    false => self.run_rows(block, block.count, self.count),
                };
            is_exact || self.convert_exactly(block)
        }
    }

    /// Converts `len` numbers, starting in each of the first `row_count` records.
    ///
    /// # Safety
    ///
    /// As for [`Self::run`], and each such row ends within the block.
    #[inline(always)]
    unsafe fn run_rows(&self, block: Block, row_count: usize, len: usize) -> bool {
        // The widest loop that fits. If it does not divide a row, the last vector overlaps.
        let (run, lanes) = match (self.vector_loops, LANES.iter().rposition(|&lanes| lanes <= len))
        {
            (Some(loops), Some(widest)) => (loops[widest], LANES[widest]),
            _ => (self.scalar_loop, 1),
        };
        let (vector_count, mut is_exact) = (len >> lanes.trailing_zeros(), true);
        let mut convert = |record: usize, index: usize, strides: Offsets, count: usize| {
            let start = self.start.advance(block.sizes, record).advance(self.number_sizes(), index);
            // SAFETY: each call below names `count` vectors of `lanes` numbers within the rows.
            is_exact &= unsafe { run(self.kernel, block.nest(start, strides, count)) };
        };
        if vector_count > row_count.min(16) {
            let strides = Offsets::ZERO.advance(self.number_sizes(), lanes);
            (0..row_count).for_each(|record| convert(record, 0, strides, vector_count));
        } else {
            (0..vector_count).for_each(|vector| convert(0, vector * lanes, block.sizes, row_count));
        }
        if vector_count * lanes < len {
            convert(0, len - lanes, block.sizes, row_count);
        }
        is_exact
    }

    /// Converts in integer arithmetic each number for which the fast loop may be inexact.
    ///
    /// # Safety
    ///
    /// As for [`Self::run`].
    #[cold]
    unsafe fn convert_exactly(&self, block: Block) -> bool {
        let (sizes, mut bytes) = (self.number_sizes(), [0; 16]);
        (0..block.count).all(|record| {
            (0..self.count).all(|index| {
                let value = block.nest(
                    self.start.advance(block.sizes, record).advance(sizes, index),
                    sizes,
                    1,
                );
                // SAFETY: `value` is one number within the block, and no number exceeds `bytes`.
                unsafe {
                    (self.scalar_loop)(self.kernel, value)
                        || number::cast(self.from, self.to, self.rounds, value.source_bytes())
                            .is_some_and(|bits| {
                                number::write_bits(self.to, bits, &mut bytes);
                                value.target.copy_from_nonoverlapping(bytes.as_ptr(), sizes.target);
                                true
                            })
                }
            })
        })
    }
}

/// A loop over `N` numbers per record. With `SWAP`, the source has the other byte order.
///
/// INVARIANT: the block meets the contract of [`Loop`].
struct Lanes<From, To, const N: usize, const SWAP: bool>(Block, PhantomData<(From, To)>);

impl<From: Native, To: Native, const N: usize, const SWAP: bool> Lanes<From, To, N, SWAP> {
    /// # Safety
    ///
    /// See [`Loop`].
    unsafe fn run_portable(_: Kernel, block: Block) -> bool {
        Self(block, PhantomData).run(Portable)
    }

    /// # Safety
    ///
    /// See [`Loop`].
    unsafe fn run_vectorised(kernel: Kernel, block: Block) -> bool {
        kernel.run(Self(block, PhantomData))
    }

    /// # Safety
    ///
    /// `record` is an index within the block, whose records are `strides` apart.
    #[inline(always)]
    unsafe fn convert_record(
        &self,
        record: usize,
        strides: Offsets,
        inexact_flags: &mut [From::Bits; N],
    ) {
        // SAFETY: by the invariant, this record has `N` initialised source numbers.
        let source = unsafe {
            slice::from_raw_parts(self.0.source.add(record * strides.source), N * size_of::<From>())
        };
        // With all the loads before the store, the compiler vectorises the lanes.
        let mut values = [To::default(); N];
        for lane in 0..N {
            let is_exact;
            (values[lane], is_exact) =
                To::narrow(From::load::<SWAP>(&source[lane * size_of::<From>()..]).widen());
            inexact_flags[lane] |= From::Bits::from(!is_exact);
        }
        // SAFETY: by the invariant, this record is writable for `N` target numbers.
        unsafe {
            self.0.target.add(record * strides.target).cast::<[To; N]>().write_unaligned(values)
        };
    }

    #[inline(always)]
    fn convert_strided<const IS_DENSE: bool>(&self, strides: Offsets) -> bool {
        let mut inexact_flags = [From::Bits::default(); N];
        let (Block { count, .. }, mut record) = (self.0, 0);
        // SAFETY: each index is less than `count`.
        unsafe {
            while !IS_DENSE && record + 4 <= count {
                for index in 0..4 {
                    self.convert_record(record + index, strides, &mut inexact_flags);
                }
                record += 4;
            }
            for record in record..count {
                self.convert_record(record, strides, &mut inexact_flags);
            }
        }
        inexact_flags == [From::Bits::default(); N]
    }
}

impl<From: Native, To: Native, const N: usize, const SWAP: bool> Job for Lanes<From, To, N, SWAP> {
    type Output = bool;

    #[inline(always)]
    fn run<I: Isa>(self, _: I) -> bool {
        let dense = Offsets::new(size_of::<From>(), size_of::<To>());
        // With constant strides the compiler vectorises across records.
        if const { N == 1 && !SWAP } && self.0.sizes == dense {
            return self.convert_strided::<true>(dense);
        }
        self.convert_strided::<false>(self.0.sizes)
    }
}

/// Holds every value of every [`Native`] type. It exists only until the loop is inlined.
#[derive(Clone, Copy)]
enum Wide {
    Unsigned(u64),
    Signed(i64),
    Float(f64),
}

/// A number type that the processor converts. It has no padding.
trait Native: Copy + Default {
    /// An integer of the same size, so that a vector of flags lines up with one of numbers.
    type Bits: Copy + Default + From<bool> + BitOrAssign + PartialEq;

    fn load<const SWAP: bool>(bytes: &[u8]) -> Self;

    fn widen(self) -> Wide;

    /// The result of a cast, and whether it is known to be exact.
    fn narrow(wide: Wide) -> (Self, bool);
}

macro_rules! native {
    ($($type:ty as $wide:ident $bits:ty),* => $narrow:item) => {$(
        #[allow(clippy::useless_conversion, reason = "only for the widest types")]
        impl Native for $type {
            type Bits = $bits;

            #[inline(always)]
            fn load<const SWAP: bool>(bytes: &[u8]) -> Self {
                let bytes = *bytes.first_chunk().expect("a number lies inside its record");
                match SWAP == cfg!(target_endian = "little") {
                    true => Self::from_be_bytes(bytes),
                    false => Self::from_le_bytes(bytes),
                }
            }

            #[inline(always)]
            fn widen(self) -> Wide {
                Wide::$wide(self.into())
            }

            #[inline(always)]
            $narrow
        }
    )*};
}

native! {
    u8 as Unsigned u8, u16 as Unsigned u16, u32 as Unsigned u32, u64 as Unsigned u64,
    i8 as Signed u8, i16 as Signed u16, i32 as Signed u32, i64 as Signed u64 =>
    fn narrow(wide: Wide) -> (Self, bool) {
        match wide {
            Wide::Unsigned(value) => (value as Self, Self::try_from(value).is_ok()),
            Wide::Signed(value) => (value as Self, Self::try_from(value).is_ok()),
            Wide::Float(value) => {
                // A cast that saturates at `MAX` may round back to the value it came from.
                let cast = value as Self;
                (cast, cast as f64 == value && cast != Self::MAX)
            }
        }
    }
}

native! {
    f32 as Float u32, f64 as Float u64 =>
    fn narrow(wide: Wide) -> (Self, bool) {
        let max_consecutive = 1 << Self::MANTISSA_DIGITS;
        match wide {
            Wide::Unsigned(value) => (value as i64 as Self, value <= max_consecutive),
            Wide::Signed(value) => (value as Self, value.unsigned_abs() <= max_consecutive),
            Wide::Float(value) => (value as Self, f64::from(value as Self) == value),
        }
    }
}

/// An `f32` that accepts the nearest value.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
struct Rounded(f32);

impl Native for Rounded {
    type Bits = u32;

    #[inline(always)]
    fn load<const SWAP: bool>(bytes: &[u8]) -> Self {
        Self(f32::load::<SWAP>(bytes))
    }

    #[inline(always)]
    fn widen(self) -> Wide {
        self.0.widen()
    }

    #[inline(always)]
    fn narrow(wide: Wide) -> (Self, bool) {
        let (value, _) = f32::narrow(wide);
        (Self(value), value.is_finite())
    }
}
