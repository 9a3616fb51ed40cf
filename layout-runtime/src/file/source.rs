//! The images of an array's records as one stream of bytes, however the array is stored.

use core::ops::Range;
use std::boxed::Box;
use std::vec;
use std::vec::Vec;

use super::buffering::{STEP, count_records_in, resize};
use super::error::Result;
use super::member::{DataReader, Member};
use super::storage::Storage;
use super::transpose::Transposer;
use crate::ArrayOrder;
use crate::convert::Columns;

/// The most bytes of records that are joined from columns at once.
const MAX_JOIN_LEN: usize = 4 << 20;

/// The fewest bytes per column that amortise a system call.
const MIN_COLUMN_READ_LEN: usize = 32 << 10;

pub(super) enum Source<'a> {
    Sequential(DataReader<'a>),
    Transposed(&'a Member, Box<Transposer>),
    Joined {
        columns: &'a Columns,
        record_size: usize,
        readers: Vec<DataReader<'a>>,
        values: Vec<Vec<u8>>,
    },
}

impl<'a> Source<'a> {
    /// Prepares to read `bytes` of the images in the given order.
    pub(super) fn new(
        storage: &'a Storage,
        bytes: Range<u64>,
        order: ArrayOrder,
        verifies: bool,
    ) -> Result<Self> {
        Ok(match storage {
            Storage::Records(member) if member.header.is_transposed() && order == ArrayOrder::C => {
                if verifies {
                    member.verify()?;
                }
                Self::Transposed(member, Transposer::new(member, bytes)?.into())
            }
            Storage::Records(member) => {
                Self::Sequential(member.open_reader(bytes.start, verifies, 1)?)
            }
            Storage::Columns { header, members } => {
                let (columns, record_size) =
                    (header.record_type().columns(), header.layout().size());
                let first_index = bytes.start.checked_div(record_size as u64).unwrap_or(0);
                let readers = members.iter().zip(columns.iter()).map(|(member, column)| {
                    member.open_reader(first_index * column.size() as u64, verifies, members.len())
                });
                let readers = readers.collect::<Result<_>>()?;
                Self::Joined { columns, record_size, readers, values: vec![vec![]; members.len()] }
            }
        })
    }

    /// Prepares to read `bytes` instead, keeping any block that is buffered.
    pub(super) fn seek(&mut self, bytes: Range<u64>) -> Result<()> {
        match self {
            Self::Sequential(reader) => reader.seek(bytes.start),
            Self::Transposed(member, transposer) => {
                **transposer = Transposer::new(member, bytes)?;
                Ok(())
            }
            Self::Joined { columns, record_size, readers, .. } => {
                let first_index = bytes.start.checked_div(*record_size as u64).unwrap_or(0);
                (readers.iter_mut().zip(columns.iter())).try_for_each(|(reader, column)| {
                    reader.seek(first_index * column.size() as u64)
                })
            }
        }
    }

    /// The number of records of `record_size` bytes that are best read at once.
    pub(super) fn get_step(&self, record_size: usize) -> usize {
        let byte_count = match self {
            Self::Sequential(reader) => reader.get_step(),
            Self::Transposed(..) => STEP,
            Self::Joined { readers, .. } => {
                (readers.len() * MIN_COLUMN_READ_LEN).clamp(STEP, MAX_JOIN_LEN)
            }
        };
        count_records_in(byte_count, record_size)
    }

    /// [`get_step`](Self::get_step) for a caller that verifies after every read.
    pub(super) fn get_verified_step(&self, record_size: usize) -> usize {
        let step = self.get_step(record_size);
        match self {
            Self::Sequential(reader) if record_size > 0 => reader
                .get_distance_to_block_end(step * record_size)
                .map_or(step, |distance| (distance / record_size).max(1)),
            _ => step,
        }
    }

    /// Fills `images` with the next whole records.
    pub(super) fn read(&mut self, images: &mut [u8]) -> Result<()> {
        match self {
            Self::Sequential(reader) => reader.read(images),
            Self::Transposed(_, transposer) => transposer.read(images),
            Self::Joined { .. } if images.is_empty() => Ok(()),
            Self::Joined { columns, record_size, readers, values } => {
                let count = images.len() / *record_size;
                for ((reader, values), column) in
                    readers.iter_mut().zip(&mut *values).zip(columns.iter())
                {
                    resize(values, count * column.size())?;
                    reader.read(values)?;
                }
                Ok(columns.join(values, images)?)
            }
        }
    }

    /// Verifies all that has been read.
    pub(super) fn finish_blocks(&mut self) -> Result<()> {
        match self {
            Self::Sequential(reader) => reader.finish_block(),
            Self::Transposed(..) => Ok(()),
            Self::Joined { readers, .. } => {
                readers.iter_mut().try_for_each(DataReader::finish_block)
            }
        }
    }
}
