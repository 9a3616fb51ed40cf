//! Reads a deflated member from any offset, in time linear in what is read.
//!
//! A member that a checkpoint compressed has an index of independent blocks, which are inflated in
//! parallel. Any other member can only be inflated from its start. For those, an interrupted
//! decoder is kept for the next read to resume, and once reads have skipped twice the member's
//! length, it is inflated into a temporary file.

use core::fmt;
use std::boxed::Box;
use std::io::{self, BufReader, ErrorKind, Read, Take, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::vec;
use std::vec::Vec;

use flate2::bufread::DeflateDecoder;

use super::buffering::{PROGRESS_STEP, STEP, create_temporary_file, in_temporary_directory};
use super::checksums::DeflateIndex;
use super::error::{Result, error};
use super::input::{Cursor, Input, read_expected};
use crate::kernel::parallel::{count_threads, for_each_task};

/// A decoder is kept only if resuming it saves inflating this many bytes.
const MIN_RESUME_DISTANCE: u64 = 64 << 10;

/// The bytes of compressed input that a decoder buffers.
const INPUT_BUFFER_LEN: usize = 32 << 10;

/// A raw deflate stream in a file.
pub(super) struct Deflated {
    input: Input,
    start: u64,
    stored_len: u64,
    inflated_len: u64,
    /// The index, and the inflated length of each block.
    blocks: Option<(DeflateIndex, u64)>,
    cache: Mutex<Cache>,
}

#[derive(Default)]
struct Cache {
    suspended: Option<Box<Decoder>>,
    /// The bytes that were inflated only to reach an offset.
    skipped_len: u64,
    copy: Option<Input>,
}

impl Deflated {
    pub(super) fn new(
        input: Input,
        start: u64,
        stored_len: u64,
        inflated_len: u64,
        blocks: Option<(DeflateIndex, u64)>,
    ) -> Self {
        Self { input, start, stored_len, inflated_len, blocks, cache: Mutex::default() }
    }

    /// The number of bytes that are best read at a time: a block for each thread.
    pub(super) fn get_step(&self) -> usize {
        match (&self.blocks, count_threads()) {
            (Some(_), 2..) => PROGRESS_STEP / 2,
            _ => STEP,
        }
    }

    /// Whether reads should go to [`get_or_create_copy`](Self::get_or_create_copy).
    pub(super) fn needs_copy(&self) -> bool {
        let cache = self.lock_cache();
        let is_thrashing = self.blocks.is_none() && cache.skipped_len / 2 > self.inflated_len;
        cache.copy.is_some() || (is_thrashing && self.inflated_len > STEP as u64)
    }

    /// The inflated content, in a temporary file.
    pub(super) fn get_or_create_copy(&self) -> Result<Input> {
        let mut cache = self.lock_cache();
        if let Some(copy) = &cache.copy {
            return Ok(copy.clone());
        }
        let (mut file, mut decoder) = (create_temporary_file()?, self.create_decoder(0));
        let mut buffer = vec![0; STEP];
        while let remaining_len @ 1.. = self.inflated_len - decoder.position {
            let piece = &mut buffer[..remaining_len.min(STEP as u64) as usize];
            read_expected(&mut decoder, piece)?;
            file.write_all(piece).map_err(in_temporary_directory)?;
        }
        Ok(cache.copy.insert(Arc::new(file).into()).clone())
    }

    fn lock_cache(&self) -> MutexGuard<'_, Cache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The last point at or before `offset` where decoding can start, as an inflated and a stored
    /// offset.
    fn find_entry_point(&self, offset: u64) -> (u64, u64) {
        let Some((index, block_len)) = &self.blocks else { return (0, 0) };
        let Some(data_offset) = offset.checked_sub(index.header_len) else { return (0, 0) };
        let block = (data_offset / block_len).min(index.offsets.len() as u64 - 2);
        (index.header_len + block * block_len, index.offsets[block as usize])
    }

    /// A decoder at the last entry point at or before `offset`.
    fn create_decoder(&self, offset: u64) -> Box<Decoder> {
        let (position, stored_offset) = self.find_entry_point(offset);
        let stored = self.input.cursor(self.start + stored_offset);
        let stored = stored.take(self.stored_len - stored_offset);
        let stream = DeflateDecoder::new(BufReader::with_capacity(INPUT_BUFFER_LEN, stored));
        Box::new(Decoder { stream, position })
    }
}

impl fmt::Debug for Deflated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Deflated").field("stored_len", &self.stored_len).finish_non_exhaustive()
    }
}

struct Decoder {
    stream: DeflateDecoder<BufReader<Take<Cursor>>>,
    /// The inflated offset of the next byte.
    position: u64,
}

impl Read for Decoder {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let len = self.stream.read(out).map_err(|error| match error.kind() {
            ErrorKind::Interrupted => error,
            _ if error.raw_os_error().is_some() => error,
            _ => error!(Corrupt, "compressed data cannot be inflated: {error}").into(),
        })?;
        self.position += len as u64;
        Ok(len)
    }
}

/// The inflated content of a [`Deflated`] stream.
pub(super) struct InflateStream {
    source: Arc<Deflated>,
    /// `None` after an error.
    decoder: Option<Box<Decoder>>,
}

impl InflateStream {
    pub(super) fn open(source: &Arc<Deflated>, offset: u64) -> Result<Self> {
        let resumable = source.find_entry_point(offset).0..=offset;
        let mut cache = source.lock_cache();
        let suspended = cache.suspended.take_if(|decoder| resumable.contains(&decoder.position));
        let mut decoder = suspended.unwrap_or_else(|| source.create_decoder(offset));
        let distance = offset - decoder.position;
        cache.skipped_len = cache.skipped_len.saturating_add(distance);
        drop(cache);
        io::copy(&mut decoder.by_ref().take(distance), &mut io::sink())?;
        Ok(Self { source: Arc::clone(source), decoder: Some(decoder) })
    }

    /// Fills `out` with one task per block, the first of which continues `decoder`. Returns the
    /// decoder of the last.
    fn read_blocks(&self, decoder: Box<Decoder>, mut out: &mut [u8]) -> Result<Box<Decoder>> {
        let start = decoder.position;
        let mut tasks = Vec::new();
        let last_offset = start + out.len() as u64 - 1;
        let mut entry_point = self.source.find_entry_point(last_offset).0;
        while entry_point > start {
            let piece = out.split_off_mut((entry_point - start) as usize..).expect("in bounds");
            tasks.push((self.source.create_decoder(entry_point), piece));
            entry_point = self.source.find_entry_point(entry_point - 1).0;
        }
        tasks.push((decoder, out));
        for_each_task(&mut tasks, |(decoder, piece)| read_expected(decoder, piece))?;
        Ok(tasks.swap_remove(0).0)
    }
}

impl Read for InflateStream {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let Some(mut decoder) = self.decoder.take() else { return Ok(0) };
        let remaining_len = self.source.inflated_len.saturating_sub(decoder.position);
        let mut len = remaining_len.min(out.len().min(PROGRESS_STEP) as u64) as usize;
        if len > STEP && self.source.blocks.is_some() && count_threads() > 1 {
            decoder = self.read_blocks(decoder, &mut out[..len])?;
        } else if len > 0 {
            len = loop {
                match decoder.read(&mut out[..len]) {
                    Err(error) if error.kind() == ErrorKind::Interrupted => {}
                    result => break result?,
                }
            };
        }
        self.decoder = Some(decoder);
        Ok(len)
    }
}

impl Drop for InflateStream {
    fn drop(&mut self) {
        if let Some(decoder) = self.decoder.take()
            && decoder.position < self.source.inflated_len
            && decoder.position - self.source.find_entry_point(decoder.position).0
                >= MIN_RESUME_DISTANCE
        {
            self.source.lock_cache().suspended = Some(decoder);
        }
    }
}
