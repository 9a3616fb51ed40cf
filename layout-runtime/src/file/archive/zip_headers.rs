//! The headers of a zip archive as bytes (APPNOTE 4.3), to be copied with a few fields changed.
//! The `zip` crate parses them for reading, but cannot write one back as it was.

use core::ops::Range;
use std::io::{BufReader, Read};
use std::vec::Vec;

use crate::file::error::{Result, ensure, error};
use crate::file::extent::Extent;
use crate::file::input::read_expected;

pub(super) const LOCAL_HEADER: &[u8; 4] = b"PK\x03\x04";
const CENTRAL_HEADER: &[u8; 4] = b"PK\x01\x02";
const DESCRIPTOR: &[u8; 4] = b"PK\x07\x08";
const ZIP64_END: &[u8; 4] = b"PK\x06\x06";
const ZIP64_LOCATOR: &[u8; 4] = b"PK\x06\x07";
const END: &[u8; 4] = b"PK\x05\x06";

const ZIP64_EXTRA_ID: u64 = 1;

/// A 32-bit field with this value is in the Zip64 extra field or end record instead.
const ZIP64_MARKER: u64 = u32::MAX as u64;

/// A field that local and central headers share, by its offset in a local one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Field {
    VersionNeeded = 4,
    Flags = 6,
    Method = 8,
    Crc32 = 14,
    StoredLen = 18,
    Len = 22,
    NameLen = 26,
    ExtraLen = 28,
    /// Only in a central header.
    CommentLen = 30,
    /// Only in a central header.
    LocalOffset = 40,
}

/// A local or central header, with its name, extra fields and comment.
#[derive(Clone)]
pub(super) struct ZipHeader(pub Vec<u8>);

impl ZipHeader {
    /// Reads the rest of the header that starts with `signature`.
    pub(super) fn read(signature: [u8; 4], reader: &mut impl Read) -> Result<Self> {
        let is_header = [LOCAL_HEADER, CENTRAL_HEADER].contains(&&signature);
        ensure!(is_header, Corrupt, "a member of the archive has no header");
        let mut header = Self(signature.into());
        let fixed_len = header.get_fixed_len();
        read_more(reader, &mut header.0, fixed_len as u64 - 4)?;
        let comment_len = if header.is_central() { header.get(Field::CommentLen) } else { 0 };
        let variable_len = header.get(Field::NameLen) + header.get(Field::ExtraLen) + comment_len;
        read_more(reader, &mut header.0, variable_len)?;
        Ok(header)
    }

    pub(super) fn get(&self, field: Field) -> u64 {
        read_integer(&self.0[self.locate(field)])
    }

    pub(super) fn set(&mut self, field: Field, value: u64) -> Result<()> {
        let range = self.locate(field);
        ensure!(
            field == Field::Crc32 || range.len() != 4 || value < ZIP64_MARKER,
            Unsupported,
            "the copy would pass 4 GiB in an archive whose headers have no Zip64 field"
        );
        write_integer(&mut self.0[range], value);
        Ok(())
    }

    /// Whether the checksum and the lengths follow the data, and are zero in the local header.
    pub(super) fn has_descriptor(&self) -> bool {
        self.get(Field::Flags) & 8 != 0
    }

    fn is_central(&self) -> bool {
        self.0.starts_with(CENTRAL_HEADER)
    }

    fn get_fixed_len(&self) -> usize {
        if self.is_central() { 46 } else { 30 }
    }

    fn locate_fixed(&self, field: Field) -> Range<usize> {
        let start = field as usize + if self.is_central() { 2 } else { 0 };
        let is_wide =
            matches!(field, Field::Crc32 | Field::StoredLen | Field::Len | Field::LocalOffset);
        start..start + if is_wide { 4 } else { 2 }
    }

    /// The bytes that hold `field`: in the Zip64 extra field, if the fixed one refers to it.
    fn locate(&self, field: Field) -> Range<usize> {
        const ZIP64_ORDER: [Field; 3] = [Field::Len, Field::StoredLen, Field::LocalOffset];
        let is_moved = |field| read_integer(&self.0[self.locate_fixed(field)]) == ZIP64_MARKER;
        let find_zip64 = || {
            let rank = ZIP64_ORDER.iter().position(|&other| other == field)?;
            let extra = self.find_zip64_extra().filter(|_| is_moved(field))?;
            let moved_count = ZIP64_ORDER[..rank].iter().filter(|&&other| is_moved(other)).count();
            let start = extra.start + 8 * moved_count;
            (start + 8 <= extra.end).then_some(start..start + 8)
        };
        find_zip64().unwrap_or_else(|| self.locate_fixed(field))
    }

    fn find_zip64_extra(&self) -> Option<Range<usize>> {
        let mut start = self.get_fixed_len() + self.get(Field::NameLen) as usize;
        let bytes = self.0.get(..start + self.get(Field::ExtraLen) as usize)?;
        loop {
            let (id, len) = bytes.get(start..start + 4)?.split_at(2);
            let content = start + 4..start + 4 + read_integer(len) as usize;
            if read_integer(id) == ZIP64_EXTRA_ID {
                return (content.end <= bytes.len()).then_some(content);
            }
            start = content.end;
        }
    }
}

/// The checksum and the lengths of a member.
#[derive(Clone, Copy)]
pub(super) struct Sizes {
    pub crc32: u32,
    pub stored_len: u64,
    pub len: u64,
}

impl Sizes {
    pub(super) fn write_to(self, header: &mut ZipHeader) -> Result<()> {
        header.set(Field::Crc32, self.crc32.into())?;
        header.set(Field::StoredLen, self.stored_len)?;
        header.set(Field::Len, self.len)
    }

    /// The data descriptor of `len` bytes. Each of its four forms has its own length.
    pub(super) fn to_descriptor(self, len: usize) -> Vec<u8> {
        let width = if len >= 20 { 8 } else { 4 };
        let signature = &DESCRIPTOR[..len - 4 - 2 * width];
        let [stored_len, len] = [self.stored_len, self.len].map(u64::to_le_bytes);
        [signature, &self.crc32.to_le_bytes(), &stored_len[..width], &len[..width]].concat()
    }
}

/// All the bytes of one member in the file.
pub(super) struct MemberSpan {
    pub start: u64,
    pub header: ZipHeader,
    pub descriptor_len: usize,
    pub end: u64,
}

impl MemberSpan {
    pub(super) fn read(file: &Extent, start: u64, sizes: Sizes) -> Result<Self> {
        let mut reader = BufReader::with_capacity(256, file.cursor(start));
        let header = ZipHeader::read(read_signature(&mut reader)?, &mut reader)?;
        let data_end = (start + header.0.len() as u64).saturating_add(sizes.stored_len);
        ensure!(data_end <= file.len, Corrupt, "a member ends after the file");
        let mut following = Vec::new();
        if header.has_descriptor() {
            file.cursor(data_end).take(24).read_to_end(&mut following)?;
        }
        let is_present = |&len: &usize| following.starts_with(&sizes.to_descriptor(len));
        let descriptor_len = [24, 20, 16, 12].into_iter().find(is_present).unwrap_or(0);
        Ok(Self { start, header, descriptor_len, end: data_end + descriptor_len as u64 })
    }
}

/// Central headers, and the end records that follow them.
pub(super) struct Directory {
    pub headers: Vec<ZipHeader>,
    end_records: Vec<Vec<u8>>,
}

impl Directory {
    /// Reads from any central header, or the first end record, to the end of the archive.
    pub(super) fn read(reader: impl Read) -> Result<Self> {
        let reader = &mut BufReader::new(reader);
        let (mut headers, mut end_records) = (Vec::new(), Vec::new());
        loop {
            let signature = read_signature(reader)?;
            let mut record = Vec::from(signature);
            // The fixed length of the record, and the width of the length field that ends it.
            let (fixed_len, width) = match &signature {
                CENTRAL_HEADER if end_records.is_empty() => {
                    headers.push(ZipHeader::read(signature, reader)?);
                    continue;
                }
                ZIP64_END => (12, 8),
                ZIP64_LOCATOR => (20, 0),
                END => (22, 2),
                _ => return Err(error!(Corrupt, "the directory of the archive is damaged")),
            };
            read_more(reader, &mut record, fixed_len as u64 - 4)?;
            let variable_len = read_integer(&record[fixed_len - width..]);
            read_more(reader, &mut record, variable_len)?;
            end_records.push(record);
            if signature == *END {
                return Ok(Self { headers, end_records });
            }
        }
    }

    /// Updates the end records for a directory that starts at `start`.
    pub(super) fn move_to(&mut self, start: u64) -> Result<()> {
        let headers_len: u64 = self.headers.iter().map(|header| header.0.len() as u64).sum();
        let is_zip64 = self.end_records.len() > 1;
        ensure!(
            is_zip64 || start < ZIP64_MARKER,
            Unsupported,
            "the copy would pass 4 GiB in an archive that has no Zip64 end record"
        );
        for record in &mut self.end_records {
            let (range, value) = match record.first_chunk() {
                Some(ZIP64_END) => (48..56, start),
                Some(ZIP64_LOCATOR) => (8..16, start + headers_len),
                _ if read_integer(&record[16..20]) == ZIP64_MARKER => continue,
                _ => (16..20, start.min(ZIP64_MARKER)),
            };
            let field = record.get_mut(range);
            write_integer(
                field.ok_or_else(|| error!(Corrupt, "an end record is too short"))?,
                value,
            );
        }
        Ok(())
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let records = self.headers.iter().map(|header| &header.0).chain(&self.end_records);
        records.flatten().copied().collect()
    }
}

fn read_signature(reader: &mut impl Read) -> Result<[u8; 4]> {
    let mut signature = [0; 4];
    read_expected(reader, &mut signature).map(|()| signature)
}

fn read_more(reader: &mut impl Read, bytes: &mut Vec<u8>, len: u64) -> Result<()> {
    let read_len = reader.take(len).read_to_end(bytes)?;
    ensure!(read_len as u64 == len, Corrupt, "the archive ends inside a header");
    Ok(())
}

fn read_integer(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte))
}

fn write_integer(bytes: &mut [u8], value: u64) {
    bytes.copy_from_slice(&value.to_le_bytes()[..bytes.len()]);
}
