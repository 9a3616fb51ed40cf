//! The destination of a save: a new file or a block of memory, written at any offsets.

use core::ops::Range;
use std::path::Path;
use std::vec::Vec;

use super::buffering::STEP;
use super::error::{Error, Result};
use super::replace::{Durability, Replacement};

/// The bytes at the start of a file that are buffered, so that a small file takes one write.
const HEAD_CAPACITY: u64 = 64 << 10;

#[derive(Debug)]
pub(super) struct Output {
    /// `None` for an output in memory.
    file: Option<Replacement>,
    /// The bytes before `head_capacity`, which have not been written to `file`.
    head: Vec<u8>,
    head_capacity: u64,
}

impl Output {
    pub(super) fn create(path: &Path) -> Result<Self> {
        Replacement::create(path).map(Self::new)
    }

    pub(super) fn new(file: Replacement) -> Self {
        Self { file: Some(file), head: Vec::new(), head_capacity: HEAD_CAPACITY }
    }

    pub(super) fn in_memory() -> Self {
        Self { file: None, head: Vec::new(), head_capacity: u64::MAX }
    }

    /// Allocates `range` at once, unless it is short. That makes writing to ext4 1.5 times as fast.
    pub(super) fn preallocate(&mut self, range: Range<u64>) -> Result<()> {
        match &self.file {
            Some(file) if range.end - range.start >= STEP as u64 => file.preallocate(range),
            Some(_) => Ok(()),
            None => self.reserve_head(range.end.saturating_add(HEAD_CAPACITY)),
        }
    }

    pub(super) fn write_at(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        let head_len = self.head_capacity.saturating_sub(offset).min(bytes.len() as u64);
        let (buffered, direct) = bytes.split_at(head_len as usize);
        if !buffered.is_empty() {
            self.reserve_head(offset + head_len)?;
            overwrite_bytes(&mut self.head, offset as usize, buffered);
        }
        self.file.as_ref().map_or(Ok(()), |file| file.write_at(offset + head_len, direct))
    }

    fn reserve_head(&mut self, len: u64) -> Result<()> {
        let additional = usize::try_from(len).unwrap_or(usize::MAX).saturating_sub(self.head.len());
        let reserved = self.head.try_reserve(additional);
        reserved.map_err(|_| Error::out_of_memory(format_args!("cannot allocate {len} bytes")))
    }

    /// Writes the buffered start of a file, and stops buffering.
    pub(super) fn flush_head(&mut self) -> Result<()> {
        let Some(file) = &self.file else { return Ok(()) };
        self.head_capacity = 0;
        file.write_at(0, &core::mem::take(&mut self.head))
    }

    /// Replaces the file at the path. Returns the bytes of an output in memory, else nothing.
    pub(super) fn commit(mut self, durability: Durability) -> Result<Vec<u8>> {
        self.flush_head()?;
        self.file.map_or(Ok(()), |file| file.commit(durability))?;
        Ok(self.head)
    }
}

#[cfg(feature = "checkpoint")]
impl Output {
    pub(super) fn replacement(&self) -> Option<&Replacement> {
        self.file.as_ref()
    }

    /// Scratch space in the same directory, or in memory. It is never committed.
    pub(super) fn create_spool(&self) -> Result<Self> {
        self.file.as_ref().map_or_else(|| Ok(Self::in_memory()), |file| Self::create(file.path()))
    }

    /// What has been written so far.
    pub(super) fn take_content(&mut self) -> Result<super::input::Input> {
        self.flush_head()?;
        Ok(match &self.file {
            Some(file) => std::sync::Arc::new(file.file().try_clone()?).into(),
            None => super::input::Input::from_bytes(core::mem::take(&mut self.head)),
        })
    }
}

/// Copies `bytes` to `offset`, extending `target` with zeros if it ends before that.
pub(super) fn overwrite_bytes(target: &mut Vec<u8>, offset: usize, bytes: &[u8]) {
    target.resize(target.len().max(offset), 0);
    let (replacing, appended) = bytes.split_at(bytes.len().min(target.len() - offset));
    target[offset..][..replacing.len()].copy_from_slice(replacing);
    target.extend_from_slice(appended);
}
