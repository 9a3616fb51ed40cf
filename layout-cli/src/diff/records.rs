//! Compares the records of two arrays, as images of a layout that holds both.

use std::fmt::Display;

use indicatif::ProgressBar;
use layout_runtime::convert::{Conversion, Matching};
use layout_runtime::{ArrayOrder, Layout, inspect};

use super::keys::{Key, KeyIndex};
use super::tolerance::Tolerance;
use crate::arrays::{self, count_unequal, to_row_major_index};
use crate::input::{Array, Input};
use crate::output::{self, Output};
use crate::status::Result;

/// Numbers of records.
#[derive(Default)]
pub(super) struct RecordCounts {
    pub compared: usize,
    pub different: usize,
    /// Equal in every field, and not in their padding.
    pub padding_only: usize,
    /// With a key that the other array lacks.
    pub unmatched: usize,
}

/// Turns the stored records of one array into zero-padded images of the common layout.
struct Normalizer<'a> {
    file: &'a Input,
    array: &'a Array<'a>,
    common: &'a Layout,
    conversion: Option<Conversion>,
}

impl Normalizer<'_> {
    /// Appends the images of the `count` records in `stored`, which `index_of` numbers.
    fn append(
        &self,
        stored: &[u8],
        count: usize,
        index_of: impl Fn(usize) -> usize,
        images: &mut Vec<u8>,
    ) -> Result<()> {
        let (start, size) = (images.len(), self.common.size());
        arrays::reserve(images, start + count * size)?;
        let Some(conversion) = &self.conversion else {
            images.extend_from_slice(stored);
            return Ok(inspect::scrub(self.common, &mut images[start..])?);
        };
        images.resize(start + count * size, 0);
        let images = &mut images[start..];
        conversion.convert(stored, images).map_err(|error| {
            let stride = conversion.stored_size();
            let convert_one = |index| {
                conversion.convert(&stored[index * stride..][..stride], &mut images[..size]).err()
            };
            let error = arrays::renumber_error(error, index_of, convert_one);
            let label = arrays::format_label(self.file, self.array.name());
            format!("{}: array \"{label}\": {error}", arrays::format_path(self.file)).into()
        })
    }
}

pub(super) struct RecordComparison<'a> {
    sides: [Normalizer<'a>; 2],
    common: &'a Layout,
    tolerance: Tolerance,
    label: &'a str,
    /// How many more findings to list.
    unlisted: usize,
    progress: ProgressBar,
    out: &'a mut Output,
    counts: RecordCounts,
}

impl<'a> RecordComparison<'a> {
    pub(super) fn new(
        sides: [(&'a Input, &'a Array<'a>); 2],
        common: &'a Layout,
        (tolerance, limit): (Tolerance, usize),
        label: &'a str,
        out: &'a mut Output,
    ) -> Result<Self> {
        let is_same_layout = sides[0].1.layout() == sides[1].1.layout();
        let create_normalizer = |(file, array): (&'a Input, &'a Array)| -> Result<_> {
            let conversion = (!is_same_layout)
                .then(|| Conversion::new(array.layout(), common, Matching::SubsetWithGuesses));
            Ok(Normalizer { file, array, common, conversion: conversion.transpose()? })
        };
        let progress = output::create_progress_bar(arrays::count_bytes(sides[0].1));
        let sides = [create_normalizer(sides[0])?, create_normalizer(sides[1])?];
        Ok(Self {
            sides,
            common,
            tolerance,
            label,
            unlisted: limit,
            progress,
            out,
            counts: RecordCounts::default(),
        })
    }

    /// Compares the records at equal indices, as many as both arrays have.
    pub(super) fn compare_by_index(mut self) -> Result<RecordCounts> {
        let [a, b] = [0, 1].map(|side| self.sides[side].array);
        let is_same_layout = a.layout() == b.layout();
        let is_same_order = (a.order(), a.shape()) == (b.order(), b.shape());
        let order = if is_same_order { a.order() } else { ArrayOrder::C };
        let mut readers = [a.stored_images(order)?, b.stored_images(order)?];

        let (count, size) = (a.count().min(b.count()), self.common.size());
        let chunk_len = arrays::get_chunk_len(a.layout().size().max(b.layout().size()));
        let mut images = [Vec::new(), Vec::new()];
        for first in (0..count).step_by(chunk_len) {
            let (len, mut stored) = (chunk_len.min(count - first), [&[][..]; 2]);
            for (stored, reader) in stored.iter_mut().zip(&mut readers) {
                *stored = reader.next_records(len)?.ok_or("an array ended early")?.bytes;
            }
            self.progress.inc(stored[0].len() as u64);
            if is_same_layout && stored[0] == stored[1] {
                continue;
            }
            let index_of = |position| to_row_major_index(first + position, a.shape(), order);
            for (side, images) in images.iter_mut().enumerate() {
                images.clear();
                self.sides[side].append(stored[side], len, index_of, images)?;
            }
            let [left, right] = &mut images;
            if is_same_layout {
                self.counts.padding_only +=
                    count_unequal(stored[0], stored[1], size) - count_unequal(left, right, size);
            }
            self.compare_images(left, right, index_of)?;
        }
        Ok(RecordCounts { compared: count, ..self.counts })
    }

    /// Compares the records with equal values at `path`. The second array is held in memory.
    pub(super) fn compare_by_key(mut self, path: &str) -> Result<RecordCounts> {
        let ([a, b], size) = ([0, 1].map(|side| self.sides[side].array), self.common.size());
        let (key, mut records) = (Key::find(self.common, path)?, Vec::new());
        arrays::reserve(&mut records, b.count().saturating_mul(size))?;
        let mut reader = b.stored_images(ArrayOrder::C)?;
        while let Some(chunk) = reader.next_chunk()? {
            self.sides[1].append(
                chunk.bytes,
                chunk.count,
                |index| chunk.first + index,
                &mut records,
            )?;
        }
        let mut index = KeyIndex::new(&key, &records, size)?;

        let (mut reader, mut left, mut right) =
            (a.stored_images(ArrayOrder::C)?, Vec::new(), Vec::new());
        while let Some(chunk) = reader.next_chunk()? {
            let index_of = |index| chunk.first + index;
            left.clear();
            right.clear();
            self.sides[0].append(chunk.bytes, chunk.count, index_of, &mut left)?;
            for image in left.chunks_exact(size) {
                let other = index.take_match(image)?;
                if other.is_none() {
                    self.report_unmatched(&key, image, "first")?;
                }
                // An unmatched record is paired with itself, which keeps the indices aligned.
                right.extend_from_slice(other.unwrap_or(image));
            }
            self.compare_images(&left, &mut right, index_of)?;
            self.progress.inc(chunk.bytes.len() as u64);
        }
        self.counts.compared = a.count() - self.counts.unmatched;
        index
            .list_unmatched()
            .try_for_each(|image| self.report_unmatched(&key, image, "second"))?;
        Ok(self.counts)
    }

    fn compare_images(
        &mut self,
        left: &[u8],
        right: &mut [u8],
        index_of: impl Fn(usize) -> usize,
    ) -> Result<()> {
        self.tolerance.equalize(self.common, left, right);
        let different = count_unequal(left, right, self.common.size());
        self.counts.different += different;
        let listed = if different > 0 { self.unlisted } else { 0 };
        for mut difference in inspect::differences(self.common, left, right)?.take(listed) {
            difference.record = index_of(difference.record);
            self.print_finding(difference)?;
        }
        Ok(())
    }

    fn report_unmatched(&mut self, key: &Key<'_>, image: &[u8], ordinal: &str) -> Result<()> {
        self.counts.unmatched += 1;
        if self.unlisted == 0 {
            return Ok(());
        }
        self.print_finding(format_args!("{}: only in the {ordinal} file", key.format(image)))
    }

    fn print_finding(&mut self, finding: impl Display) -> Result<()> {
        self.unlisted -= 1;
        Ok(self.out.print_finding(&self.progress, format_args!("{}: {finding}", self.label))?)
    }
}
