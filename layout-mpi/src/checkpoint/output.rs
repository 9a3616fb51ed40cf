//! One rank's writes to a new checkpoint, made at once or later on another thread.

use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::{fmt, fs, io};

use layout_runtime::file::{Durability, SnapshotMemory, SnapshotSpan, close_file, sync_file};

use crate::error::Result;

/// Takes each further number of bytes that this rank has written.
pub(super) type ProgressCallback = Arc<dyn Fn(u64) + Send + Sync>;

pub(super) struct Output {
    file: fs::File,
    /// If writes are deferred, the memory of their copies.
    memory: Option<SnapshotMemory>,
    /// The offset and the bytes of each deferred write.
    deferred: Vec<(u64, SnapshotSpan)>,
    pub progress: Option<ProgressCallback>,
}

impl Output {
    pub(super) fn new(file: fs::File, memory: Option<SnapshotMemory>) -> Self {
        Self { file, memory, deferred: Vec::new(), progress: None }
    }

    pub(super) fn write_at(&mut self, mut offset: u64, mut bytes: &[u8]) -> Result<()> {
        let Some(memory) = &mut self.memory else { return Ok(self.write_now(offset, bytes)?) };
        while !bytes.is_empty() {
            let (span, copy) = memory.allocate(1, bytes.len())?;
            let piece;
            (piece, bytes) = bytes.split_at(copy.len());
            copy.copy_from_slice(piece);
            self.deferred.push((offset, span));
            offset += piece.len() as u64;
        }
        Ok(())
    }

    fn write_now(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all_at(bytes, offset)?;
        self.progress.iter().for_each(|report| report(bytes.len() as u64));
        Ok(())
    }

    /// Makes the deferred writes, flushes if `durability` requires it, and closes the file. Returns
    /// the memory of the copies, for reuse.
    pub(super) fn finish(mut self, durability: Durability) -> io::Result<SnapshotMemory> {
        let mut memory = self.memory.take().unwrap_or_default();
        for (offset, span) in &self.deferred {
            self.write_now(*offset, memory.get(span))?;
        }
        if durability == Durability::Synced {
            sync_file(&self.file)?;
        }
        memory.reset();
        close_file(self.file).map(|()| memory)
    }
}

impl fmt::Debug for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Output").field("file", &self.file).finish_non_exhaustive()
    }
}
