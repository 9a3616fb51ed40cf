//! Moves records whose runs depend on tags, without a branch and without masked loads or stores: each
//! tag selects the tables of the 16-byte loads that overlap its enum.
//!
//! ```text
//! for each record:
//!     for each load:                         at most one tag per load
//!         case  = record[load.tag_offset] % case_count
//!         bytes = the 16 bytes at load.from, without load.gaps[case]
//!     for each 16 bytes of the target:
//!         store(permute(bytes of one load, indices[case]) | permute(..) | ..)
//! ```
//!
//! If bytes change their offsets, the last store may extend into the next record, which overwrites
//! the excess. Otherwise no access leaves its record, so the kernel also serves a single record.

use core::hint::assert_unchecked;
use core::mem::MaybeUninit;

use fearless_simd::{Bytes, Simd, SimdBase, SimdMask, u8x16};

use super::lookup_table::{LookupTable, MAX_WINDOWS, WIDTH};
use super::unroll::unrolled;
use super::vector::Vector;

/// A table as a type, so that the kernel is compiled for it.
pub(crate) trait ConstLookupTable {
    const LOOKUP: &'static LookupTable;
}

/// Moves all but the last few of `count` records, and returns how many it moved. It may overwrite
/// the remaining target records.
///
/// # Safety
///
/// `from` is readable and `to` is writable for `count` records. The two are disjoint, or else equal
/// with a table that does not permute. Each source tag has a case, whose runs are initialised, and so
/// is the rest of the source unless the table was planned for a source with padding.
#[inline(always)]
pub(crate) unsafe fn copy<C: ConstLookupTable>(
    simd: impl Simd,
    from: *const u8,
    to: *mut u8,
    count: usize,
) -> usize {
    let (table, moved_count) = (C::LOOKUP, count.saturating_sub(C::LOOKUP.tail_count));
    for record in 0..moved_count {
        // SAFETY: `tail_count` records follow this one within the `count` records at both pointers.
        unsafe {
            let from = from.add(record * table.from_stride);
            copy_record::<C>(simd, from, to.add(record * table.to_stride));
        }
    }
    moved_count
}

/// # Safety
///
/// `from` and `to` meet the requirements of [`copy`] for `1 + tail_count` records.
#[inline(always)]
unsafe fn copy_record<C: ConstLookupTable>(simd: impl Simd, from: *const u8, to: *mut u8) {
    let (table, zeros) = (C::LOOKUP, u8x16::splat(simd, 0));
    let (mut loaded, mut vector) = ([(zeros, 0); MAX_WINDOWS], zeros);
    // SAFETY: by `tail_count`, the bytes of each load and store are within the records. Each
    // tag is initialised and has a case, so it is below `case_count` if all cases' tags are. A source
    // with padding is loaded only in the runs of each tag's case.
    unsafe {
        unrolled!(C::LOOKUP.load_count, |index| {
            let load = &table.loads[index];
            let tag = match load.tag_offset {
                Some(offset) => usize::from(from.add(offset).read()),
                None => 0,
            };
            assert_unchecked(!table.are_tags_indices || tag < table.case_count);
            let case_index = tag % table.case_count;
            let bytes = if table.has_padding {
                // The comparison shows the compiler that each lane is 0 or 0xFF, which saves two
                // instructions.
                let mask = u8x16::from_slice(simd, &load.gaps[case_index]).simd_eq(0);
                let mut bytes = MaybeUninit::<[u8; WIDTH]>::uninit();
                let start = bytes.as_mut_ptr().cast::<u8>();
                start.copy_from_nonoverlapping(from.add(load.from), load.len);
                u8x16::load_selected(simd, start, mask.to_vector().to_bytes())
            } else {
                u8x16::load(simd, from.add(load.from))
            };
            loaded[index] = (bytes, case_index);
        });
        unrolled!(C::LOOKUP.len, |index| {
            let window = &table.windows[index];
            let (bytes, case_index) = loaded[window.load_index];
            let indices = &window.indices[if window.is_constant { 0 } else { case_index }];
            vector |= match table.permutes {
                true => bytes.swizzle_dyn_precise(u8x16::from_slice(simd, indices)),
                false => bytes,
            };
            if window.store_len > 0 {
                let bytes: [u8; WIDTH] = core::mem::replace(&mut vector, zeros).to_array();
                to.add(window.to).copy_from_nonoverlapping(bytes.as_ptr(), window.store_len);
            }
        });
    }
}
