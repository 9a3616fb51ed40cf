//! Where a stream of bytes lies in a file, and how it is read.

use core::ops::Range;
use std::io::{self, Read, Take};
#[cfg(feature = "checkpoint")]
use std::sync::Arc;
use std::vec;

use super::buffering::STEP;
use super::error::Result;
#[cfg(feature = "checkpoint")]
use super::inflate::{Deflated, InflateStream};
use super::input::{Cursor, Input, read_expected};

/// A whole `.npy` file, or a member of an archive.
#[derive(Clone, Debug)]
pub(super) struct Extent {
    pub input: Input,
    pub start: u64,
    /// The length of the content, once it is inflated.
    pub len: u64,
    #[cfg(feature = "checkpoint")]
    pub deflated: Option<Arc<Deflated>>,
}

impl Extent {
    pub(super) fn plain(input: impl Into<Input>, start: u64, len: u64) -> Self {
        Self {
            input: input.into(),
            start,
            len,
            #[cfg(feature = "checkpoint")]
            deflated: None,
        }
    }

    /// `range` of an uncompressed extent.
    pub(super) fn slice(&self, range: Range<u64>) -> Self {
        Self::plain(self.input.clone(), self.start + range.start, range.end - range.start)
    }

    pub(super) fn is_compressed(&self) -> bool {
        cfg_select! {
            feature = "checkpoint" => self.deflated.is_some(),
            _ => false,
        }
    }

    /// The number of bytes that are best read at a time.
    pub(super) fn get_step(&self) -> usize {
        #[cfg(feature = "checkpoint")]
        if let Some(deflated) = &self.deflated {
            return deflated.get_step();
        }
        STEP
    }

    /// The content from `offset` on.
    pub(super) fn stream(&self, offset: u64) -> Result<Stream> {
        #[cfg(feature = "checkpoint")]
        if let Some(deflated) = &self.deflated {
            return match deflated.needs_copy() {
                true => self.inflated()?.stream(offset),
                false => InflateStream::open(deflated, offset).map(Stream::Inflating),
            };
        }
        Ok(Stream::Plain(self.cursor(offset).take(self.len.saturating_sub(offset))))
    }

    /// Passes `range` of the content to `consume`, a piece at a time.
    pub(super) fn for_each_piece(
        &self,
        range: Range<u64>,
        mut consume: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        if range.is_empty() {
            return Ok(());
        }
        let piece_len = |start: u64| (range.end - start).min(STEP as u64) as usize;
        let mut stream = self.stream(range.start)?;
        let mut buffer = vec![0; piece_len(range.start)];
        range.clone().step_by(STEP).try_for_each(|start| {
            let piece = &mut buffer[..piece_len(start)];
            read_expected(&mut stream, piece)?;
            consume(piece)
        })
    }

    /// The same content with random access: in place, or in a temporary file.
    pub(super) fn inflated(&self) -> Result<Self> {
        #[cfg(feature = "checkpoint")]
        if let Some(deflated) = &self.deflated {
            return Ok(Self::plain(deflated.get_or_create_copy()?, 0, self.len));
        }
        Ok(self.clone())
    }

    /// The bytes as they are in the file, from `offset` on.
    pub(super) fn cursor(&self, offset: u64) -> Cursor {
        self.input.cursor(self.start.saturating_add(offset))
    }
}

/// The content of an [`Extent`].
pub(super) enum Stream {
    Plain(Take<Cursor>),
    #[cfg(feature = "checkpoint")]
    Inflating(InflateStream),
}

impl Read for Stream {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Plain(stream) => stream.read(out),
            #[cfg(feature = "checkpoint")]
            Self::Inflating(stream) => stream.read(out),
        }
    }
}
