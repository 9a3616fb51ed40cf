//! Kernels that keep every byte at its offset: masked copy, zeroing, comparison and range checks.
//!
//! ```text
//! records  a . . . b b b b c c . . a . . . b b b b c c . . a . . . b b b b      . is padding
//! vectors  [-------------- 0 ------------] [-------------- 1 ------------]
//! masks    1 0 0 0 1 1 1 1 1 1 0 0 1 0 0 0 1 1 1 1 1 1 0 0 1 0 0 0 1 1 1 1
//! ```
//!
//! A [`MaskPlan`] covers the relevant bytes of a group of records with vectors. It is a constant, so
//! its masks stay in registers.

use core::hint::black_box;
use core::marker::PhantomData;

use fearless_simd::{SimdBase, SimdMask};

use super::bounds::{ByteRange, VectorBounds};
use super::isa::Isa;
use super::permute::min;
use super::tuning::KERNEL_PREFETCH_DISTANCE;
use super::unroll::{for_each_group, unrolled};
use super::vector::{MAX_WIDTH, Vector, prefetch};

/// The maximum number of vectors in a plan.
const MAX_VECTORS: usize = 32;
/// The size limit of a record that has a plan.
pub(crate) const MAX_MASKED_RECORD: usize = 1024;

/// One bit for each byte of a record, and of what follows it for the length of a vector.
#[derive(Clone, Copy)]
pub(crate) struct ByteSet {
    words: [u64; MAX_MASKED_RECORD / 64 + 2],
    size: usize,
}

impl ByteSet {
    /// The empty set, for records of `size` bytes: at least 1, and at most `MAX_MASKED_RECORD`.
    pub(crate) const fn new(size: usize) -> Self {
        Self { words: [0; _], size }
    }

    /// Adds `len` bytes from `start`, in every record.
    pub(crate) const fn insert(&mut self, mut start: usize, len: usize) {
        let limit = self.size + MAX_WIDTH;
        while start < limit {
            let (mut at, end) = (start, min(start + len, limit));
            while at < end {
                let bits = min(end - at, 64 - at % 64);
                self.words[at / 64] |= (u64::MAX >> (64 - bits)) << (at % 64);
                at += bits;
            }
            start += self.size;
        }
    }

    /// The bytes that are not in the set.
    pub(crate) const fn complement(mut self) -> Self {
        let mut index = 0;
        while index < self.words.len() {
            self.words[index] = !self.words[index];
            index += 1;
        }
        self
    }

    /// The mask of the `width` bytes from `offset` in an array of records.
    const fn mask(&self, offset: usize, width: usize) -> u64 {
        let at = offset % self.size;
        let pair = self.words[at / 64] as u128 | (self.words[at / 64 + 1] as u128) << 64;
        (pair >> (at % 64)) as u64 & (u64::MAX >> (64 - width))
    }
}

/// One vector of a plan.
#[derive(Clone, Copy)]
struct MaskedVector {
    offset: usize,
    mask: u64,
}

/// Vectors that lie within a group of records and cover some of its bytes.
#[derive(Clone, Copy)]
pub(crate) struct MaskPlan {
    vectors: [MaskedVector; MAX_VECTORS],
    /// The number of vectors. Zero means that the kernels do not apply.
    pub len: usize,
    /// The number of records that they cover.
    pub group: usize,
    size: usize,
    /// Whether the vectors are adjacent and fill the group.
    is_tiled: bool,
}

impl MaskPlan {
    pub(crate) const NONE: &'static Self = &Self {
        vectors: [MaskedVector { offset: 0, mask: 0 }; _],
        len: 0,
        group: 1,
        size: 0,
        is_tiled: false,
    };

    /// Covers the bytes in `covered`. Each vector's mask is its part of `masked`.
    pub(crate) const fn new(covered: &ByteSet, masked: &ByteSet, width: usize) -> Self {
        let (size, mut plan) = (covered.size, *Self::NONE);
        (plan.size, plan.group) = (size, choose_group(size, width));
        let (len, mut done) = (plan.group * size, 0);
        while done < len {
            let ahead = covered.mask(done, width);
            if ahead & 1 == 0 {
                done += min(ahead.trailing_zeros() as usize, width);
                continue;
            }
            if plan.len == MAX_VECTORS {
                return *Self::NONE;
            }
            // Where vectors tile the group, align them to the tiles, so that none overlap.
            let offset =
                if len % width == 0 { done - done % width } else { min(done, len - width) };
            plan.vectors[plan.len] = MaskedVector { offset, mask: masked.mask(offset, width) };
            plan.len += 1;
            done = offset + width;
        }
        plan.is_tiled = len % width == 0 && plan.len == len / width;
        plan
    }
}

/// The number of records that a few vectors tile exactly, or else that wastes the least of them.
const fn choose_group(size: usize, width: usize) -> usize {
    let common = min(1 << size.trailing_zeros(), width);
    let (period, records) = (size / common, width / common);
    if period <= 16 {
        return records * 4usize.div_ceil(period);
    }
    let (mut best, mut best_cost, mut vector_count) = (1, usize::MAX, 2);
    while vector_count <= 8 {
        let group = vector_count * width / size;
        if group > 0 && (vector_count << 16) / group < best_cost - best_cost / 32 {
            (best, best_cost) = (group, (vector_count << 16) / group);
        }
        vector_count += 1;
    }
    best
}

/// A plan for `I::Wide`, as a type, so that the kernels are compiled for it.
pub(crate) trait ConstMaskPlan {
    const MASKS: &'static MaskPlan;
}

/// A plan that starts some bytes into a record, so that its vectors are aligned.
struct ShiftedPlan<C, I> {
    isa: I,
    /// Less than a vector, and 0 unless the plan tiles.
    shift: usize,
    plan: PhantomData<C>,
}

impl<C: ConstMaskPlan, I: Isa> ShiftedPlan<C, I> {
    /// Calls `step` with byte offsets at which the plan lies within `count` records, and which
    /// together cover them. Most are aligned relative to `base`. Returns `false` as soon as `step` does.
    #[inline(always)]
    fn for_each_offset(
        isa: I,
        base: *const u8,
        count: usize,
        mut step: impl FnMut(&Self, usize) -> bool,
    ) -> bool {
        let (stride, len) = (C::MASKS.group * C::MASKS.size, count * C::MASKS.size);
        let should_align = C::MASKS.is_tiled && len >= 8 * stride;
        let misalignment = if should_align { base.addr().wrapping_neg() % I::Wide::LEN } else { 0 };
        // At most three passes: the first group, the aligned ones, and the last group.
        let (mut at, mut shift) = (0, 0);
        let mut last = if misalignment == 0 { len - stride } else { 0 };
        loop {
            // With constant masks, the optimiser would split a masked vector into its bytes.
            let shifted = Self { isa, shift: black_box(shift), plan: PhantomData };
            while at <= last {
                if !step(&shifted, at) {
                    return false;
                }
                at += stride;
            }
            (at, shift) = match at {
                _ if at == len => return true,
                _ if last == 0 && misalignment != 0 => (misalignment, misalignment),
                _ => (len - stride, 0),
            };
            last = len - stride;
        }
    }

    /// Loads the masked bytes of vector `index`, and zero for the others.
    ///
    /// # Safety
    ///
    /// `start` is an offset from `for_each_offset` into records whose masked bytes are initialised.
    #[inline(always)]
    unsafe fn load(&self, index: usize, start: *const u8) -> I::Wide {
        let (MaskedVector { offset, mask }, simd) = (C::MASKS.vectors[index], self.isa.simd());
        let next = C::MASKS.vectors[(index + 1) % C::MASKS.len].mask;
        // SAFETY: `for_each_offset` keeps the `LEN` bytes at `start + offset` within the records. It
        // shifts only vectors that are adjacent and repeat, so the mask continues into the next.
        unsafe {
            if mask == I::Wide::ALL && (next == I::Wide::ALL || !C::MASKS.is_tiled) {
                return I::Wide::load(simd, start.add(offset));
            }
            let mask = mask >> self.shift | next << 1 << (I::Wide::LEN - 1 - self.shift);
            I::Wide::load_data(simd, start.add(offset), mask & I::Wide::ALL)
        }
    }
}

/// Copies the masked bytes, and writes zero to the other covered ones.
///
/// # Safety
///
/// `count` is at least the plan's group. `from` is readable and `to` is writable for `count` records,
/// and they are equal or disjoint. The masked bytes at `from` are initialised.
#[inline(always)]
pub(crate) unsafe fn copy<C: ConstMaskPlan, I: Isa>(
    isa: I,
    from: *const u8,
    to: *mut u8,
    count: usize,
) {
    let vectors = &C::MASKS.vectors;
    ShiftedPlan::<C, I>::for_each_offset(
        isa,
        to,
        count,
        #[inline(always)]
        // SAFETY: every vector at offset `at` is within the `count` records at `from` and `to`.
        |plan, at| unsafe {
            if const { I::HAS_MASKED_STORES } {
                // These loads become masked ones, which hardware prefetchers may not follow.
                let ahead = from.wrapping_add(at + KERNEL_PREFETCH_DISTANCE);
                unrolled!(C::MASKS.len, |i| prefetch(ahead.wrapping_add(vectors[i].offset)));
            }
            // In place, a load that follows an overlapping store would stall: load one ahead.
            let mut vector = plan.load(0, from.add(at));
            unrolled!(C::MASKS.len.saturating_sub(1), |i| {
                let next = plan.load(i + 1, from.add(at));
                vector.store(to.add(at + vectors[i].offset));
                vector = next;
            });
            vector.store(to.add(at + vectors[C::MASKS.len - 1].offset));
            true
        },
    );
}

/// Whether the masked bytes are equal on both sides.
///
/// # Safety
///
/// Both `left` and `right` meet the requirements of [`copy`] for `from`.
#[inline(always)]
pub(crate) unsafe fn compare<C: ConstMaskPlan, I: Isa>(
    isa: I,
    left: *const u8,
    right: *const u8,
    count: usize,
) -> bool {
    ShiftedPlan::<C, I>::for_each_offset(
        isa,
        left,
        count,
        #[inline(always)]
        // SAFETY: every vector at offset `at` is within the `count` records at `left` and `right`.
        |plan, at| unsafe {
            let mut differences = I::Wide::splat(isa.simd(), 0);
            unrolled!(C::MASKS.len, |i| {
                differences |= plan.load(i, left.add(at)) ^ plan.load(i, right.add(at));
            });
            differences.simd_eq(0).all_true()
        },
    )
}

/// A plan that covers the checked bytes of a group, and the bounds of each of its vectors.
#[derive(Clone, Copy)]
pub(crate) struct MaskBounds {
    pub masks: MaskPlan,
    bounds: [VectorBounds; MAX_VECTORS],
}

impl MaskBounds {
    pub(crate) const NONE: &'static Self =
        &Self { masks: *MaskPlan::NONE, bounds: [VectorBounds::ANY; _] };

    /// Plans vectors of `width` bytes, given the range of each byte of one `record`.
    pub(crate) const fn new(record: &[ByteRange], width: usize) -> Self {
        let (mut checked, mut offset) = (ByteSet::new(record.len()), 0);
        while offset < record.len() {
            if record[offset].span != u8::MAX {
                checked.insert(offset, 1);
            }
            offset += 1;
        }
        let (mut plan, mut index) =
            (Self { masks: MaskPlan::new(&checked, &checked, width), ..*Self::NONE }, 0);
        while index < plan.masks.len {
            let MaskedVector { offset, mut mask } = plan.masks.vectors[index];
            while mask != 0 {
                let lane = mask.trailing_zeros() as usize;
                plan.bounds[index].set_range(lane, record[(offset + lane) % record.len()]);
                mask &= mask - 1;
            }
            index += 1;
        }
        plan
    }
}

/// Whether every byte of `count` records is within `bounds`, whose plan is that of `C`.
///
/// # Safety
///
/// `count` is at least the plan's group, and `records` is initialised for all bytes of `count` records.
#[inline(always)]
pub(crate) unsafe fn check_bounds<C: ConstMaskPlan, I: Isa>(
    isa: I,
    bounds: &MaskBounds,
    records: *const u8,
    count: usize,
) -> bool {
    let mut excess = I::Wide::splat(isa.simd(), 0);
    for_each_group(
        count,
        C::MASKS.group,
        #[inline(always)]
        |first| {
            let group = records.wrapping_add(first * C::MASKS.size);
            unrolled!(C::MASKS.len, |i| {
                // SAFETY: the `LEN` bytes of each vector lie within the group, which is initialised.
                let bytes =
                    unsafe { I::Wide::load(isa.simd(), group.add(C::MASKS.vectors[i].offset)) };
                excess |= bounds.bounds[i].compute_excess(isa, bytes);
            });
            true
        },
    );
    excess.simd_eq(0).all_true()
}
