//! Loads and stores of byte vectors: the few operations that `fearless_simd` lacks.

use core::mem::MaybeUninit;

use fearless_simd::{Bytes, Simd, SimdBase, SimdInt, SimdMask, u8x16};

/// The widest vector of any instruction set, in bytes.
pub(super) const MAX_WIDTH: usize = 64;

/// A vector of bytes. In a mask, bit `i` stands for byte `i`.
///
/// # Contract
///
/// Unless a method requires less, its pointer is valid for `LEN` bytes. Only `stream` needs alignment.
pub(crate) trait Vector<S: Simd>: SimdInt<S, Element = u8, ByteVector = Self> {
    /// The mask of every byte.
    const ALL: u64 = u64::MAX >> (MAX_WIDTH - Self::LEN);

    /// The first `LEN` bytes of a table.
    #[inline(always)]
    fn from_table(simd: S, table: &[u8; MAX_WIDTH]) -> Self {
        // SAFETY: `table` is initialised for `MAX_WIDTH` bytes, and `LEN` is at most that.
        unsafe { Self::load(simd, table.as_ptr()) }
    }

    /// Loads bytes that are all initialised.
    #[inline(always)]
    unsafe fn load(simd: S, from: *const u8) -> Self {
        // SAFETY: `from` is initialised for `LEN` bytes, the size of the array.
        Self::load_array(simd, unsafe { from.cast::<Self::Array>().read_unaligned() })
    }

    /// Loads the bytes in `data`, which must be initialised, and zero for the others.
    #[inline(always)]
    unsafe fn load_data(simd: S, from: *const u8, data: u64) -> Self {
        let mask = Self::Mask::from_bitmask(simd, data).to_vector().to_bytes();
        // SAFETY: `from` is readable for `LEN` bytes, and initialised in the lanes of `mask`.
        unsafe { Self::load_selected(simd, from, Self::from_slice(simd, mask.as_slice())) }
    }

    /// Loads the bytes whose lane of `mask` is `0xFF`, which must be initialised, and zero for those
    /// whose lane is 0.
    ///
    /// This is the only way that whole vectors read memory which may hold padding. A plain load would be
    /// undefined behaviour even if it were masked afterwards, so each byte is chosen while it is
    /// still `MaybeUninit`. The loop compiles to one `and`.
    #[inline(always)]
    unsafe fn load_selected(simd: S, from: *const u8, mask: Self) -> Self {
        // SAFETY: `from` is readable for `LEN` bytes, and `MaybeUninit` accepts any of them.
        let mut loaded = unsafe { from.cast::<MaybeUninit<Self::Array>>().read_unaligned() };
        let (bytes, keep) = (loaded.as_mut_ptr().cast::<MaybeUninit<u8>>(), mask.as_slice());
        let mut index = 0;
        while index < Self::LEN {
            // SAFETY: `bytes` points to the `LEN` bytes of `loaded`, and `index` is less.
            let byte = unsafe { &mut *bytes.add(index) };
            *byte = if keep[index] != 0 { *byte } else { MaybeUninit::new(0) };
            index += 1;
        }
        // SAFETY: each byte of `loaded` is initialised data, or has just been set to zero.
        let chosen = Self::load_array(simd, unsafe { loaded.assume_init() });
        // This changes no bit, but keeps the optimiser from treating the bytes one by one.
        chosen & mask
    }

    /// Like [`load_data`](Self::load_data), but with
    /// `Isa::HAS_MASKED_STORES` only the bytes in `data` need be
    /// readable. Hardware prefetchers may not follow such loads.
    #[inline(always)]
    unsafe fn load_masked(simd: S, from: *const u8, data: u64) -> Self {
        // SAFETY: without masked loads, `from` is readable for `LEN` bytes and initialised in `data`.
        unsafe { Self::load_data(simd, from, data) }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut u8) {
        // SAFETY: `to` is writable for `LEN` bytes, the size of the array.
        unsafe { to.cast::<Self::Array>().write_unaligned(self.to_array()) }
    }

    /// Stores the bytes in `mask`. The others are not touched, and need not exist. Slow without
    /// `Isa::HAS_MASKED_STORES`.
    #[inline(always)]
    unsafe fn store_masked(self, to: *mut u8, mask: u64) {
        for index in (0..Self::LEN).filter(|index| mask >> index & 1 != 0) {
            // SAFETY: `to` is writable for each byte in `mask`, of which `index` is one.
            unsafe { to.add(index).write(self[index]) }
        }
    }

    /// Stores with a non-temporal hint. `to` is aligned to `LEN`, and nothing may touch those bytes again
    /// before [`stream_fence`].
    #[inline(always)]
    unsafe fn stream(self, to: *mut u8) {
        // SAFETY: `to` is writable for `LEN` bytes.
        unsafe { self.store(to) }
    }
}

impl<S: Simd> Vector<S> for u8x16<S> {}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use core::arch::x86_64::*;

    use fearless_simd::{Avx2, Avx512, SimdFrom, u8x32, u8x64};

    use super::Vector;

    impl Vector<Avx2> for u8x32<Avx2> {
        #[inline(always)]
        unsafe fn stream(self, to: *mut u8) {
            // SAFETY: `to` is aligned and writable for 32 bytes, and `self` proves AVX2.
            unsafe { _mm256_stream_si256(to.cast(), self.into()) }
        }
    }

    impl Vector<Avx512> for u8x64<Avx512> {
        #[inline(always)]
        unsafe fn load_masked(simd: Avx512, from: *const u8, data: u64) -> Self {
            // SAFETY: `from` is initialised in `data`, the only bytes read; `simd` proves AVX-512.
            Self::simd_from(simd, unsafe { _mm512_maskz_loadu_epi8(data, from.cast()) })
        }

        #[inline(always)]
        unsafe fn store_masked(self, to: *mut u8, mask: u64) {
            // SAFETY: `to` is writable for the bytes in `mask`, and `self` proves AVX-512.
            unsafe { _mm512_mask_storeu_epi8(to.cast(), mask, self.into()) }
        }

        #[inline(always)]
        unsafe fn stream(self, to: *mut u8) {
            // SAFETY: `to` is aligned and writable for 64 bytes, and `self` proves AVX-512.
            unsafe { _mm512_stream_si512(to.cast(), self.into()) }
        }
    }
}

/// Orders earlier [`Vector::stream`] stores before everything that follows.
#[inline(always)]
pub(super) fn stream_fence() {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    // SAFETY: every x86-64 processor has SSE.
    unsafe {
        core::arch::x86_64::_mm_sfence();
    }
}

/// Hints that the cache line at `address` will be needed. It may be any address.
#[inline(always)]
pub(crate) fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch cannot fault, and every x86-64 processor has SSE.
    unsafe {
        use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    let _ = address;
}
