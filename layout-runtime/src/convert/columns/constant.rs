//! The columns of a Rust type, planned at compile time.
//!
//! ```text
//! struct { id: u32, hits: [{ cell: u8, time: f32 }; 2] }
//!
//! column 0 (4 bytes)   record  0.. 4 <-> 0..4
//! column 1 (2 bytes)   record  4.. 5 <-> 0..1,   record 12..13 <-> 1..2
//! column 2 (8 bytes)   record  8..12 <-> 0..4,   record 16..20 <-> 4..8
//! ```

#![allow(unsafe_code)]

use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::ops::Range;
use core::{ptr, slice};

use super::structure::Structure;
use crate::kernel::blocking::BlockSize;
use crate::kernel::strided::BlockCopy;
use crate::kernel::tuning::MAX_INLINE_COLUMN_RUNS;
use crate::kernel::unroll::unrolled;
use crate::{Datatype, Layout};

/// The capacities of a plan. A larger type is planned at run time.
pub(super) const MAX_COLUMNS: usize = 48;
const MAX_RUNS: usize = 96;

/// INVARIANT: each run lies in a leaf of the record, and the runs of a column partition its size.
/// The runs and the gaps partition the record.
pub(super) struct ConstantPlan {
    record_size: usize,
    sizes: [usize; MAX_COLUMNS],
    column_count: usize,
    runs: [Run; MAX_RUNS],
    run_count: usize,
    /// The bytes of the record before its first run.
    leading_gap: usize,
    has_padded_leaf: bool,
}

/// `len` bytes at `record_offset` in each record, and at `column_offset` in its entry of `column`.
#[derive(Clone, Copy)]
struct Run {
    column: usize,
    record_offset: usize,
    column_offset: usize,
    len: usize,
    /// The bytes of the record from the end of this run to the next run, or to its end.
    gap: usize,
}

/// Holds the plan of `T`.
pub(super) struct PlanOf<T>(PhantomData<T>);

impl<T: Datatype> PlanOf<T> {
    /// `None` if `T` exceeds the capacities.
    pub(super) const PLAN: &'static Option<ConstantPlan> = &ConstantPlan::new(T::LAYOUT);

    /// The number of runs if the inline methods apply, and otherwise 0.
    pub(super) const INLINE_RUN_COUNT: usize = match Self::PLAN {
        Some(plan) if plan.run_count <= MAX_INLINE_COLUMN_RUNS => plan.run_count,
        _ => 0,
    };

    /// Whether a run may contain padding, so that values must be imaged before they are read.
    pub(super) const HAS_PADDED_LEAF: bool =
        matches!(Self::PLAN, Some(ConstantPlan { has_padded_leaf: true, .. }));

    /// Initialises the entries at `indices` of every column from consecutive records, with a constant
    /// move per run.
    ///
    /// # Safety
    ///
    /// `INLINE_RUN_COUNT` is not 0. The rest is as for [`ConstantPlan::split`].
    #[inline(always)]
    pub(super) unsafe fn split_inline(
        records: *const u8,
        columns: [*mut u8; MAX_COLUMNS],
        indices: Range<usize>,
    ) {
        let Some(plan) = Self::PLAN else { return };
        for (record, index) in indices.enumerate() {
            unrolled!(Self::INLINE_RUN_COUNT, |run_index| {
                let Run { column, record_offset, column_offset, len, .. } = plan.runs[run_index];
                // SAFETY: by the invariant, the `len` bytes are within a leaf of this record, and within
                // entry `index`. The caller guarantees that one is initialised and the other writable.
                unsafe {
                    let entry = columns[column].add(index * plan.sizes[column]);
                    let leaf = records.add(record * size_of::<T>() + record_offset);
                    entry.add(column_offset).copy_from_nonoverlapping(leaf, len);
                }
            });
        }
    }

    /// Initialises `images` from the entries of every column that start at index `first`, with
    /// zeros between the leaves, and returns their bytes.
    ///
    /// # Safety
    ///
    /// `INLINE_RUN_COUNT` is not 0. Each column has `first + images.len()` entries.
    #[inline(always)]
    pub(super) unsafe fn join_inline<'a>(
        columns: &[&[u8]; MAX_COLUMNS],
        first: usize,
        images: &'a mut [MaybeUninit<T>],
    ) -> &'a [u8] {
        let Some(plan) = Self::PLAN else { unreachable!("an inline type has a plan") };
        for (index, image) in (first..).zip(&mut *images) {
            let locate = |Run { column, column_offset, .. }: Run| {
                columns[column].as_ptr().wrapping_add(index * plan.sizes[column] + column_offset)
            };
            // SAFETY: by the invariant each run is within entry `index`, which the caller guarantees.
            unsafe { Self::write_image(image, locate) };
        }
        // SAFETY: `write_image` has initialised every byte of `images`.
        unsafe { slice::from_raw_parts(images.as_ptr().cast(), size_of_val(images)) }
    }

    /// Initialises `image` with the data bytes at `value`, and with zero padding.
    ///
    /// # Safety
    ///
    /// `INLINE_RUN_COUNT` is not 0, and `HAS_PADDED_LEAF` is false. `value` points to a record with the
    /// layout of `T`, whose data bytes are initialised.
    #[inline(always)]
    pub(super) unsafe fn copy_inline(value: *const u8, image: &mut MaybeUninit<T>) {
        // SAFETY: by the invariant each run lies in a leaf of `value`, and no leaf has padding.
        unsafe { Self::write_image(image, |run| value.wrapping_add(run.record_offset)) }
    }

    /// # Safety
    ///
    /// `INLINE_RUN_COUNT` is not 0. `locate` returns a pointer to `len` initialised bytes of its run.
    #[inline(always)]
    unsafe fn write_image(image: &mut MaybeUninit<T>, locate: impl Fn(Run) -> *const u8) {
        let (Some(plan), image) = (Self::PLAN, image.as_mut_ptr().cast::<u8>()) else { return };
        // SAFETY: by the invariant the runs and the gaps partition `image`, which is borrowed
        // exclusively. The caller guarantees `len` bytes at `source`, and `word` holds its copy.
        unsafe {
            image.write_bytes(0, plan.leading_gap);
            unrolled!(Self::INLINE_RUN_COUNT, |run_index| {
                let run @ Run { record_offset, len, gap, .. } = plan.runs[run_index];
                let (source, target) = (locate(run), image.add(record_offset));
                let mut word = [0_u8; 8];
                // A short run is extended with its gap in a register, which saves a store.
                if gap > 0 && len + gap <= word.len() {
                    word.as_mut_ptr().copy_from_nonoverlapping(source, len);
                    target.copy_from_nonoverlapping(word.as_ptr(), len + gap);
                } else {
                    target.copy_from_nonoverlapping(source, len);
                    target.add(len).write_bytes(0, gap);
                }
            });
        }
    }
}

impl ConstantPlan {
    const fn new(record: &Layout) -> Option<Self> {
        let mut plan = Self {
            record_size: record.size(),
            sizes: [0; _],
            column_count: 0,
            runs: [Run { column: 0, record_offset: 0, column_offset: 0, len: 0, gap: 0 }; _],
            run_count: 0,
            leading_gap: 0,
            has_padded_leaf: false,
        };
        if !plan.add_value(record, Some(0)) {
            return None;
        }
        plan.leading_gap = plan.measure_gap(0);
        let mut index = 0;
        while index < plan.run_count {
            let Run { record_offset, len, .. } = plan.runs[index];
            plan.runs[index].gap = if len == 0 { 0 } else { plan.measure_gap(record_offset + len) };
            index += 1;
        }
        Some(plan)
    }

    /// The distance from `offset` to the next run that is not empty, or to the end of the record.
    const fn measure_gap(&self, offset: usize) -> usize {
        let (mut end, mut index) = (self.record_size, 0);
        while index < self.run_count {
            let Run { record_offset, len, .. } = self.runs[index];
            if len > 0 && offset <= record_offset && record_offset < end {
                end = record_offset;
            }
            index += 1;
        }
        end - offset
    }

    /// Adds the leaves of the value at `offset`. Without an offset it is in an empty array, and its
    /// columns are only counted. Returns `false` if a capacity is exceeded.
    const fn add_value(&mut self, layout: &Layout, offset: Option<usize>) -> bool {
        let offset = if layout.size() == 0 { None } else { offset };
        match (Structure::of(layout), offset) {
            (Structure::Struct(mut fields), _) => {
                while let [field, rest @ ..] = fields {
                    let field_offset = match offset {
                        Some(offset) => Some(offset + field.offset()),
                        None => None,
                    };
                    if !self.add_value(field.layout(), field_offset) {
                        return false;
                    }
                    fields = rest;
                }
                true
            }
            (Structure::Array(array), None) => self.add_value(array.element(), None),
            (Structure::Array(array), Some(offset)) => {
                let (element, first_column, mut index) = (array.element(), self.column_count, 0);
                if let Some(leaf) = find_dense_leaf(element) {
                    return self.add_leaf(leaf, offset, array.count() * element.size());
                }
                // Every element adds to the same columns.
                while index < array.count() {
                    self.column_count = first_column;
                    let element_offset = offset + index * element.size();
                    if index >= MAX_RUNS || !self.add_value(element, Some(element_offset)) {
                        return false;
                    }
                    index += 1;
                }
                true
            }
            (Structure::Leaf(leaf), Some(offset)) => self.add_leaf(leaf, offset, leaf.size()),
            (Structure::Leaf(leaf), None) => self.add_leaf(leaf, 0, 0),
        }
    }

    /// Appends `len` bytes of adjacent `leaf` values to the next column.
    const fn add_leaf(&mut self, leaf: &Layout, record_offset: usize, len: usize) -> bool {
        let column = self.column_count;
        if column == MAX_COLUMNS || self.run_count == MAX_RUNS {
            return false;
        }
        let column_offset = self.sizes[column];
        self.runs[self.run_count] = Run { column, record_offset, column_offset, len, gap: 0 };
        self.run_count += 1;
        self.sizes[column] += len;
        self.column_count += 1;
        self.has_padded_leaf |= leaf.has_padding();
        true
    }

    /// The bytes that each column holds for one record.
    #[inline]
    pub(super) fn sizes(&self) -> &[usize] {
        &self.sizes[..self.column_count]
    }

    #[inline]
    fn runs(&self) -> impl Iterator<Item = &Run> {
        self.runs[..self.run_count].iter().filter(|run| run.len > 0)
    }

    /// Initialises the entries at `indices` of every column, from consecutive records.
    ///
    /// # Safety
    ///
    /// `records` is readable for `indices.len()` records, whose leaves are initialised. For each
    /// column, `columns` has a pointer that is writable for `indices.end` entries.
    pub(super) unsafe fn split(
        &self,
        records: *const u8,
        columns: &[*mut u8],
        indices: Range<usize>,
        block_size: BlockSize,
    ) {
        for run in self.runs() {
            let size = self.sizes[run.column];
            let entries = columns[run.column].wrapping_add(indices.start * size);
            if run.column_offset == 0 {
                block_size
                    .prefetch_column(ptr::slice_from_raw_parts(entries, indices.len() * size));
            }
            let (from, to) =
                (records.wrapping_add(run.record_offset), entries.wrapping_add(run.column_offset));
            let (copy, from_stride) = (BlockCopy::new(run.len, 1), self.record_size as isize);
            // SAFETY: by the invariant, `run.len` bytes at `from` are within a leaf and those at `to`
            // within an entry. The caller guarantees `indices.len()` records and entries.
            unsafe { copy.strided(from, from_stride, to, size as isize, indices.len()) };
        }
    }

    /// Copies the entries at `indices` of every column to `images`, and leaves their gaps unchanged.
    ///
    /// # Panics
    ///
    /// If a slice is too short.
    pub(super) fn join(
        &self,
        columns: &[&[u8]],
        indices: Range<usize>,
        images: &mut [u8],
        block_size: BlockSize,
    ) {
        for run in self.runs() {
            let size = self.sizes[run.column];
            let entries = &columns[run.column][indices.start * size..indices.end * size];
            if run.column_offset == 0 {
                block_size.prefetch_column(entries);
            }
            let (from, to) = (&entries[run.column_offset..], &mut images[run.record_offset..]);
            BlockCopy::new(run.len, 1).apply(from, size, to, self.record_size, indices.len());
        }
    }
}

/// The leaf that `layout` consists of, if it is that leaf or arrays of it without gaps.
const fn find_dense_leaf(mut layout: &Layout) -> Option<&Layout> {
    while layout.erased().size() == layout.size() {
        match Structure::of(layout) {
            Structure::Leaf(leaf) => return Some(leaf),
            Structure::Array(array) => layout = array.element(),
            Structure::Struct(_) => break,
        }
    }
    None
}
