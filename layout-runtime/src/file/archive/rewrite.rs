//! Copies an archive with zero padding.
//!
//! Every other byte is copied as it is, whether or not it belongs to a member: only the checksums,
//! lengths and offsets in zip's headers are updated. The manifest stays valid, since a member whose
//! checksum no longer matches it counts as replaced.

use core::ops::Range;
use std::collections::HashMap;
use std::io::Write;
use std::vec::Vec;

use flate2::write::DeflateEncoder;

use super::directory::Archive;
use super::zip_headers::{Directory, Field, MemberSpan, Sizes};
use crate::file::copier::{Copier, for_each_stored_chunk};
use crate::file::error::Result;
use crate::file::member::Member;
use crate::inspect;

impl Archive {
    pub(in crate::file) fn scrub(&self, copier: &mut Copier<'_>) -> Result<()> {
        let mut array_members = self.list_array_members();
        let copy_range = |range: Range<u64>, copier: &mut Copier<'_>| {
            self.file.for_each_piece(range, |bytes| copier.append(bytes))
        };
        // Old and new offsets, each valid until the next pair.
        let mut offsets = std::vec![(0, 0)];
        let mut new_sizes = HashMap::new();
        let mut copied_len = 0;
        for (index, span) in self.read_spans()? {
            copy_range(copied_len..span.start, copier)?;
            copied_len = span.end;
            let mut copy_member = || {
                let Some(member) = array_members.open(index)? else {
                    self.verify_member(index)?;
                    (copier.progress)(self.zip.by_index_data(index)?.size());
                    return copy_range(span.start..span.end, copier);
                };
                if member.extent.is_compressed() && !has_dirty_padding(&member)? {
                    (copier.progress)(member.extent.len);
                    return copy_range(span.start..span.end, copier);
                }
                new_sizes.insert(span.start, rewrite_member(&member, &span, copier)?);
                Ok(())
            };
            copy_member().map_err(|error| error.in_array(array_members.get_name(index)))?;
            offsets.push((span.end, copier.position));
        }

        let old_start = self.zip.central_directory_start();
        copy_range(copied_len..old_start, copier)?;
        let mut directory = Directory::read(self.file.cursor(old_start))?;
        for header in &mut directory.headers {
            let offset = header.get(Field::LocalOffset);
            new_sizes.get(&offset).map_or(Ok(()), |sizes| sizes.write_to(header))?;
            let (old, new) = offsets[offsets.partition_point(|&(old, _)| old <= offset) - 1];
            header.set(Field::LocalOffset, (offset - old).saturating_add(new))?;
        }
        directory.move_to(copier.position)?;
        let bytes = directory.to_bytes();
        copier.append(&bytes)?;
        copy_range(old_start + bytes.len() as u64..self.file.len, copier)
    }
}

fn has_dirty_padding(member: &Member) -> Result<bool> {
    let mut is_dirty = false;
    for_each_stored_chunk(member, |images| {
        is_dirty =
            is_dirty || inspect::dirty_padding(member.header.layout(), images)?.next().is_some();
        Ok(())
    })?;
    Ok(is_dirty)
}

/// Writes `member` with zero padding, between its own local header and data descriptor.
fn rewrite_member(member: &Member, span: &MemberSpan, copier: &mut Copier<'_>) -> Result<Sizes> {
    let header_offset = copier.position;
    copier.append(&span.header.0)?;
    let data_offset = copier.position;
    let mut hasher = crc32fast::Hasher::new();
    let mut encoder = (member.extent.is_compressed())
        .then(|| DeflateEncoder::new(Vec::new(), flate2::Compression::default()));
    copier.scrub_member(member, |copier, bytes| {
        hasher.update(bytes);
        let Some(encoder) = &mut encoder else { return copier.append(bytes) };
        encoder.write_all(bytes)?;
        copier.append(&core::mem::take(encoder.get_mut()))
    })?;
    if let Some(encoder) = encoder {
        copier.append(&encoder.finish()?)?;
    }
    let stored_len = copier.position - data_offset;
    let sizes = Sizes { crc32: hasher.finalize(), stored_len, len: member.extent.len };
    if span.descriptor_len > 0 {
        copier.append(&sizes.to_descriptor(span.descriptor_len))?;
    } else {
        let mut header = span.header.clone();
        sizes.write_to(&mut header)?;
        copier.output.write_at(header_offset, &header.0)?;
    }
    Ok(sizes)
}
