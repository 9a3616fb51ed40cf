//! Appends parts of one file to another, for `scrub_to`.

use std::vec::Vec;

use super::buffering::{STEP, count_records_in, resize};
use super::error::Result;
use super::member::Member;
use super::output::Output;
use crate::inspect;

pub(super) struct Copier<'a> {
    pub output: &'a mut Output,
    /// The length of the copy so far.
    pub position: u64,
    pub progress: &'a mut dyn FnMut(u64),
}

impl<'a> Copier<'a> {
    pub(super) fn new(output: &'a mut Output, progress: &'a mut dyn FnMut(u64)) -> Self {
        Self { output, position: 0, progress }
    }

    pub(super) fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.output.write_at(self.position, bytes)?;
        self.position += bytes.len() as u64;
        Ok(())
    }

    /// Passes all of `member` to `consume`, with zero padding, and verifies it. The first piece is
    /// the header.
    pub(super) fn scrub_member(
        &mut self,
        member: &Member,
        mut consume: impl FnMut(&mut Self, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut write = |bytes: &[u8]| {
            (self.progress)(bytes.len() as u64);
            consume(self, bytes)
        };
        write(&member.header_bytes)?;
        for_each_stored_chunk(member, |images| {
            inspect::scrub(member.header.layout(), images)?;
            write(images)
        })?;
        let extent = &member.extent;
        extent.for_each_piece(extent.len - member.trailer_len()..extent.len, write)
    }
}

/// Passes the records of `member` to `consume` as they are stored, and verifies the whole member.
pub(super) fn for_each_stored_chunk(
    member: &Member,
    mut consume: impl FnMut(&mut [u8]) -> Result<()>,
) -> Result<()> {
    let (record_size, count) = (member.header.layout().size(), member.header.count());
    let step = count_records_in(STEP, record_size);
    let (mut reader, mut images) = (member.open_reader(0, true, 1)?, Vec::new());
    for first in (0..count).step_by(step) {
        resize(&mut images, step.min(count - first) * record_size)?;
        reader.read(&mut images)?;
        consume(&mut images)?;
    }
    member.verify()
}
