//! The content of an archive that is neither an array nor an attribute.

use std::io::Read;
use std::string::{String, ToString};
use std::vec::Vec;

use super::directory::Archive;
use super::manifest::{self, Manifest};
use super::zip_headers::Directory;
use crate::file::error::Result;
use crate::file::extent::Extent;
use crate::file::input::Input;

/// What an [`Extra`] is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ExtraKind {
    /// The member of this name, which is not an array.
    Member(String),
    /// The value of this key of the manifest, which is not part of the format.
    ManifestKey(String),
    /// The comment of the archive.
    Comment,
    /// The range with this index among those that belong to no readable member: an earlier member
    /// of a repeated name, or data before or after the archive.
    StrayBytes(usize),
}

/// Bytes of an archive that no read of an array or attribute returns.
#[derive(Debug)]
pub struct Extra {
    /// What the bytes are.
    pub kind: ExtraKind,
    extent: Extent,
}

impl Extra {
    /// The number of bytes.
    pub fn byte_count(&self) -> u64 {
        self.extent.len
    }

    /// The bytes, which are not verified.
    pub fn open(&self) -> Result<impl Read> {
        self.extent.stream(0)
    }

    fn from_bytes(kind: ExtraKind, bytes: Vec<u8>) -> Self {
        let len = bytes.len() as u64;
        Self { kind, extent: Extent::plain(Input::from_bytes(bytes), 0, len) }
    }
}

impl Archive {
    pub(in crate::file) fn list_extras(&self) -> Result<Vec<Extra>> {
        let mut extras = Vec::new();
        for &index in &self.other_members {
            let entry = self.zip.by_index_data(index)?;
            if !(entry.is_dir() && entry.size() == 0) {
                let kind = ExtraKind::Member(entry.name()?.into());
                extras.push(Extra { kind, extent: self.locate_member(index, None)? });
            }
        }
        if self.manifest().is_some() {
            for (key, value) in Manifest::read_unknown_keys(&self.open_member(manifest::KEY)?)? {
                let kind = ExtraKind::ManifestKey(key);
                extras.push(Extra::from_bytes(kind, value.to_string().into()));
            }
        }
        let comment = self.zip.comment();
        if !(comment.is_empty() || comment == manifest::MARK) {
            extras.push(Extra::from_bytes(ExtraKind::Comment, comment.into()));
        }

        let directory_start = self.zip.central_directory_start();
        let directory_len = Directory::read(self.file.cursor(directory_start))?.to_bytes().len();
        let mut used: Vec<_> =
            self.read_spans()?.iter().map(|(_, span)| span.start..span.end).collect();
        used.push(directory_start..directory_start + directory_len as u64);
        let starts = [0].into_iter().chain(used.iter().map(|range| range.end));
        let ends = used.iter().map(|range| range.start).chain([self.file.len]);
        let gaps = starts.zip(ends).filter(|(start, end)| start < end).enumerate();
        extras.extend(gaps.map(|(index, (start, end))| Extra {
            kind: ExtraKind::StrayBytes(index),
            extent: self.file.slice(start..end),
        }));
        Ok(extras)
    }
}
