//! Moves one record whose runs depend on a tag, without a branch. It serves where `tagged` cannot:
//! for large records, and for parts of records.
//!
//! ```text
//! for each window in table[tag % MAX_CASES]:
//!     masked_store(to + window.to, permute(masked_load(from + window.from), window.indices))
//! ```

use fearless_simd::SimdBase;

use super::isa::Isa;
use super::permute::{Mapping, Window, ZERO, max, min};
use super::tagged::MAX_CASES;
use super::unroll::unrolled;
use super::vector::Vector;

/// The maximum number of windows per record. Every case runs as many as the longest has.
const MAX_WINDOWS: usize = 4;
/// The largest record that so many windows can cover.
pub(crate) const MAX_SWITCHED_RECORD: usize = MAX_WINDOWS * 64;

/// The windows for each value of a tag.
#[derive(Clone, Copy)]
pub(crate) struct SwitchTable {
    /// By tag, modulo their number. Each window is stored by itself, and an empty one does nothing.
    cases: [[Window; MAX_WINDOWS]; MAX_CASES],
    /// The number of windows in the longest case. Zero means that the kernel does not apply.
    pub len: usize,
    /// The offset of the source byte that distinguishes the cases.
    tag_offset: usize,
    /// Whether any byte changes its offset. If not, window `i` starts `i` vectors in.
    permutes: bool,
}

impl SwitchTable {
    pub(crate) const NONE: &'static Self = &Self::new(0, false);

    /// A table with no cases yet.
    pub(crate) const fn new(tag_offset: usize, permutes: bool) -> Self {
        Self { cases: [[Window::EMPTY; _]; _], len: 0, tag_offset, permutes }
    }

    /// Adds the case for `tag`, whose gaps are zeroed. Returns `false` if it takes too many
    /// windows, if the first does not start at offset 0, or if `tag` has another case's low bits.
    pub(crate) const fn add_case(&mut self, tag: u8, mapping: &Mapping<'_>, width: usize) -> bool {
        const STORED: u32 = ZERO + 1;
        let windows = &mut self.cases[tag as usize % MAX_CASES];
        if windows[0].completes_vector() {
            return false;
        }
        let mut origins = [0; MAX_SWITCHED_RECORD];
        mapping.trace_origins(1, &mut origins);
        let (mut window_count, mut to) = (0, 0);
        while to < mapping.to_stride {
            if origins[to] == STORED {
                to += 1;
                continue;
            } else if window_count == MAX_WINDOWS {
                return false;
            }
            let (lanes, mut from, mut lane) = (min(width, mapping.to_stride - to), to, 0);
            if self.permutes {
                from = mapping.from_stride - 1;
                while lane < lanes {
                    (from, lane) = (min(from, origins[to + lane] as usize), lane + 1);
                }
            }
            let window = &mut windows[window_count];
            (window.from, window.to, lane) = (from, to, 0);
            while lane < lanes {
                let origin = origins[to + lane];
                let is_loaded = (origin as usize) < from + width;
                if is_loaded {
                    window.indices[lane] = (origin as usize - from) as u8;
                    window.load_mask |= 1 << window.indices[lane];
                }
                if is_loaded || origin == ZERO {
                    window.store_mask |= 1 << lane;
                    origins[to + lane] = STORED;
                }
                lane += 1;
            }
            window_count += 1;
        }
        self.len = max(self.len, window_count);
        windows[0].from == 0
    }
}

/// A table planned for `I::Permuted`, as a type, so that the kernel is compiled for it.
pub(crate) trait ConstSwitchTable {
    const SWITCH: &'static SwitchTable;
}

/// Moves the runs, and writes zero to the rest of the destination.
///
/// # Safety
///
/// `I` has masked stores. Both pointers are valid for a record, and the one at `from` has a tag
/// with a case, whose runs are initialised.
#[inline(always)]
pub(crate) unsafe fn copy<C: ConstSwitchTable, I: Isa>(isa: I, from: *const u8, to: *mut u8) {
    let (simd, table) = (isa.simd(), C::SWITCH);
    // SAFETY: `from` and `to` are valid for one record. Each load mask selects only runs of the
    // tag's case, and each store mask only bytes of the record.
    unsafe {
        let windows = &table.cases[usize::from(from.add(table.tag_offset).read()) % MAX_CASES];
        unrolled!(C::SWITCH.len, |index| {
            let (window, start) = (&windows[index], index * I::Permuted::LEN);
            // With constant offsets, the addresses do not depend on the load of the tag.
            let (source, destination) =
                if table.permutes && index > 0 { (window.from, window.to) } else { (start, start) };
            let mut vector = I::Permuted::load_masked(simd, from.add(source), window.load_mask);
            if table.permutes {
                vector = vector.swizzle_dyn_precise(I::Permuted::from_table(simd, &window.indices));
            }
            vector.store_masked(to.add(destination), window.store_mask);
        });
    }
}
