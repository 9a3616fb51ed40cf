//! Moves small records whose runs depend on a tag, several per vector and without a branch, which
//! real sequences of tags would mispredict. It is faster than a branch only with mask registers.
//!
//! ```text
//! tags = broadcast each record's tag over the record's bytes
//! for each case:
//!     data    = (tags == case.tag) & case.data_mask
//!     result |= permute(load only the bytes in data, case.indices)
//! ```

use core::hint::black_box;

use fearless_simd::{SimdBase, SimdMask};

use super::isa::Isa;
use super::permute::{Run, ZERO_LANE, max, min};
use super::unroll::unrolled;
use super::vector::{MAX_WIDTH, Vector};

/// The maximum number of cases. Each costs a few instructions per vector.
pub(crate) const MAX_CASES: usize = 8;

/// What is moved when the tag has one value.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Case {
    /// For each target byte, its lane in the source, or `ZERO_LANE`.
    indices: [u8; MAX_WIDTH],
    /// The source lanes that are data.
    data_mask: u64,
    tag: u8,
}

/// The tables for the group of records that fits one vector.
#[derive(Clone, Copy)]
pub(crate) struct TaggedTable {
    cases: [Case; MAX_CASES],
    /// The number of cases. Zero means that the kernel does not apply.
    pub len: usize,
    group: usize,
    from_stride: usize,
    to_stride: usize,
    /// For each source lane, the lane of its record's tag.
    tag_indices: [u8; MAX_WIDTH],
    tag_mask: u64,
    /// One bit for each case, in the lane of its tag modulo `width`.
    case_bits: [u8; MAX_WIDTH],
    /// For each source lane, the bits of the cases in which it is data.
    data_cases: [u8; MAX_WIDTH],
    width: usize,
    /// Whether any byte changes its lane.
    permutes: bool,
}

impl TaggedTable {
    pub(crate) const NONE: &'static Self = &Self {
        cases: [Case { data_mask: 0, indices: [ZERO_LANE; _], tag: 0 }; _],
        len: 0,
        group: 1,
        from_stride: 0,
        to_stride: 0,
        tag_indices: [0; _],
        tag_mask: 0,
        case_bits: [0; _],
        data_cases: [0; _],
        width: 0,
        permutes: false,
    };

    /// A table with no cases yet. Both strides are at most `width`, and the source byte at
    /// `tag_offset` distinguishes the cases.
    pub(crate) const fn new(
        from_stride: usize,
        to_stride: usize,
        tag_offset: usize,
        width: usize,
    ) -> Self {
        let (group, permutes) = (width / max(from_stride, to_stride), from_stride != to_stride);
        let mut table = Self { group, from_stride, to_stride, width, permutes, ..*Self::NONE };
        let mut lane = 0;
        while lane < group * from_stride {
            table.tag_indices[lane] = (lane - lane % from_stride + tag_offset) as u8;
            table.tag_mask |= 1 << table.tag_indices[lane];
            lane += 1;
        }
        table
    }

    /// Adds the runs for `tag`. Returns `false` if its low bits equal those of another case.
    pub(crate) const fn add_case(&mut self, tag: u8, mut runs: &[Run]) -> bool {
        let (slot, bit) = (tag as usize % self.width, 1 << self.len);
        if self.case_bits[slot] != 0 {
            return false;
        }
        self.case_bits[slot] = bit;
        let case = &mut self.cases[self.len];
        (case.tag, self.len) = (tag, self.len + 1);
        while let [run, later @ ..] = runs {
            self.permutes |= run.from != run.to || run.word > 1;
            let mut index = 0;
            while index < self.group * run.len {
                let (record, byte) = (index / run.len, index % run.len);
                let lane = record * self.from_stride + run.source_of(byte);
                case.data_mask |= 1 << lane;
                self.data_cases[lane] |= bit;
                case.indices[record * self.to_stride + run.to + byte] = lane as u8;
                index += 1;
            }
            runs = later;
        }
        true
    }

    /// Whether `count` records span a whole vector in both the source and the target.
    #[inline(always)]
    const fn spans_vector(&self, count: usize) -> bool {
        count * min(self.from_stride, self.to_stride) >= self.width
    }
}

/// A table planned for `I::Permuted`, as a type, so that the kernels are compiled for it.
pub(crate) trait ConstTaggedTable {
    const TAGGED: &'static TaggedTable;
}

/// Moves all but the last few of `count` records, and returns how many it moved. It may overwrite
/// the remaining target records.
///
/// # Safety
///
/// `from` is readable and `to` is writable for `count` records. Each source tag has a case, whose
/// runs are initialised. The two are disjoint, or else equal with a stride that divides the width.
#[inline(always)]
pub(crate) unsafe fn copy<C: ConstTaggedTable, I: Isa>(
    isa: I,
    from: *const u8,
    to: *mut u8,
    count: usize,
) -> usize {
    let (table, tag_indices, mut done) = (C::TAGGED, load_tag_indices::<C, I>(isa), 0);
    while table.spans_vector(count - done) {
        // SAFETY: the records from index `done` on span a vector at both `from` and `to`.
        unsafe {
            let vector = load_group::<C, I>(isa, tag_indices, from.add(done * table.from_stride));
            vector.store(to.add(done * table.to_stride));
        }
        done += table.group;
    }
    done
}

/// Compares all but the last few of `count` records. Returns how many, or `None` if they differ.
///
/// # Safety
///
/// Both `left` and `right` meet the requirements of [`copy`] for `from`.
#[inline(always)]
pub(crate) unsafe fn compare<C: ConstTaggedTable, I: Isa>(
    isa: I,
    left: *const u8,
    right: *const u8,
    count: usize,
) -> Option<usize> {
    let (table, tag_indices, mut done) = (C::TAGGED, load_tag_indices::<C, I>(isa), 0);
    while table.spans_vector(count - done) {
        let offset = done * table.from_stride;
        // SAFETY: the records from index `done` on span a vector at both `left` and `right`.
        let differences = unsafe {
            let left = load_group::<C, I>(isa, tag_indices, left.add(offset));
            left.simd_ne(load_group::<C, I>(isa, tag_indices, right.add(offset)))
        };
        if differences.any_true() {
            return None;
        }
        done += table.group;
    }
    Some(done)
}

/// Loads the indices that broadcast the tags, hidden from the optimiser: LLVM does not terminate on
/// some constant 64-byte shuffles of a masked load. Outside the loop, this costs nothing.
#[inline(always)]
fn load_tag_indices<C: ConstTaggedTable, I: Isa>(isa: I) -> I::Permuted {
    I::Permuted::from_table(isa.simd(), black_box(&C::TAGGED.tag_indices))
}

/// Returns the target bytes of the group at `from`, followed by zeros.
///
/// # Safety
///
/// `from` is readable for a vector. Each tag of the group has a case, whose runs are initialised.
#[inline(always)]
unsafe fn load_group<C: ConstTaggedTable, I: Isa>(
    isa: I,
    tag_indices: I::Permuted,
    from: *const u8,
) -> I::Permuted {
    let (simd, table) = (isa.simd(), C::TAGGED);
    let mut vector = I::Permuted::splat(simd, 0);
    // SAFETY: `from` is readable for a vector. The first load keeps only tags, which are always
    // initialised, and the others keep only the bytes that are data for each record's tag.
    unsafe {
        let tags = I::Permuted::load_data(simd, from, table.tag_mask).swizzle_dyn(tag_indices);
        if const { !C::TAGGED.permutes } {
            let slots = tags & (I::Permuted::LEN - 1) as u8;
            let cases = I::Permuted::from_table(simd, &table.case_bits).swizzle_dyn(slots);
            let data = (cases & I::Permuted::from_table(simd, &table.data_cases)).simd_ne(0);
            return I::Permuted::load_masked(simd, from, data.to_bitmask());
        }
        unrolled!(C::TAGGED.len, |index| {
            let case = &table.cases[index];
            let data = tags.simd_eq(case.tag).to_bitmask() & case.data_mask;
            let indices = I::Permuted::from_table(simd, &case.indices);
            vector |= I::Permuted::load_masked(simd, from, data).swizzle_dyn_precise(indices);
        });
    }
    vector
}
