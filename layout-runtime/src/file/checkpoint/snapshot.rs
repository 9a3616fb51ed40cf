//! A copy of a checkpoint's arrays in memory, to be written by another thread.
//!
//! Taking it costs one pass that zeroes padding. Checksums, columns and compression come later.

use std::collections::BTreeMap;
use std::path::Path;
use std::string::String;
use std::vec::Vec;

use super::archive_writer::ArchiveWriter;
use super::options::ArraySpec;
use super::snapshot_memory::{SnapshotMemory, SnapshotSpan};
use crate::file::error::Result;
use crate::file::header::Header;
use crate::file::output::Output;
use crate::file::progress::Progress;
use crate::file::replace::Durability;
use crate::{Datatype, image_into};

#[derive(Debug, Default)]
pub(in crate::file) struct Snapshot {
    pub(super) attributes: BTreeMap<String, String>,
    pub(super) progress: Progress,
    arrays: Vec<ArrayCopy>,
    pub(in crate::file) memory: SnapshotMemory,
}

#[derive(Debug)]
struct ArrayCopy {
    spec: ArraySpec,
    /// With the final shape.
    header: Header,
    /// Each holds the images of whole records.
    spans: Vec<SnapshotSpan>,
}

impl Snapshot {
    pub(super) fn new(memory: SnapshotMemory) -> Self {
        Self { memory, ..Self::default() }
    }

    pub(super) fn begin_array(&mut self, spec: ArraySpec) {
        self.arrays.push(ArrayCopy { header: spec.header.clone(), spec, spans: Vec::new() });
    }

    pub(super) fn append_records<T: Datatype>(&mut self, mut records: &[T]) -> Result<()> {
        while size_of_val(records) > 0 {
            let (span, images) = self.memory.allocate(size_of::<T>(), size_of_val(records))?;
            let batch;
            (batch, records) = records.split_at(images.len() / size_of::<T>());
            image_into(batch, images)?;
            let spans = &mut self.get_open_array().spans;
            if !spans.last_mut().is_some_and(|last| last.try_merge(&span)) {
                spans.push(span);
            }
        }
        Ok(())
    }

    pub(super) fn finish_array(&mut self, header: &Header) {
        self.get_open_array().header = header.clone();
    }

    fn get_open_array(&mut self) -> &mut ArrayCopy {
        self.arrays.last_mut().expect("an array has begun")
    }

    /// Writes the checkpoint durably.
    pub(in crate::file) fn save(&self, path: &Path) -> Result<()> {
        let mut writer = ArchiveWriter::new(Output::create(path)?);
        writer.progress = self.progress.clone();
        for ArrayCopy { spec, header, spans } in &self.arrays {
            let mut write = || {
                writer.begin_array(spec)?;
                for span in spans {
                    writer.append_images(self.memory.get(span), header.layout().size())?;
                }
                writer.finish_array(header)
            };
            write().map_err(|error| error.in_file(path).in_array(&spec.name))?;
        }
        let committed = writer.commit(self.attributes.clone(), Durability::Synced);
        committed.map(drop).map_err(|error| error.in_file(path))
    }
}
