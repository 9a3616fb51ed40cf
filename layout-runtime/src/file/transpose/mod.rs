//! Reads a column-major array in row-major order, in bounded memory.
//!
//! The next records are gathered from all over the file. Where rows are so long that few fit in
//! memory, that approaches one system call per record. A band of many rows is then transposed into
//! a temporary file, one tile at a time.

mod reader;
mod tile;

use core::mem;
use core::ops::Range;
use std::fs::File;
use std::sync::Arc;
use std::vec::Vec;

use super::buffering::{create_temporary_file, in_temporary_directory, resize};
use super::error::Result;
use super::input::{Input, read_expected};
use super::member::Member;
use super::replace::write_all_at;
use reader::TileReader;
use tile::{Grid, ReadPlan, SYSCALL_COST, Tile};

/// The most bytes that are transposed in memory, ahead of the caller.
const WINDOW_BYTES: usize = 8 << 20;

/// The [`ReadPlan::cost`] of passing one byte through the temporary file.
const TEMPORARY_FILE_COST: usize = 8;

pub(super) struct Transposer {
    grid: Grid,
    reader: TileReader,
    /// The row-major indices of the records that are requested and not yet transposed.
    pending: Range<usize>,
    /// Many callers read only the first few records, which never amortise a temporary file.
    has_started: bool,
    window: Vec<u8>,
    /// In records.
    window_capacity: usize,
    /// The temporary file, once it is needed.
    band: Option<Arc<File>>,
    /// The bytes that are transposed but not yet returned, and where they are stored.
    unread: (Storage, Range<usize>),
}

enum Storage {
    Window,
    Band(Input),
}

impl Transposer {
    /// Prepares to read `range` of the row-major bytes of a transposed member.
    pub(super) fn new(member: &Member, range: Range<u64>) -> Result<Self> {
        let (extent, data_offset) = (member.extent.inflated()?, member.data_offset());
        let record_size = member.header.layout().size();
        Ok(Self {
            grid: Grid { shape: member.header.shape().into(), record_size },
            reader: TileReader::new(extent, data_offset, record_size),
            pending: range.start as usize / record_size..range.end as usize / record_size,
            has_started: false,
            window: Vec::new(),
            window_capacity: (WINDOW_BYTES / record_size).max(1),
            band: None,
            unread: (Storage::Window, 0..0),
        })
    }

    /// Fills `out` with the next whole records.
    pub(super) fn read(&mut self, mut out: &mut [u8]) -> Result<()> {
        while !out.is_empty() {
            let len = if self.unread.1.is_empty() {
                self.transpose_next(out)?
            } else {
                self.copy_unread(out)?
            };
            out = &mut out[len..];
        }
        Ok(())
    }

    /// Fills the start of `out` with unread bytes, and returns their number.
    fn copy_unread(&mut self, out: &mut [u8]) -> Result<usize> {
        let (storage, unread) = &mut self.unread;
        let (start, len) = (unread.start, unread.len().min(out.len()));
        match storage {
            Storage::Window => out[..len].copy_from_slice(&self.window[start..][..len]),
            Storage::Band(band) => read_expected(&mut band.cursor(start as u64), &mut out[..len])?,
        }
        unread.start += len;
        Ok(len)
    }

    /// Transposes more records. Returns the number of bytes that were written directly to `out`.
    fn transpose_next(&mut self, out: &mut [u8]) -> Result<usize> {
        let capacity = self.window_capacity.max(out.len() / self.grid.record_size);
        let tile = self.grid.tile_from(self.pending.start, capacity.min(self.pending.len()));
        let (plan, len) = (self.grid.plan_read(&tile), tile.count() * self.grid.record_size);
        if mem::replace(&mut self.has_started, true) && self.fill_band_if_cheaper(&tile, &plan)? {
            return Ok(0);
        }
        self.pending.start += tile.count();
        if len <= out.len() {
            return self.reader.read_tile(&plan, out).map(|()| len);
        }
        resize(&mut self.window, len)?;
        self.reader.read_tile(&plan, &mut self.window)?;
        self.unread = (Storage::Window, 0..len);
        Ok(0)
    }

    /// Transposes the next rows into the temporary file, unless it costs less to continue with tiles
    /// such as `next`.
    fn fill_band_if_cheaper(&mut self, next: &Tile, plan: &ReadPlan) -> Result<bool> {
        let (grid, size, row_len) = (&self.grid, self.grid.record_size, self.grid.slab_len(0));
        let lengths = grid.balanced_lengths(SYSCALL_COST.div_ceil(size), self.window_capacity);
        let first_row = self.pending.start / row_len;
        let rows = first_row..(first_row + lengths[0]).min(self.pending.end.div_ceil(row_len));
        let (first, end) = (rows.start * row_len, rows.end * row_len);
        let requested = self.pending.start..self.pending.end.min(end);
        let direct_cost = plan.cost().saturating_mul(requested.len().div_ceil(next.count()));
        // The short remainder of a row is not representative of the tiles after it.
        let is_typical = 2 * next.count() >= self.window_capacity.min(requested.len());
        if !is_typical || direct_cost / TEMPORARY_FILE_COST <= (end - first) * size {
            return Ok(false);
        }

        let band = match &self.band {
            Some(band) => band,
            None => self.band.insert(Arc::new(create_temporary_file()?)),
        };
        grid.tile_from(first, end - first).try_for_each_part(&lengths, |tile| {
            resize(&mut self.window, tile.count() * size)?;
            self.reader.read_tile(&grid.plan_read(tile), &mut self.window)?;
            tile.try_for_each_part(&grid.run_lengths(tile), |run| {
                let index_in_tile = tile.0.iter().zip(&run.0);
                let index_in_tile = index_in_tile
                    .fold(0, |index, (all, run)| index * all.len() + run.start - all.start);
                let offset = ((grid.first_index(run) - first) * size) as u64;
                write_all_at(
                    band,
                    offset,
                    &self.window[index_in_tile * size..][..run.count() * size],
                )
            })
            .map_err(in_temporary_directory)
        })?;
        let bytes = (requested.start - first) * size..(requested.end - first) * size;
        (self.unread, self.pending.start) =
            ((Storage::Band(Arc::clone(band).into()), bytes), requested.end);
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use std::format;
    use std::io::Write;

    use super::*;
    use crate::file::extent::Extent;

    /// A column-major array whose every record is its own row-major index.
    fn create_numbered_array(shape: &[usize]) -> Member {
        let text = format!("{{'descr': '<u4', 'fortran_order': True, 'shape': {shape:?}}}");
        let text = text.replace('[', "(").replace(']', ")");
        let mut bytes =
            [b"\x93NUMPY\x01\x00", &[text.len() as u8, 0][..], text.as_bytes()].concat();
        for mut position in 0..shape.iter().product::<usize>() {
            let index = shape.iter().fold(0, |index, len| {
                let coordinate = position % len;
                position /= len;
                index * len + coordinate
            });
            bytes.extend((index as u32).to_le_bytes());
        }
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(&bytes).unwrap();
        Member::open(Extent::plain(Arc::new(file), 0, bytes.len() as u64), |_| None).unwrap()
    }

    #[test]
    fn rows_longer_than_the_window_go_through_the_temporary_file() {
        for shape in [&[1100, 90][..], &[40, 2500], &[3, 700, 50], &[30, 1, 7, 11, 45]] {
            let (member, count) = (create_numbered_array(shape), shape.iter().product::<usize>());
            for (range, window, step) in [(0..count, 64, 50), (777..count - 999, 1500, 1700)] {
                let bytes = 4 * range.start as u64..4 * range.end as u64;
                let mut transposer = Transposer::new(&member, bytes).unwrap();
                transposer.window_capacity = window;
                let mut read = std::vec![0; 4 * range.len()];
                read.chunks_mut(4 * step).for_each(|out| transposer.read(out).unwrap());
                let expected = range.flat_map(|index| (index as u32).to_le_bytes());
                assert!(read.into_iter().eq(expected), "{shape:?}, {window}");
                assert!(transposer.band.is_some() || window > 64, "{shape:?}");
            }
        }
    }
}
