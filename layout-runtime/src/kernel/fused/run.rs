//! The interpreter of fused steps.

#![expect(clippy::needless_range_loop, reason = "a lane indexes several arrays")]

use core::mem::MaybeUninit;

use fearless_simd::{
    Bytes, Select, Simd, SimdBase, SimdMask, SimdNarrow, SimdWiden, f32x4, f64x2, i8x16, u8x16,
    u32x4,
};

use super::effect::Selector;
use super::step::{Check, Continuation, MAX_SELECTORS, Row, Step, Steps, WIDTH, Write};
use crate::kernel::bounds::compute_excess;
use crate::kernel::isa::{Isa, Job};
use crate::kernel::strided::mover::hide_pointer;
use crate::kernel::vector::Vector;

/// The number of groups whose vectors stay in registers together.
const TILE: usize = 8;

/// For each group of a tile, the byte offset of its row.
type Selection = [u16; TILE];

/// Runs the steps on `count` records, and returns `false` unless all results are known to be exact.
///
/// INVARIANT: `count` is at least a group. `source` is readable and initialised, and `target`
/// writable, for `count` records. They are disjoint, or else equal and the steps only zero bytes.
pub(super) struct Sweep<'a> {
    pub steps: &'a Steps,
    pub source: *const u8,
    pub target: *mut u8,
    pub count: usize,
}

impl Job for Sweep<'_> {
    type Output = bool;

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) -> bool {
        if const { !I::HAS_VECTORS } {
            return false;
        }
        let Self { steps, mut source, mut target, count } = self;
        let (group, mut selections) = (steps.group, [MaybeUninit::uninit(); MAX_SELECTORS]);
        // The records that follow the first group of the tile.
        let mut remaining = count - group;
        loop {
            // Each group starts at a sum of some of three distances. They are 1, 2 and 4 groups, or
            // less in the last tile, whose groups overlap so that it ends with the last record.
            let near = remaining.min(group);
            let middle = (remaining - near).min(2 * group);
            let far = (remaining - near - middle).min(4 * group);
            let [source_distances, target_distances] = [steps.source_stride, steps.target_stride]
                .map(|stride| [near * stride, middle * stride, far * stride]);
            loop {
                let mut tile = Tile {
                    simd: isa.simd(),
                    steps,
                    source,
                    target,
                    source_distances,
                    target_distances,
                    selections: &mut selections,
                };
                // SAFETY: by the invariant of `Sweep`, since each group starts at most `remaining`
                // records after the first.
                if !unsafe { tile.select_rows() && tile.run_checks() && tile.run_writes() } {
                    return false;
                }
                if remaining <= (TILE - 1) * group {
                    return true;
                }
                // If less than a group is left, the next tile repeats some records.
                let advance = remaining.min(TILE * group);
                source = source.wrapping_add(advance * steps.source_stride);
                target = target.wrapping_add(advance * steps.target_stride);
                remaining -= advance;
                if remaining < (TILE - 1) * group {
                    break;
                }
            }
        }
    }
}

/// The address of the byte at `offset` in each group of the tile at `start`.
///
/// Four pointers and one index register address all eight groups. The optimiser would otherwise
/// spill eight pointers, and reload one before each access.
#[inline(always)]
fn locate_groups(start: *const u8, distances: [usize; 3], offset: usize) -> [*const u8; TILE] {
    let [near, middle, far] = distances.map(|distance| distance as isize);
    let first = hide_pointer(start.wrapping_add(offset));
    let third = hide_pointer(first.wrapping_offset(far));
    let pairs = [
        first,
        hide_pointer(first.wrapping_offset(middle)),
        third,
        hide_pointer(third.wrapping_offset(middle)),
    ];
    core::array::from_fn(|lane| pairs[lane / 2].wrapping_offset((lane % 2) as isize * near))
}

/// The groups that each step handles together.
///
/// INVARIANT: each group meets the invariant of [`Sweep`].
struct Tile<'a, S: Simd> {
    simd: S,
    steps: &'a Steps,
    source: *const u8,
    target: *mut u8,
    source_distances: [usize; 3],
    target_distances: [usize; 3],
    /// One for each selector, initialised by `select_rows`.
    selections: &'a mut [MaybeUninit<Selection>; MAX_SELECTORS],
}

impl<S: Simd> Tile<'_, S> {
    /// Looks up the row of each group for each selector, and returns `false` if a tag is rejected.
    #[inline(always)]
    fn select_rows(&mut self) -> bool {
        const ROW_SIZE: u16 = size_of::<Row>() as u16;
        for (index, Selector { source, condition, cases }) in
            self.steps.selectors.iter().enumerate()
        {
            let tags = self.locate_sources(*source);
            let mut offsets: Selection = core::array::from_fn(|lane| {
                // SAFETY: by the invariant of `Steps`, the tag byte is within the source group.
                let tag = unsafe { tags[lane].read() };
                u16::from(cases[usize::from(tag)]) * ROW_SIZE
            });
            if let Some(condition) = condition {
                // SAFETY: a condition names an earlier selector, whose selection has been written.
                let outer = unsafe { self.selections[condition.selector].assume_init() };
                for lane in 0..TILE {
                    offsets[lane] *= u16::from(outer[lane] == u16::from(condition.case) * ROW_SIZE);
                }
            }
            let rejected = u16::from(Selector::REJECTED) * ROW_SIZE;
            if offsets.iter().fold(false, |is_rejected, &offset| is_rejected | (offset == rejected))
            {
                return false;
            }
            self.selections[index].write(offsets);
        }
        true
    }

    /// Calls `apply` with the lane, the window and the two operands of each group.
    ///
    /// # Safety
    ///
    /// `step` is one of `self.steps`, and `select_rows` has succeeded.
    #[inline(always)]
    unsafe fn for_each_group<O>(
        &self,
        step: &Step<O>,
        mut apply: impl FnMut(usize, *const u8, u8x16<S>, u8x16<S>),
    ) {
        let windows = self.locate_sources(step.source as usize);
        let operands =
            |Row(a, b): &Row| (u8x16::load_array(self.simd, *a), u8x16::load_array(self.simd, *b));
        let Some(selector) = step.selector else {
            let (a, b) = operands(&step.row);
            for lane in 0..TILE {
                apply(lane, windows[lane], a, b);
            }
            return;
        };
        // SAFETY: `select_rows` has written this selection, and no offset in it is that of a rejected
        // tag. By the invariant of `Steps`, there is a row at each other offset from `first_row`.
        unsafe {
            let offsets = self.selections[usize::from(selector) % MAX_SELECTORS].assume_init_ref();
            let rows = self.steps.rows.as_ptr().add(step.first_row as usize);
            for lane in 0..TILE {
                let (a, b) = operands(&*rows.byte_add(offsets[lane].into()));
                apply(lane, windows[lane], a, b);
            }
        }
    }

    /// # Safety
    ///
    /// `select_rows` has succeeded.
    #[inline(always)]
    unsafe fn run_checks(&self) -> bool {
        let simd = self.simd;
        for step in &self.steps.checks {
            let (mut excess, mut is_valid) = (u8x16::splat(simd, 0), true);
            // SAFETY: by the invariant of `Steps`, each window is within its source group.
            unsafe {
                match step.operation {
                    Check::Maximum => {
                        for window in self.locate_sources(step.source as usize) {
                            excess = excess.max(u8x16::load(simd, window));
                        }
                        excess = compute_excess(
                            excess,
                            u8x16::splat(simd, 0),
                            u8x16::load_array(simd, step.row.1),
                        );
                    }
                    Check::Bytes => self.for_each_group(
                        step,
                        #[inline(always)]
                        |_, window, low, span| {
                            excess |= compute_excess(u8x16::load(simd, window), low, span);
                        },
                    ),
                    Check::Signs => self.for_each_group(
                        step,
                        #[inline(always)]
                        |_, window, indices, mask| {
                            let bytes = u8x16::load(simd, window);
                            excess |=
                                (extend_signs(bytes).swizzle_dyn_precise(indices) ^ bytes) & mask;
                        },
                    ),
                    Check::Floats => self.for_each_group(
                        step,
                        #[inline(always)]
                        |_, window, indices, _| {
                            let floats = u8x16::load(simd, window).swizzle_dyn_precise(indices);
                            excess |= widen_floats(narrow_floats(floats)) ^ floats;
                        },
                    ),
                    Check::Integer => self.for_each_group(
                        step,
                        #[inline(always)]
                        |_, window, a, b| {
                            let ([mask, start], [span, _]) = (split_words(a), split_words(b));
                            let bits = window.cast::<u64>().read_unaligned() & mask;
                            is_valid &= bits.wrapping_sub(start) & mask <= span;
                        },
                    ),
                }
            }
            if !(is_valid && excess.simd_eq(0).all_true()) {
                return false;
            }
        }
        true
    }

    /// # Safety
    ///
    /// `select_rows` has succeeded.
    #[inline(always)]
    unsafe fn run_writes(&self) -> bool {
        // SAFETY: by the invariant of `Steps`, each window and each stored vector is within its
        // group, and a step that does not end with `Store` is followed by another.
        unsafe {
            for &(source, target) in &self.steps.wide_copies {
                let (sources, targets) =
                    (self.locate_sources(source as usize), self.locate_targets(target));
                for lane in 0..TILE {
                    targets[lane].copy_from(sources[lane], 2 * WIDTH);
                }
            }
            let (mut step, end) =
                (self.steps.writes.as_ptr(), self.steps.writes.as_ptr_range().end);
            while step < end {
                let mut vectors = [u8x16::splat(self.simd, 0); TILE];
                self.add_shuffle(&*step, &mut vectors);
                while (*step).continuation == Continuation::Shuffle {
                    step = step.add(1);
                    self.add_shuffle(&*step, &mut vectors);
                }
                while (*step).continuation != Continuation::Store {
                    step = step.add(1);
                    if !self.transform(&*step, &mut vectors) {
                        return false;
                    }
                }
                let targets = self.locate_targets((*step).target);
                for lane in 0..TILE {
                    vectors[lane].store(targets[lane]);
                }
                step = step.add(1);
            }
        }
        true
    }

    /// Applies a `Shuffle` without a selector to the target `vectors`.
    ///
    /// # Safety
    ///
    /// `step` is one of `self.steps`.
    #[inline(always)]
    unsafe fn add_shuffle(&self, step: &Step<Write>, vectors: &mut [u8x16<S>; TILE]) {
        let windows = self.locate_sources(step.source as usize);
        let indices = u8x16::load_array(self.simd, step.row.0);
        for lane in 0..TILE {
            // SAFETY: by the invariant of `Steps`, each window is within its source group.
            let window = unsafe { u8x16::load(self.simd, windows[lane]) };
            vectors[lane] |= window.swizzle_dyn_precise(indices);
        }
    }

    #[inline(always)]
    fn locate_sources(&self, offset: usize) -> [*const u8; TILE] {
        locate_groups(self.source, self.source_distances, offset)
    }

    #[inline(always)]
    fn locate_targets(&self, offset: u32) -> [*mut u8; TILE] {
        locate_groups(self.target, self.target_distances, offset as usize)
            .map(<*const u8>::cast_mut)
    }

    /// Applies a step to the target `vectors`, and returns `false` if the result may be inexact.
    ///
    /// # Safety
    ///
    /// As for [`Self::for_each_group`].
    #[inline(always)]
    unsafe fn transform(&self, step: &Step<Write>, vectors: &mut [u8x16<S>; TILE]) -> bool {
        let simd = self.simd;
        // SAFETY: by the invariant of `Steps`, each window is within its source group.
        unsafe {
            match step.operation {
                Write::Shuffle => self.for_each_group(
                    step,
                    #[inline(always)]
                    |lane, window, indices, constant| {
                        vectors[lane] |=
                            u8x16::load(simd, window).swizzle_dyn_precise(indices) | constant;
                    },
                ),
                Write::Constant => self.for_each_group(
                    step,
                    #[inline(always)]
                    |lane, _, _, constant| vectors[lane] |= constant,
                ),
                Write::ExtendSigns => self.for_each_group(
                    step,
                    #[inline(always)]
                    |lane, _, _, mask| {
                        let is_extension = mask.bitcast::<i8x16<S>>().simd_lt(0);
                        vectors[lane] =
                            is_extension.select(extend_signs(vectors[lane]), vectors[lane]);
                    },
                ),
                Write::WidenFloats => {
                    let mut distance = u32x4::splat(simd, u32::MAX);
                    self.for_each_group(
                        step,
                        #[inline(always)]
                        |lane, window, inputs, outputs| {
                            let floats = u8x16::load(simd, window).swizzle_dyn_precise(inputs);
                            let bits: u32x4<S> = floats.bitcast();
                            distance = distance.min(bits + bits - (FIRST_SIGNALLING_NAN << 1));
                            vectors[lane] |= widen_floats(floats).swizzle_dyn_precise(outputs);
                        },
                    );
                    // The processor sets the quiet bit of a signalling NaN, which is inexact.
                    return !distance.simd_le(SIGNALLING_NAN_SPAN << 1).any_true();
                }
                Write::NarrowFloats => self.for_each_group(
                    step,
                    #[inline(always)]
                    |lane, window, inputs, outputs| {
                        let floats = u8x16::load(simd, window).swizzle_dyn_precise(inputs);
                        vectors[lane] |= narrow_floats(floats).swizzle_dyn_precise(outputs);
                    },
                ),
                Write::Clear => self.for_each_group(
                    step,
                    #[inline(always)]
                    |lane, _, _, mask| vectors[lane] &= !mask,
                ),
            }
        }
        true
    }
}

/// The bits of the positive signalling NaNs of `f32` are this value and so many more. The kernel
/// shifts both left by 1 to discard the sign.
const FIRST_SIGNALLING_NAN: u32 = 0x7F80_0001;
const SIGNALLING_NAN_SPAN: u32 = 0x003F_FFFE;

#[inline(always)]
fn extend_signs<S: Simd>(bytes: u8x16<S>) -> u8x16<S> {
    bytes.bitcast::<i8x16<S>>().simd_lt(0).to_vector().to_bytes()
}

/// Converts the two `f32` in the low half.
#[inline(always)]
fn widen_floats<S: Simd>(bytes: u8x16<S>) -> u8x16<S> {
    bytes.bitcast::<f32x4<S>>().widen().0.to_bytes()
}

/// Converts two `f64`, into each half.
#[inline(always)]
fn narrow_floats<S: Simd>(bytes: u8x16<S>) -> u8x16<S> {
    let floats: f64x2<S> = bytes.bitcast();
    floats.narrow(floats).to_bytes()
}

#[inline(always)]
fn split_words<S: Simd>(bytes: u8x16<S>) -> [u64; 2] {
    let bits = u128::from_le_bytes(bytes.to_array());
    [bits as u64, (bits >> 64) as u64]
}
