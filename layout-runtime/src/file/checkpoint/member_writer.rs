//! Writes one `.npy` member: staging, checksums and compression.

use super::deflate::Deflater;
use crate::file::checksums::{ChecksumBuilder, Checksums};
use crate::file::error::Result;
use crate::file::output::Output;
use crate::file::staging::{Sink, Staging};

#[derive(Debug)]
pub(super) struct MemberWriter {
    /// The offset of the member's content in the output.
    start: u64,
    pub staging: Staging,
    checksums: ChecksumBuilder,
    deflater: Option<Deflater>,
}

impl MemberWriter {
    /// `header` has the length of the one that will be given to [`finish`](Self::finish).
    pub(super) fn new_plain(start: u64, header: &[u8], granule: usize) -> Self {
        let staging = Staging::new(start + header.len() as u64, granule);
        Self { start, staging, checksums: ChecksumBuilder::default(), deflater: None }
    }

    pub(super) fn new_deflated(start: u64, header: &[u8]) -> Self {
        let staging = Staging::new(0, Deflater::get_batch_len());
        let deflater = Some(Deflater::new(start, header));
        Self { start, staging, checksums: ChecksumBuilder::default(), deflater }
    }

    /// Calls `action` with the staging buffer and the sink that it drains to.
    pub(super) fn with_sink(
        &mut self,
        output: &mut Output,
        action: impl FnOnce(&mut Staging, &mut Sink<'_>) -> Result<()>,
    ) -> Result<()> {
        action(&mut self.staging, &mut |offset, bytes| {
            self.checksums.update(bytes);
            match &mut self.deflater {
                Some(deflater) => deflater.write(bytes, output),
                None => output.write_at(offset, bytes),
            }
        })
    }

    /// Writes the rest of the `data_len` bytes of data, and the header.
    pub(super) fn finish(
        mut self,
        header: &[u8],
        data_len: u64,
        output: &mut Output,
    ) -> Result<Checksums> {
        self.with_sink(output, Staging::flush)?;
        let mut checksums = self.checksums.finish(header);
        match self.deflater {
            Some(deflater) => checksums.deflate = Some(deflater.finish(header, data_len, output)?),
            None => output.write_at(self.start, header)?,
        }
        Ok(checksums)
    }
}
