//! The permute kernel with windows that are planned at run time.
//!
//! ```text
//! for each block of records:
//!     for each pass:                        as many windows as fit in registers
//!         for each group in the block:      for each vector: store(permute(w0) | permute(w1) | ..)
//! ```

use alloc::vec;
use alloc::vec::Vec;

use fearless_simd::SimdBase;

use super::blocking::prefetch_in_loop;
use super::dispatch::Kernel;
use super::isa::{Isa, Job};
use super::permute::{Gaps, Mapping, Run, Window};
use super::strided::Axis;
use super::tuning::{L2_BYTES, SHUFFLE_BLOCK_BYTES};
use super::unroll::{for_each_group, unrolled};

/// The most windows that make one destination vector.
const MAX_LOADS: usize = 8;
/// For each number of windows to a vector, the most vectors that one pass keeps in registers.
const PASS_STORES: [usize; MAX_LOADS + 1] = [0, 8, 4, 4, 2, 1, 1, 1, 1];
/// The most destination bytes in a group. Larger records are better served by plain copies.
const MAX_GROUP_BYTES: usize = 4096;

/// Moves the runs of many equally spaced records, several bytes or records per instruction.
#[derive(Clone)]
pub(crate) struct Shuffle {
    kernel: Kernel,
    runs: Vec<Run>,
    from_stride: usize,
    to_stride: usize,
    gaps: Gaps,
    group: usize,
    passes: Vec<Pass>,
}

/// Some destination vectors of a group. Each takes `loads` windows, so the loop has no branch.
#[derive(Clone)]
struct Pass {
    loads: usize,
    windows: Vec<Window>,
}

impl Shuffle {
    /// Plans for the active kernel. `None` if it has no vectors or cannot leave holes, if a run
    /// ends past its stride, or if the records are too large or too scattered to gain.
    pub(crate) fn new(
        runs: &[Run],
        from_stride: usize,
        to_stride: usize,
        gaps: Gaps,
    ) -> Option<Self> {
        let fits = |run: &Run| {
            let within = |start: usize, stride: usize| start <= stride && run.len <= stride - start;
            within(run.from, from_stride)
                && within(run.to, to_stride)
                && run.word.is_power_of_two()
                && run.len.is_multiple_of(run.word)
        };
        let sizes = 1..=MAX_GROUP_BYTES;
        if !(sizes.contains(&from_stride) && sizes.contains(&to_stride) && runs.iter().all(fits)) {
            return None;
        }
        let kernel = Kernel::active();
        let width = kernel.run(GetPermuteWidth(gaps))?;
        let mapping = Mapping { runs, from_stride, to_stride, gaps };
        let group = mapping.group(width);
        let bytes = group * to_stride;
        if bytes > MAX_GROUP_BYTES {
            return None;
        }
        // Enough windows for a mapping that preserves order, or reorders a few runs.
        let capacity = 4 * bytes.div_ceil(width) + (group * from_stride / width).min(MAX_LOADS);
        let mut windows = vec![Window::EMPTY; capacity];
        let window_count = mapping.plan(width, group, true, &mut vec![0; bytes], &mut windows)?;
        windows.truncate(window_count);
        let (passes, runs) = (split_into_passes(&windows)?, runs.to_vec());
        Some(Self { kernel, runs, from_stride, to_stride, gaps, group, passes })
    }

    /// The number of records per iteration. A shorter input is copied byte by byte.
    pub(crate) fn group(&self) -> usize {
        self.group
    }

    /// The number of loads and stores per group, for the cost model.
    pub(crate) fn accesses(&self) -> usize {
        self.passes.iter().map(|pass| pass.windows.len() + pass.windows.len() / pass.loads).sum()
    }

    /// Moves `count` records.
    ///
    /// # Safety
    ///
    /// `from` is readable from the start of the first record to the end of the last one's runs,
    /// and initialised in the runs. `to` is writable likewise, and for whole strides if gaps are
    /// zeroed. The two do not overlap.
    pub(crate) unsafe fn apply_raw(&self, from: *const u8, to: *mut u8, count: usize) {
        if count < self.group {
            // SAFETY: the caller guarantees that `from` and `to` are valid for `count` records.
            return unsafe { self.move_bytewise(from, to, count) };
        }
        // SAFETY: `from` and `to` are valid for one row of `count` records, at least a group.
        unsafe { self.apply_to_rows(from, to, count, Axis { count: 1, from: 0, to: 0 }) }
    }

    /// Moves `rows` of `count` records.
    ///
    /// # Safety
    ///
    /// As for [`Self::apply_raw`] in each row, and `count` is at least a group.
    pub(crate) unsafe fn apply_to_rows(
        &self,
        from: *const u8,
        to: *mut u8,
        count: usize,
        rows: Axis,
    ) {
        let max_stride = self.from_stride.max(self.to_stride);
        let should_prefetch = rows.count.saturating_mul(count * max_stride) >= L2_BYTES;
        let run_pass = |pass: &Pass, row: usize, height: usize, first: usize, count: usize| {
            let from = from
                .wrapping_offset(row as isize * rows.from)
                .wrapping_add(first * self.from_stride);
            let to =
                to.wrapping_offset(row as isize * rows.to).wrapping_add(first * self.to_stride);
            let rows = Axis { count: height, ..rows };
            self.kernel.run(RunPass {
                shuffle: self,
                pass,
                from,
                to,
                count,
                rows,
                should_prefetch,
            });
        };
        if let [only] = &self.passes[..] {
            return run_pass(only, 0, rows.count, 0, count);
        }
        let block = SHUFFLE_BLOCK_BYTES.div_ceil(self.group * max_stride) * self.group;
        let block_rows = block.div_ceil(count);
        for row in (0..rows.count).step_by(block_rows) {
            let mut first = 0;
            while first < count {
                // The last block takes what would be less than a group.
                let len = if count - first < block + self.group { count - first } else { block };
                for pass in &self.passes {
                    run_pass(pass, row, block_rows.min(rows.count - row), first, len);
                }
                first += len;
            }
        }
    }

    /// # Safety
    ///
    /// As for [`Self::apply_raw`].
    unsafe fn move_bytewise(&self, from: *const u8, to: *mut u8, count: usize) {
        // SAFETY: `from` and `to` are valid for `count` records, and `new` checked that each run
        // lies within its record and consists of whole words.
        unsafe {
            if self.gaps == Gaps::Zeroed {
                to.write_bytes(0, count * self.to_stride);
            }
            for record in 0..count {
                for run in &self.runs {
                    let from = from.add(record * self.from_stride + run.from);
                    let to = to.add(record * self.to_stride + run.to);
                    for byte in 0..run.len {
                        to.add(byte).write(from.add(byte ^ (run.word - 1)).read());
                    }
                }
            }
        }
    }
}

impl core::fmt::Debug for Shuffle {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "Shuffle({} records in {} accesses)", self.group, self.accesses())
    }
}

/// Splits `windows` into passes. `None` if one destination vector needs more than a pass holds.
fn split_into_passes(windows: &[Window]) -> Option<Vec<Pass>> {
    let vectors: Vec<&[Window]> = windows.split_inclusive(Window::completes_vector).collect();
    let max_loads =
        |vectors: &[&[Window]]| vectors.iter().map(|vector| vector.len()).fold(0, usize::max);
    let (mut passes, mut rest) = (Vec::new(), &vectors[..]);
    while !rest.is_empty() {
        let fits = |&stores: &usize| PASS_STORES.get(max_loads(&rest[..stores])) >= Some(&stores);
        let taken;
        (taken, rest) = rest.split_at((1..=rest.len()).take_while(fits).last()?);
        let (loads, mut windows) = (max_loads(taken), Vec::new());
        for vector in taken {
            // Loading a window again changes nothing.
            windows.extend(core::iter::repeat_n(vector[0], loads - vector.len()));
            windows.extend_from_slice(vector);
        }
        passes.push(Pass { loads, windows });
    }
    Some(passes)
}

/// The width to plan for, if the instruction set can handle these gaps.
struct GetPermuteWidth(Gaps);

impl Job for GetPermuteWidth {
    type Output = Option<usize>;

    #[inline(always)]
    fn run<I: Isa>(self, _: I) -> Option<usize> {
        let is_supported = I::HAS_VECTORS && (I::HAS_MASKED_STORES || self.0 == Gaps::Zeroed);
        is_supported.then_some(I::Permuted::LEN)
    }
}

/// One pass of `shuffle` over a block.
///
/// INVARIANT: `from`, `to`, `count` and `rows` meet the contract of [`Shuffle::apply_to_rows`].
struct RunPass<'a> {
    shuffle: &'a Shuffle,
    pass: &'a Pass,
    from: *const u8,
    to: *mut u8,
    count: usize,
    rows: Axis,
    should_prefetch: bool,
}

impl RunPass<'_> {
    #[inline(always)]
    fn run_unrolled<I: Isa, const LOADS: usize, const STORES: usize>(self, isa: I) {
        // A local copy, which the stores cannot alias, is loaded once and not for each group.
        let vectors: [[Window; LOADS]; STORES] =
            *self.pass.windows.as_chunks().0.first_chunk().expect("a pass of this shape");
        let &Shuffle { from_stride, to_stride, group, .. } = self.shuffle;
        let Self { mut from, mut to, count, rows, should_prefetch, .. } = self;
        for _ in 0..rows.count {
            for_each_group(
                count,
                group,
                #[inline(always)]
                |first| {
                    let (from, to) = (
                        from.wrapping_add(first * from_stride),
                        to.wrapping_add(first * to_stride),
                    );
                    if should_prefetch {
                        prefetch_in_loop(from, LOADS * STORES * I::Permuted::LEN);
                        prefetch_in_loop(to, STORES * I::Permuted::LEN);
                    }
                    // SAFETY: by the invariant, `from` and `to` are valid for this group. The
                    // windows were planned for `I`, and have holes only if it has masked stores.
                    unsafe {
                        unrolled!(STORES, |store| {
                            let (windows, mut vector) =
                                (&vectors[store], I::Permuted::splat(isa.simd(), 0));
                            for window in windows {
                                vector |= window.load(isa, true, from);
                            }
                            windows[LOADS - 1].store::<I>(vector, I::HAS_MASKED_STORES, to);
                        });
                    }
                    true
                },
            );
            (from, to) = (from.wrapping_offset(rows.from), to.wrapping_offset(rows.to));
        }
    }
}

impl Job for RunPass<'_> {
    type Output = ();

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) {
        macro_rules! shapes {
            ($($loads:literal: $($stores:literal)*;)*) => {
                match (self.pass.loads, self.pass.windows.len()) {
                    $($(($loads, len) if len == $loads * $stores => self.run_unrolled::<I, $loads, $stores>(isa),)*)*
                    _ => unreachable!("passes keep within `PASS_STORES`"),
                }
            };
        }
        if const { I::HAS_VECTORS } {
            shapes! { 1: 1 2 3 4 5 6 7 8; 2: 1 2 3 4; 3: 1 2 3 4; 4: 1 2; 5: 1; 6: 1; 7: 1; 8: 1; }
        }
    }
}
