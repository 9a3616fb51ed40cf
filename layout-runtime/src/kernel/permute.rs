//! Moves a group of records with a few vector permutes.
//!
//! ```text
//! source   a . . . b b b b c c . . a . . . b b b b c c . .      . is padding
//! windows  [---------- 0 ----------------]
//!                          [---------- 1 ----------------]
//! target   a b b b b c c a b b b b c c                          permute(0) | permute(1)
//! ```
//!
//! The target of a group is split into vectors. Each is assembled from one or more windows of the
//! source, and no window extends outside the group. Vectors are stored in order, since one may leave
//! its last bytes to the next.
//!
//! The planner is `const` and does not allocate, so derived types and run-time plans share it.

use fearless_simd::SimdBase;

use super::isa::Isa;
use super::tuning::{MAX_CONSTANT_WINDOWS, MAX_TILED_WIDTH, MAX_WINDOWS_IN_REGISTERS};
use super::unroll::{for_each_group, unrolled};
use super::vector::{MAX_WIDTH, Vector};

/// Bytes that move together, from one record to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    /// The offset in the source record.
    pub from: usize,
    /// The offset in the destination record.
    pub to: usize,
    pub len: usize,
    /// Each word of this many bytes is reversed; 1 for a plain copy. Divides `len`.
    pub word: usize,
}

impl Run {
    /// The offset in the source record of the byte that is written at `self.to + byte`.
    pub(super) const fn source_of(&self, byte: usize) -> usize {
        // A word's size is a power of two, so this mirrors the byte within its word.
        self.from + (byte ^ (self.word - 1))
    }
}

/// What happens to the destination bytes that no run covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gaps {
    /// They are padding, and are set to zero.
    Zeroed,
    /// They are holes, and are never written.
    Untouched,
}

/// How each source record becomes a destination record. Every run lies within both strides.
#[derive(Clone, Copy)]
pub(crate) struct Mapping<'a> {
    pub runs: &'a [Run],
    pub from_stride: usize,
    pub to_stride: usize,
    pub gaps: Gaps,
}

/// One vector load from the source, and the lanes of its bytes in a destination vector.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(crate) struct Window {
    /// For each destination byte, its lane in the window, or `ZERO_LANE`.
    pub(super) indices: [u8; MAX_WIDTH],
    pub(super) from: usize,
    pub(super) to: usize,
    /// The bytes of the window that are used.
    pub(super) load_mask: u64,
    /// In the last window of a destination vector, the bytes to store; else 0.
    pub(super) store_mask: u64,
}

/// A permute index that selects zero.
pub(super) const ZERO_LANE: u8 = 0x80;

/// The origin of a destination byte that is set to zero. Lower origins are source offsets.
pub(super) const ZERO: u32 = u32::MAX - 1;
/// The origin of a destination byte that is not written.
const HOLE: u32 = u32::MAX;

impl Window {
    pub(crate) const EMPTY: Self =
        Self { indices: [ZERO_LANE; MAX_WIDTH], from: 0, to: 0, load_mask: 0, store_mask: 0 };

    /// Whether a destination vector is complete after this window.
    #[inline(always)]
    pub(crate) const fn completes_vector(&self) -> bool {
        self.store_mask != 0
    }

    /// Returns this window's bytes in their destination lanes, and zero in the others.
    ///
    /// # Safety
    ///
    /// `from` is readable for a group of the [`Mapping`] that this window was planned for, at the
    /// width of `I::Permuted`. Its runs are initialised, and so is the rest unless `has_padding`.
    #[inline(always)]
    pub(super) unsafe fn load<I: Isa>(
        &self,
        isa: I,
        has_padding: bool,
        from: *const u8,
    ) -> I::Permuted {
        let simd = isa.simd();
        // SAFETY: `Mapping::plan` keeps the `LEN` bytes at `from + self.from` inside the group, and
        // `load_mask` selects only bytes of runs.
        let window = unsafe {
            match has_padding {
                true => I::Permuted::load_data(simd, from.add(self.from), self.load_mask),
                false => I::Permuted::load(simd, from.add(self.from)),
            }
        };
        window.swizzle_dyn_precise(I::Permuted::from_table(simd, &self.indices))
    }

    /// Stores the vector that this window completes.
    ///
    /// # Safety
    ///
    /// `to` is writable for a group of the [`Mapping`] that this window was planned for, at the width
    /// of `I::Permuted`. The vector has no holes unless `is_masked`.
    #[inline(always)]
    pub(super) unsafe fn store<I: Isa>(&self, vector: I::Permuted, is_masked: bool, to: *mut u8) {
        // SAFETY: `Mapping::plan` keeps the `LEN` bytes at `to + self.to` inside the group.
        unsafe {
            match is_masked {
                true => vector.store_masked(to.add(self.to), self.store_mask),
                false => vector.store(to.add(self.to)),
            }
        }
    }
}

impl Mapping<'_> {
    /// The number of bytes that are accessed from the start of one source and one destination record.
    /// It excludes a trailing hole, which the last record of a buffer may lack.
    pub(crate) const fn reach(&self) -> (usize, usize) {
        let (mut from_end, mut to_end, mut rest) = (0, 0, self.runs);
        while let [run, later @ ..] = rest {
            from_end = max(from_end, run.from + run.len);
            to_end = max(to_end, run.to + run.len);
            rest = later;
        }
        (from_end, if matches!(self.gaps, Gaps::Zeroed) { self.to_stride } else { to_end })
    }

    /// The least number of records that spans a vector on both sides.
    const fn count_min_group(&self, width: usize) -> usize {
        let (from_end, to_end) = self.reach();
        1 + max(
            width.saturating_sub(from_end).div_ceil(self.from_stride),
            width.saturating_sub(to_end).div_ceil(self.to_stride),
        )
    }

    /// The number of records to move at once with stores that do not overlap. If the windows allow,
    /// their vectors tile the target exactly, so that an aligned target gets only aligned stores.
    const fn choose_tiled_group(&self, width: usize) -> usize {
        const MIN_VECTORS: usize = 3;
        let min_group =
            max(self.count_min_group(width), (MIN_VECTORS * width).div_ceil(self.to_stride));
        let period = width / min(1 << self.to_stride.trailing_zeros(), width);
        let mut group = min_group.next_multiple_of(period);
        // A target vector takes one and a half windows if the strides are equal.
        let window_estimate = group * (self.from_stride + self.to_stride) * 3 / (4 * width);
        if window_estimate <= MAX_CONSTANT_WINDOWS {
            return group;
        }
        group = min_group;
        while 8 * (group * self.to_stride).next_multiple_of(width) > 9 * group * self.to_stride {
            group += 1;
        }
        group
    }

    /// The number of records to move at once: the number that fills its vectors best while the windows
    /// still fit in registers, or else the least that spans a vector on both sides.
    pub(crate) const fn group(&self, width: usize) -> usize {
        let min_group = self.count_min_group(width);
        // Where one window nearly fills a vector, the source stride decides; the last takes two.
        let is_partial =
            self.to_stride < self.from_stride && nearly_fills(self.to_stride, self.from_stride);
        let stride = if is_partial { self.from_stride } else { self.to_stride };
        let (mut best, mut best_cost) = (min_group, usize::MAX);
        let mut store_count = (min_group * stride).div_ceil(width);
        loop {
            let group = store_count * width / stride;
            let load_count = store_count * (group * self.from_stride).div_ceil(store_count * width)
                + is_partial as usize;
            if load_count > MAX_WINDOWS_IN_REGISTERS {
                return best;
            }
            // The 1 is the cost of the loop, and breaks ties.
            let cost = (16 * (load_count + store_count) + 1) * 1024 / group;
            if cost < best_cost - best_cost / 32 {
                (best, best_cost) = (group, cost);
            }
            store_count += 1;
        }
    }

    /// Plans `group` records, which span a vector on both sides, into `windows`, which must be `EMPTY`,
    /// and returns how many it used. If `may_overlap`, a vector may leave its last bytes to the next.
    /// Returns `None` if `windows` is too short, or the scratch space `origins` has less than one
    /// entry per destination byte.
    pub(crate) const fn plan(
        &self,
        width: usize,
        group: usize,
        may_overlap: bool,
        origins: &mut [u32],
        windows: &mut [Window],
    ) -> Option<usize> {
        let (from_end, to_end) = self.reach();
        let from_len = (group - 1) * self.from_stride + from_end;
        let to_len = (group - 1) * self.to_stride + to_end;
        if group * self.to_stride > origins.len() || from_len >= ZERO as usize {
            return None;
        }
        self.trace_origins(group, origins);
        let (mut window_count, mut done) = (0, 0);
        while done < to_len {
            if origins[done] == HOLE {
                done += 1;
                continue;
            }
            let to = min(done, to_len - width);
            let (mut store_mask, mut lowest, mut lane) = (0, ZERO, 0);
            while lane < width {
                let origin = origins[to + lane];
                store_mask |= ((origin != HOLE) as u64) << lane;
                if origin < lowest {
                    lowest = origin;
                }
                lane += 1;
            }
            // Each window starts at the lowest source byte that the earlier ones missed.
            let mut covered = 0;
            loop {
                if window_count == windows.len() {
                    return None;
                }
                let window = &mut windows[window_count];
                window_count += 1;
                window.from = min(lowest as usize, from_len - width);
                let (start, end) = (window.from as u32, (window.from + width) as u32);
                let mut filled = width;
                (lowest, lane) = (ZERO, 0);
                while lane < width {
                    let origin = origins[to + lane];
                    if origin >= end {
                        if origin < lowest {
                            (lowest, filled) = (origin, min(filled, lane));
                        }
                    } else if origin >= covered {
                        window.indices[lane] = (origin - start) as u8;
                        window.load_mask |= 1 << (origin - start);
                    }
                    lane += 1;
                }
                // The next vector can overwrite the bytes that this one lacks, and that is cheaper
                // than another window for them.
                let overlaps = may_overlap && to + width < to_len && nearly_fills(filled, width);
                if lowest == ZERO || overlaps {
                    (window.to, window.store_mask, done) = (to, store_mask, to + filled);
                    break;
                }
                covered = end;
            }
        }
        Some(window_count)
    }

    /// Writes the origin of each destination byte of `group` records to `origins`.
    pub(super) const fn trace_origins(&self, group: usize, origins: &mut [u32]) {
        let gap = if matches!(self.gaps, Gaps::Zeroed) { ZERO } else { HOLE };
        let mut byte = 0;
        while byte < self.to_stride {
            origins[byte] = gap;
            byte += 1;
        }
        let mut rest = self.runs;
        while let [run, later @ ..] = rest {
            let mut byte = 0;
            while byte < run.len {
                origins[run.to + byte] = run.source_of(byte) as u32;
                byte += 1;
            }
            rest = later;
        }
        let (stride, step, len) = (self.to_stride, self.from_stride as u32, group * self.to_stride);
        while byte < len {
            let earlier = origins[byte - stride];
            origins[byte] = if earlier < ZERO { earlier + step } else { earlier };
            byte += 1;
        }
    }
}

/// The windows that move a group of records whose gaps are zeroed, as a constant.
#[derive(Clone, Copy)]
pub(crate) struct PermutePlan {
    windows: [Window; MAX_CONSTANT_WINDOWS],
    /// The number of windows. Zero means that the kernel does not apply.
    pub len: usize,
    pub group: usize,
    from_stride: usize,
    to_stride: usize,
}

impl PermutePlan {
    pub(crate) const NONE: &'static Self =
        &Self { windows: [Window::EMPTY; _], len: 0, group: 1, from_stride: 0, to_stride: 0 };

    /// Plans permutes of `width` bytes, unless plain stores of up to `store_width` are as fast.
    pub(crate) const fn new(mapping: &Mapping<'_>, width: usize, store_width: usize) -> Self {
        let Mapping { mut runs, from_stride, to_stride, .. } = *mapping;
        let mut store_count = 0;
        while let [Run { len, .. }, later @ ..] = runs {
            store_count +=
                *len / store_width + (*len % store_width).count_ones().div_ceil(2) as usize;
            runs = later;
        }
        let (mut plan, max_windows) =
            (Self { from_stride, to_stride, ..*Self::NONE }, 2 * store_count);
        let is_planned = width <= MAX_TILED_WIDTH
            && plan.try_group(
                mapping,
                width,
                mapping.choose_tiled_group(width),
                false,
                max_windows,
            )
            || plan.try_group(mapping, width, mapping.group(width), true, max_windows);
        if is_planned { plan } else { *Self::NONE }
    }

    /// Plans `group` records, and returns whether each takes at most `max_windows` on average.
    const fn try_group(
        &mut self,
        mapping: &Mapping<'_>,
        width: usize,
        group: usize,
        may_overlap: bool,
        max_windows: usize,
    ) -> bool {
        const MAX_GROUP_BYTES: usize = 1024;
        let capacity = min(group * max_windows, MAX_CONSTANT_WINDOWS);
        if group * mapping.to_stride > capacity * width {
            return false;
        }
        self.windows = Self::NONE.windows;
        let (origins, windows) = (&mut [0; MAX_GROUP_BYTES], self.windows.split_at_mut(capacity).0);
        let Some(len) = mapping.plan(width, group, may_overlap, origins, windows) else {
            return false;
        };
        (self.len, self.group) = (len, group);
        true
    }
}

/// A plan for `I::Permuted`, as a type, so that the kernel is compiled for it.
pub(crate) trait ConstPermutePlan {
    const PERMUTE: &'static PermutePlan;
}

/// Moves `count` records.
///
/// # Safety
///
/// `count` is at least the plan's group. `from` is readable and `to` is writable for `count` records,
/// and they are disjoint. The source's runs are initialised, and so is the rest unless `has_padding`.
#[inline(always)]
pub(crate) unsafe fn copy<C: ConstPermutePlan, I: Isa>(
    isa: I,
    has_padding: bool,
    from: *const u8,
    to: *mut u8,
    count: usize,
) {
    let (plan, zeros) = (C::PERMUTE, I::Permuted::splat(isa.simd(), 0));
    for_each_group(
        count,
        plan.group,
        #[inline(always)]
        |first| {
            let mut vector = zeros;
            // SAFETY: the group at index `first` is within the `count` records at `from` and `to`,
            // and a plan whose gaps are zeroed has no holes.
            unsafe {
                let (from, to) =
                    (from.add(first * plan.from_stride), to.add(first * plan.to_stride));
                unrolled!(C::PERMUTE.len, |index| {
                    let window = &plan.windows[index];
                    vector |=
                        window.load(isa, has_padding && window.load_mask != I::Permuted::ALL, from);
                    if window.completes_vector() {
                        window.store::<I>(core::mem::replace(&mut vector, zeros), false, to);
                    }
                });
            }
            true
        },
    );
}

const fn nearly_fills(part: usize, whole: usize) -> bool {
    10 * part >= 7 * whole
}

#[inline(always)]
pub(crate) const fn min(a: usize, b: usize) -> usize {
    if a < b { a } else { b }
}

#[inline(always)]
pub(crate) const fn max(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}
