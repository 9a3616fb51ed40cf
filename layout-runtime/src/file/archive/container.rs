//! The zip structure around the members of a new archive.
//!
//! The columns of an array are written side by side in one pass, which a `ZipWriter` cannot do. So
//! it is only asked where each member starts, and at the end for the headers and the directory.

use core::cell::{Cell, RefCell};
use std::io::{self, Seek, SeekFrom, Write};
use std::string::String;
use std::vec::Vec;

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipWriter};

use super::zip_headers::{Directory, Field, ZipHeader};
use crate::file::error::Result;
use crate::file::input::resolve_seek;
use crate::file::output::{Output, overwrite_bytes};

/// Members from this size on get 64-bit lengths. Python changes over at the same point.
const MIN_ZIP64_LEN: u64 = 1 << 31;

/// The offsets of the members of an archive, which are laid out one after another.
#[derive(Debug)]
pub(in crate::file) struct Container {
    /// Writes the archive without its checksums, to learn the offsets.
    dry_run: ZipWriter<Patches>,
    entries: Vec<Entry>,
}

#[derive(Debug)]
struct Entry {
    name: String,
    alignment: usize,
    is_zip64: bool,
    stored_len: u64,
    /// The length of the content, if it is deflated.
    inflated_len: Option<u64>,
}

impl Container {
    pub(in crate::file) fn new() -> Self {
        Self { dry_run: ZipWriter::new(Patches::default()), entries: Vec::new() }
    }

    /// Starts a member with `len` bytes of content, if that is known, and returns its offset.
    pub(in crate::file) fn begin_member(
        &mut self,
        name: &str,
        len: Option<u64>,
        alignment: usize,
    ) -> Result<u64> {
        let is_zip64 = len.is_none_or(|len| len >= MIN_ZIP64_LEN);
        let entry =
            Entry { name: name.into(), alignment, is_zip64, stored_len: 0, inflated_len: None };
        let offset = entry.begin(&mut self.dry_run)?;
        Patches::of(&self.dry_run).pending.borrow_mut().clear();
        self.entries.push(entry);
        Ok(offset)
    }

    /// Sets the lengths of the last member, so that the next can begin.
    pub(in crate::file) fn end_member(
        &mut self,
        stored_len: u64,
        inflated_len: Option<u64>,
    ) -> Result<()> {
        let entry = self.entries.last_mut().expect("a member has begun");
        (entry.stored_len, entry.inflated_len) = (stored_len, inflated_len);
        entry.end(&mut self.dry_run, 0)
    }

    /// Writes everything but the content of the members.
    pub(in crate::file) fn finish(
        self,
        output: &mut Output,
        comment: &[u8],
        get_crc32: impl Fn(&str) -> u32,
    ) -> Result<()> {
        let mut zip = ZipWriter::new(Patches::default());
        zip.set_raw_comment(comment.into())?;
        for entry in &self.entries {
            entry.begin(&mut zip)?;
            entry.end(&mut zip, get_crc32(&entry.name))?;
        }
        // No member is empty, so each local header is one patch, and the directory is the last.
        let mut patches = zip.finish()?.pending.into_inner();
        let (directory_offset, mut directory_bytes) = patches.pop().expect("there is a directory");
        assert_eq!(patches.len(), self.entries.len(), "each local header is written in one piece");
        if self.entries.iter().any(|entry| entry.inflated_len.is_some()) {
            let mut directory = Directory::read(&directory_bytes[..])?;
            let mut headers = self.entries.iter().zip(&mut directory.headers);
            headers.try_for_each(|(entry, header)| entry.record_compression(header))?;
            directory_bytes = directory.to_bytes();
        }
        for (entry, (offset, bytes)) in self.entries.iter().zip(patches) {
            let mut header = ZipHeader(bytes);
            entry.record_compression(&mut header)?;
            output.write_at(offset, &header.0)?;
        }
        output.write_at(directory_offset, &directory_bytes)
    }
}

impl Entry {
    /// Nothing here depends on the time or the machine, so that equal values give equal files.
    fn begin(&self, zip: &mut ZipWriter<Patches>) -> Result<u64> {
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Stored)
            .last_modified_time(DateTime::DEFAULT)
            .system(System::Unix)
            .unix_permissions(0o644)
            .large_file(self.is_zip64)
            .with_alignment(self.alignment as u16);
        zip.start_file(&self.name, options)?;
        Ok(Patches::of(zip).position.get())
    }

    fn end(&self, zip: &mut ZipWriter<Patches>, crc32: u32) -> Result<()> {
        Patches::of(zip).position.update(|position| position + self.stored_len);
        // SAFETY: this only sets the length and the checksum that the headers record; a wrong one
        // would make a bad archive, and cannot affect memory.
        Ok(unsafe { zip.set_file_metadata(self.stored_len, crc32) }?)
    }

    /// A `ZipWriter` cannot take data that is already compressed, so it is declared as stored.
    fn record_compression(&self, header: &mut ZipHeader) -> Result<()> {
        const DEFLATE_METHOD: u64 = 8;
        const DEFLATE_VERSION: u64 = 20;
        let Some(inflated_len) = self.inflated_len else { return Ok(()) };
        header.set(Field::VersionNeeded, header.get(Field::VersionNeeded).max(DEFLATE_VERSION))?;
        header.set(Field::Method, DEFLATE_METHOD)?;
        header.set(Field::Len, inflated_len)
    }
}

/// Collects what a `ZipWriter` writes. It never fails: a `ZipWriter` that has met an error prints
/// to the terminal when it is dropped.
#[derive(Debug, Default)]
struct Patches {
    position: Cell<u64>,
    end: u64,
    /// Offsets, and the bytes that belong there.
    pending: RefCell<Vec<(u64, Vec<u8>)>>,
}

impl Patches {
    fn of(zip: &ZipWriter<Self>) -> &Self {
        zip.get_ref().expect("an archive is open until it is finished")
    }
}

impl Write for Patches {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let position = self.position.replace(self.position.get() + bytes.len() as u64);
        self.end = self.end.max(self.position.get());
        let pending = self.pending.get_mut();
        match pending.last_mut() {
            Some((start, patch)) if (*start..=*start + patch.len() as u64).contains(&position) => {
                overwrite_bytes(patch, (position - *start) as usize, bytes);
            }
            _ => pending.push((position, bytes.into())),
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for Patches {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        self.position.set(resolve_seek(target, self.position.get(), || Ok(self.end))?);
        Ok(self.position.get())
    }
}
