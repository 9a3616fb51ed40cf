//! The operations on records, as types, so that each is compiled separately.

use core::marker::PhantomData;
use core::slice;

use crate::Datatype;
use crate::ir::{Lowering, Offsets};
use crate::layout::{Form, Layout};

/// A position in the source and the matching position in the target.
#[derive(Clone, Copy)]
pub(crate) struct PointerPair {
    pub source: *const u8,
    pub target: *mut u8,
}

impl PointerPair {
    #[inline(always)]
    pub(super) fn advance(self, offsets: Offsets) -> Self {
        Self {
            source: self.source.wrapping_add(offsets.source),
            target: self.target.wrapping_add(offsets.target),
        }
    }

    /// Advances both pointers by `count` records.
    #[inline(always)]
    pub(super) fn skip_records<T: Datatype, O: Operation>(self, count: usize) -> Self {
        self.advance(Offsets::ZERO.advance(const { O::LOWERING.record_sizes(T::LAYOUT) }, count))
    }
}

/// An operation that reads each source record, and writes or compares the target record.
///
/// # Contract
///
/// Every `unsafe fn` that takes an `Operation` and a [`PointerPair`] for some records requires:
///
/// - `source` is readable for those records in form `SOURCE`. Their data bytes are initialised and
///   have valid bit patterns, and packed records are initialised throughout.
/// - `target` is writable for those records in form `TARGET`, and does not overlap `source`.
///
/// [`Zero`] and [`Compare`] state their exceptions.
pub(crate) trait Operation {
    const SOURCE: Form;
    const TARGET: Form;
    const LOWERING: Lowering = Lowering::between(Self::SOURCE, Self::TARGET);
    /// Whether the source is in the opposite of the native byte order.
    const IS_SOURCE_SWAPPED: bool = false;
    /// Whether exactly one side is in the opposite of the native byte order.
    const SWAPS: bool = Self::IS_SOURCE_SWAPPED;
    /// Whether `source` equals `target`, so that only padding is written.
    const IS_IN_PLACE: bool = false;
    /// Whether the target is only read.
    const COMPARES: bool = false;

    /// Whether every target byte is written.
    const OVERWRITES: bool = !Self::IS_IN_PLACE && !Self::COMPARES;
    /// Whether any byte may have another offset in the target than in the source.
    const PERMUTES: bool =
        Self::SWAPS || !matches!((Self::SOURCE, Self::TARGET), (Form::Image, Form::Image));

    /// Processes `len` data bytes made of words of `swap_width` bytes, and the `zero_len` target
    /// bytes after them that hold no data. Returns `false` to end the operation.
    ///
    /// # Safety
    ///
    /// `pointers` meets the contract for those bytes.
    #[inline(always)]
    unsafe fn run_step(
        pointers: PointerPair,
        len: usize,
        swap_width: usize,
        zero_len: usize,
    ) -> bool {
        let PointerPair { source, target } = pointers;
        // The last 1, 2 or 4 data bytes and some of the zeros make one store instead of two.
        let tail_len = len.isolate_lowest_one();
        let store_len = 1 << ((tail_len + zero_len) | 1).ilog2().min(3);
        // SAFETY: `source` is initialised for `len` bytes, and `target` is writable for
        // `len + zero_len`. `store_len` is at most `tail_len + zero_len`.
        unsafe {
            if const { Self::SWAPS } && swap_width > 1 {
                copy_swapped(pointers, len, swap_width);
                target.add(len).write_bytes(0, zero_len);
            } else if 0 < tail_len && tail_len < store_len {
                let start = len - tail_len;
                target.copy_from_nonoverlapping(source, start);
                copy_zero_extended(source.add(start), tail_len, target.add(start), store_len);
                target.add(start + store_len).write_bytes(0, tail_len + zero_len - store_len);
            } else {
                target.copy_from_nonoverlapping(source, len);
                target.add(len).write_bytes(0, zero_len);
            }
        }
        true
    }
}

/// Copies `len` bytes (1, 2 or 4), followed by zeros up to `store_len` bytes (2, 4 or 8).
///
/// # Safety
///
/// `source` is initialised for `len` bytes, and `target` is writable for `store_len` bytes.
#[inline(always)]
unsafe fn copy_zero_extended(source: *const u8, len: usize, target: *mut u8, store_len: usize) {
    // SAFETY: the load has `len` bytes and the store has `store_len`; both are unaligned.
    unsafe {
        let bits = match len {
            1 => u32::from(source.read()),
            2 => u32::from(u16::from_le(source.cast::<u16>().read_unaligned())),
            _ => u32::from_le(source.cast::<u32>().read_unaligned()),
        };
        match store_len {
            2 => target.cast::<u16>().write_unaligned((bits as u16).to_le()),
            4 => target.cast::<u32>().write_unaligned(bits.to_le()),
            _ => target.cast::<u64>().write_unaligned(u64::from(bits).to_le()),
        }
    }
}

/// Copies `len` bytes, reversing each word of `swap_width` bytes (2, 4, 8 or 16).
///
/// # Safety
///
/// `source` is initialised and `target` is writable for `len` bytes, a multiple of `swap_width`.
#[inline(always)]
unsafe fn copy_swapped(PointerPair { source, target }: PointerPair, len: usize, swap_width: usize) {
    macro_rules! copy_words {
        ($word:ty) => {
            for index in 0..len / size_of::<$word>() {
                // SAFETY: word `index` is within `len` bytes of both pointers.
                unsafe {
                    let word = source.cast::<$word>().add(index).read_unaligned();
                    target.cast::<$word>().add(index).write_unaligned(word.swap_bytes());
                }
            }
        };
    }
    match swap_width {
        2 => copy_words!(u16),
        4 => copy_words!(u32),
        8 => copy_words!(u64),
        _ => copy_words!(u128),
    }
}

/// Whether `O` treats any number of records of `layout` as one run of data bytes.
pub(super) const fn is_single_run<O: Operation>(layout: &Layout) -> bool {
    match O::PERMUTES {
        true => layout.is_dense() && (!O::SWAPS || layout.size() <= 1),
        false => !layout.has_padding(),
    }
}

/// An operation from values to bytes, which initialises every target byte.
pub(crate) trait Encode: Operation {}

/// An operation from bytes to values, whose padding it sets to zero.
pub(crate) trait Decode: Operation {
    /// The check that the source must pass first.
    const CHECK: Lowering = Lowering::check(Self::SOURCE);
    /// Whether `CHECK` includes the required zeros of enums.
    const CHECKS_ZEROS: bool = false;
}

/// From values to packed form.
pub(crate) struct Pack;

impl Operation for Pack {
    const SOURCE: Form = Form::Image;
    const TARGET: Form = Form::Packed;
}

impl Encode for Pack {}

/// From packed form to values.
pub(crate) struct Unpack;

impl Operation for Unpack {
    const SOURCE: Form = Form::Packed;
    const TARGET: Form = Form::Image;
}

impl Decode for Unpack {}

/// Copies the data of an image, and writes zero padding.
pub(crate) struct Image;

impl Operation for Image {
    const SOURCE: Form = Form::Image;
    const TARGET: Form = Form::Image;
}

impl Encode for Image {}
impl Decode for Image {}

/// [`Image`] with the check for bytes that are borrowed as values, whose padding stays as it is.
pub(super) struct Borrow;

impl Operation for Borrow {
    const SOURCE: Form = Form::Image;
    const TARGET: Form = Form::Image;
}

impl Decode for Borrow {
    const CHECK: Lowering = Image::CHECK.with_required_zeros();
    const CHECKS_ZEROS: bool = true;
}

/// `O` with a target in the opposite of the native byte order.
pub(crate) struct ToSwapped<O>(PhantomData<O>);

impl<O: Encode> Operation for ToSwapped<O> {
    const SOURCE: Form = O::SOURCE;
    const TARGET: Form = O::TARGET;
    const LOWERING: Lowering = O::LOWERING.with_swapped_target();
    const SWAPS: bool = true;
}

impl<O: Encode> Encode for ToSwapped<O> {}

/// `O` with a source in the opposite of the native byte order.
pub(crate) struct FromSwapped<O>(PhantomData<O>);

impl<O: Decode> Operation for FromSwapped<O> {
    const SOURCE: Form = O::SOURCE;
    const TARGET: Form = O::TARGET;
    const LOWERING: Lowering = O::LOWERING.with_swapped_source();
    const IS_SOURCE_SWAPPED: bool = true;
}

impl<O: Decode> Decode for FromSwapped<O> {
    const CHECK: Lowering = O::CHECK.with_swapped_source();
}

/// Sets padding to zero. As an exception to the contract, `source` equals `target`.
pub(super) struct Zero;

impl Operation for Zero {
    const SOURCE: Form = Form::Image;
    const TARGET: Form = Form::Image;
    const LOWERING: Lowering = Lowering::ZERO;
    const IS_IN_PLACE: bool = true;

    #[inline(always)]
    unsafe fn run_step(pointers: PointerPair, len: usize, _: usize, zero_len: usize) -> bool {
        // SAFETY: `target` is writable for `len + zero_len` bytes.
        unsafe { pointers.target.add(len).write_bytes(0, zero_len) };
        true
    }
}

/// Stops at the first difference in data. As an exception to the contract, `target` has the same
/// requirements as `source`, and may overlap it.
pub(super) struct Compare;

impl Operation for Compare {
    const SOURCE: Form = Form::Image;
    const TARGET: Form = Form::Image;
    const COMPARES: bool = true;

    #[inline(always)]
    unsafe fn run_step(pointers: PointerPair, len: usize, _: usize, _: usize) -> bool {
        let PointerPair { source, target } = pointers;
        // SAFETY: both pointers are initialised for `len` data bytes. Where that depends on a tag,
        // the tags have been found equal first.
        unsafe { slice::from_raw_parts(source, len) == slice::from_raw_parts(target, len) }
    }
}
