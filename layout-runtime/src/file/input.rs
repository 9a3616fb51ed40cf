//! The bytes that a reader has open: a file or a block of memory.

use core::fmt;
use core::panic::AssertUnwindSafe;
use std::boxed::Box;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::sync::Arc;

use super::error::{Result, error};

type SharedBytes = AssertUnwindSafe<Box<dyn AsRef<[u8]> + Send + Sync>>;

/// Bytes that any number of threads read at any offsets.
#[derive(Clone)]
pub(super) enum Input {
    File(Arc<File>),
    Memory(Arc<SharedBytes>),
}

impl Input {
    pub(super) fn from_bytes(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        Self::Memory(Arc::new(AssertUnwindSafe(Box::new(bytes))))
    }

    pub(super) fn get_len(&self) -> io::Result<u64> {
        match self {
            Self::File(file) => Ok(file.metadata()?.len()),
            Self::Memory(bytes) => Ok((*bytes.0).as_ref().len() as u64),
        }
    }

    pub(super) fn cursor(&self, position: u64) -> Cursor {
        Cursor { input: self.clone(), position }
    }
}

impl From<Arc<File>> for Input {
    fn from(file: Arc<File>) -> Self {
        Self::File(file)
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(file) => file.fmt(f),
            Self::Memory(_) => f.write_str("Memory"),
        }
    }
}

/// A private position in an [`Input`].
#[derive(Clone, Debug)]
pub(super) struct Cursor {
    input: Input,
    position: u64,
}

impl Read for Cursor {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let len = match &self.input {
            Input::File(file) => read_at(file, self.position, out)?,
            Input::Memory(bytes) => {
                let start = usize::try_from(self.position).unwrap_or(usize::MAX);
                (*bytes.0).as_ref().get(start..).unwrap_or_default().read(out)?
            }
        };
        self.position += len as u64;
        Ok(len)
    }
}

impl Seek for Cursor {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        self.position = resolve_seek(target, self.position, || self.input.get_len())?;
        Ok(self.position)
    }
}

fn read_at(file: &File, offset: u64, out: &mut [u8]) -> io::Result<usize> {
    cfg_select! {
        unix => std::os::unix::fs::FileExt::read_at(file, out, offset),
        windows => std::os::windows::fs::FileExt::seek_read(file, out, offset),
    }
}

/// The position after a seek from `position`.
pub(super) fn resolve_seek(
    target: SeekFrom,
    position: u64,
    get_len: impl FnOnce() -> io::Result<u64>,
) -> io::Result<u64> {
    let resolved = match target {
        SeekFrom::Start(offset) => Some(offset),
        SeekFrom::Current(distance) => position.checked_add_signed(distance),
        SeekFrom::End(distance) => get_len()?.checked_add_signed(distance),
    };
    resolved.ok_or_else(|| ErrorKind::InvalidInput.into())
}

/// `read_exact`, for bytes that the file's own structure says are present.
pub(super) fn read_expected(reader: &mut impl Read, out: &mut [u8]) -> Result<()> {
    reader.read_exact(out).map_err(|error| match error.kind() {
        ErrorKind::UnexpectedEof => error!(Corrupt, "the data ends early"),
        _ => error.into(),
    })
}
