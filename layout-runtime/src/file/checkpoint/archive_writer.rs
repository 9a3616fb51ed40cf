//! Lays out the arrays of a checkpoint as members of an archive, and keeps the manifest.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::string::String;
use std::vec::Vec;
use std::{format, vec};

use super::member_writer::MemberWriter;
use super::options::{ArraySpec, Compression, Stored};
use crate::Datatype;
use crate::convert::Columns;
use crate::file::archive::container::Container;
use crate::file::archive::is_dense_enough;
use crate::file::archive::manifest::{self, ArrayEntry, Manifest};
use crate::file::buffering::{PROGRESS_STEP, count_records_in};
use crate::file::checksums::{Checksums, get_block_len};
use crate::file::error::{Result, ensure};
use crate::file::extent::Extent;
use crate::file::header::Header;
use crate::file::output::Output;
use crate::file::progress::Progress;
use crate::file::replace::Durability;
use crate::file::staging::{GRANULE, Sink, Staging};

/// The bytes that the columns of one array may stage between them.
const COLUMN_STAGING_LEN: usize = 4 << 20;

/// The bytes of records that are split at a time. They share the cache with their columns.
const SPLIT_STEP: usize = 256 << 10;

#[derive(Debug)]
pub(super) struct ArchiveWriter {
    pub output: Output,
    pub progress: Progress,
    container: Container,
    manifest: Manifest,
    /// The index in the manifest of each type, by its description.
    type_indices: HashMap<String, usize>,
    /// Every name by which NumPy or a `Reader` will find something.
    keys: HashSet<String>,
    /// The array that is being written.
    open_array: OpenArray,
}

#[derive(Debug, Default)]
struct OpenArray {
    columns: Option<Columns>,
    members: Vec<MemberPlan>,
    /// One for each member, unless other processes write the data.
    writers: Vec<MemberWriter>,
    /// Where columns wait to be compressed one after another, since their lengths are not known.
    spool: Option<Output>,
}

#[derive(Debug)]
struct MemberPlan {
    name: String,
    header: Header,
    header_bytes: Vec<u8>,
    /// The offset in the output, or in the spool.
    start: u64,
    /// Whether the container has its length already.
    is_sized: bool,
}

/// Where other processes are to write the data of an array.
#[derive(Clone, Debug)]
pub struct Reservation {
    /// Whether the members are those of `Columns::new`, in its order, and not one of records.
    pub is_columnar: bool,
    /// For each member, the offset of its data in the file, and the length of a checksum block.
    pub members: Vec<(u64, u64)>,
}

impl ArchiveWriter {
    pub(super) fn new(output: Output) -> Self {
        Self {
            output,
            progress: Progress::default(),
            container: Container::new(),
            manifest: Manifest::default(),
            type_indices: HashMap::new(),
            keys: HashSet::from([manifest::KEY.into(), format!("{}.npy", manifest::KEY)]),
            open_array: OpenArray::default(),
        }
    }

    pub(super) fn begin_array(&mut self, spec: &ArraySpec) -> Result<()> {
        let (columns, mut members) = self.plan_array(spec)?;
        let granule = columns.as_ref().map_or(GRANULE, |columns| {
            1 << (COLUMN_STAGING_LEN / columns.len()).clamp(1, SPLIT_STEP).ilog2()
        });
        let is_deflated = spec.compression == Compression::Deflate;
        let spool = (is_deflated && columns.is_some()).then(|| self.output.create_spool());
        let (spool, mut spool_len) = (spool.transpose()?, 0);
        let mut writers = Vec::new();
        for member in &mut members {
            if spool.is_some() {
                (member.start, spool_len) = (spool_len, spool_len + member.get_len());
            } else {
                self.place_member(member, spec.is_len_known, is_deflated)?;
            }
            writers.push(match is_deflated && spool.is_none() {
                true => MemberWriter::new_deflated(member.start, &member.header_bytes),
                false => MemberWriter::new_plain(member.start, &member.header_bytes, granule),
            });
        }
        self.open_array = OpenArray { columns, members, writers, spool };
        Ok(())
    }

    pub(super) fn append_records<T: Datatype>(&mut self, records: &[T]) -> Result<()> {
        for batch in records.chunks(self.get_step(size_of::<T>())) {
            self.append_batch(
                batch.len(),
                |staging, sink| staging.append_records(batch, sink),
                |columns, targets| columns.split_values(batch, targets),
            )?;
            self.progress.report(size_of_val(batch));
        }
        Ok(())
    }

    /// Appends records of `record_size` bytes, whose padding is zero already.
    pub(super) fn append_images(&mut self, images: &[u8], record_size: usize) -> Result<()> {
        for batch in images.chunks((self.get_step(record_size) * record_size).max(1)) {
            self.append_batch(
                batch.len() / record_size,
                |staging, sink| staging.append_bytes(batch, sink),
                |columns, targets| columns.split(batch, targets),
            )?;
            self.progress.report(batch.len());
        }
        Ok(())
    }

    fn get_step(&self, record_size: usize) -> usize {
        let is_columnar = self.open_array.columns.is_some();
        count_records_in(if is_columnar { SPLIT_STEP } else { PROGRESS_STEP }, record_size)
    }

    /// Appends `count` records with `stage` if they are stored as records, else with `split`.
    fn append_batch(
        &mut self,
        count: usize,
        stage: impl FnOnce(&mut Staging, &mut Sink<'_>) -> Result<()>,
        split: impl FnOnce(&Columns, &mut [&mut [u8]]) -> Result<(), crate::Error>,
    ) -> Result<()> {
        let OpenArray { columns, writers, spool, .. } = &mut self.open_array;
        let output = spool.as_mut().unwrap_or(&mut self.output);
        let Some(columns) = columns else { return writers[0].with_sink(output, stage) };
        let targets = writers.iter_mut().zip(columns.iter());
        let mut targets: Vec<&mut [u8]> =
            targets.map(|(writer, column)| writer.staging.extend(count * column.size())).collect();
        split(columns, &mut targets)?;
        writers.iter_mut().try_for_each(|writer| writer.with_sink(output, Staging::drain))
    }

    /// Ends the array. `header` has its final shape.
    pub(super) fn finish_array(&mut self, header: &Header) -> Result<()> {
        let OpenArray { columns, mut members, writers, spool } =
            core::mem::take(&mut self.open_array);
        if let (None, [member]) = (&columns, &mut members[..])
            && member.header.shape() != header.shape()
        {
            let header_bytes = header.to_member_bytes()?;
            assert_eq!(header_bytes.len(), member.header_bytes.len(), "a header has space to grow");
            (member.header, member.header_bytes) = (header.clone(), header_bytes);
        }
        let Some(mut spool) = spool else {
            let mut members = members.into_iter().zip(writers);
            return members.try_for_each(|(member, writer)| self.finish_member(member, writer));
        };
        for mut writer in writers {
            writer.with_sink(&mut spool, Staging::flush)?;
        }
        let content = spool.take_content()?;
        members.into_iter().try_for_each(|mut member| {
            let data_offset = member.start + member.header_bytes.len() as u64;
            let data = Extent::plain(content.clone(), data_offset, member.header.data_len());
            self.place_member(&mut member, true, true)?;
            let mut writer = MemberWriter::new_deflated(member.start, &member.header_bytes);
            data.for_each_piece(0..data.len, |bytes| {
                writer
                    .with_sink(&mut self.output, |staging, sink| staging.append_bytes(bytes, sink))
            })?;
            self.finish_member(member, writer)
        })
    }

    fn finish_member(&mut self, member: MemberPlan, writer: MemberWriter) -> Result<()> {
        let data_len = member.header.data_len();
        let checksums = writer.finish(&member.header_bytes, data_len, &mut self.output)?;
        let len = member.get_len();
        match checksums.deflate.as_ref().and_then(|index| index.offsets.last()) {
            Some(&stored_len) => self.container.end_member(stored_len, Some(len))?,
            None if !member.is_sized => self.container.end_member(len, None)?,
            None => {}
        }
        self.manifest.checksums.insert(member.name, checksums);
        Ok(())
    }

    /// Lays out an uncompressed array and writes its headers, for other processes to fill.
    pub(super) fn reserve_array(&mut self, spec: &ArraySpec) -> Result<Reservation> {
        // The buffered start of the file would later overwrite what they write.
        self.output.flush_head()?;
        let (columns, mut members) = self.plan_array(spec)?;
        let mut reservation = Reservation { is_columnar: columns.is_some(), members: Vec::new() };
        for member in &mut members {
            self.place_member(member, true, false)?;
            self.output.write_at(member.start, &member.header_bytes)?;
            let data_offset = member.start + member.header_bytes.len() as u64;
            reservation.members.push((data_offset, get_block_len(member.header.data_len())));
        }
        self.open_array = OpenArray { members, ..OpenArray::default() };
        Ok(reservation)
    }

    /// Ends a reserved array, given the CRC-32 of each block of each member's data.
    pub(super) fn complete_reserved(&mut self, block_crcs: &[Vec<u32>]) -> Result<()> {
        let members = core::mem::take(&mut self.open_array).members;
        let data_lens = members.iter().map(|member| member.header.data_len());
        let block_counts = data_lens.map(|len| len.div_ceil(get_block_len(len)) as usize);
        ensure!(
            !members.is_empty() && block_counts.eq(block_crcs.iter().map(Vec::len)),
            Request,
            "the checksums are not one for each block of the reserved members"
        );
        for (member, crcs) in members.into_iter().zip(block_crcs) {
            let len = member.header.data_len();
            let checksums =
                Checksums::from_pieces(&member.header_bytes, len, get_block_len(len), crcs);
            self.manifest.checksums.insert(member.name, checksums);
        }
        Ok(())
    }

    /// Writes the manifest and the zip structure, and commits the output.
    pub(super) fn commit(
        self,
        attributes: BTreeMap<String, String>,
        durability: Durability,
    ) -> Result<Vec<u8>> {
        let Self { mut output, mut container, mut manifest, .. } = self;
        manifest.attributes = attributes;
        let (name, bytes) = (format!("{}.npy", manifest::KEY), manifest.to_member()?);
        output.write_at(container.begin_member(&name, Some(bytes.len() as u64), 1)?, &bytes)?;
        container.end_member(bytes.len() as u64, None)?;
        container.finish(&mut output, manifest::MARK, |member| match member == name {
            true => crc32fast::hash(&bytes),
            false => manifest.checksums[member].get_whole(),
        })?;
        output.commit(durability)
    }

    /// Chooses between records and columns, checks the names, and adds the array to the manifest.
    fn plan_array(&mut self, spec: &ArraySpec) -> Result<(Option<Columns>, Vec<MemberPlan>)> {
        let (header, layout) = (&spec.header, spec.header.record_type());
        let fits_numpy =
            || header.to_member_bytes().ok().filter(|it| it.len() <= Header::NUMPY_MAX_LEN);
        let header_bytes = if spec.stored == Stored::AsRecords { fits_numpy() } else { None };
        let columns = (header_bytes.is_none() && spec.is_len_known)
            .then(|| Columns::new(layout))
            .filter(|columns| columns.iter().any(|column| !column.path().is_empty()))
            .filter(|columns| is_dense_enough(layout, columns));

        let type_index = self.type_indices.entry(layout.json().into());
        let r#type = *type_index.or_insert_with(|| self.manifest.add_type(layout));
        let paths = columns.iter().flat_map(|columns| columns.iter().map(|it| it.path().into()));
        let entry = ArrayEntry { name: spec.name.clone(), r#type, columns: paths.collect() };
        entry.check_name_len()?;
        let headers = match &columns {
            None => {
                vec![(header.clone(), header_bytes.map_or_else(|| header.to_member_bytes(), Ok)?)]
            }
            Some(columns) => {
                self.claim_key(&spec.name)?;
                let headers = columns.iter().map(|column| {
                    let shape = [header.shape(), column.shape()].concat();
                    let header = Header::new(column.leaf(), &shape)?;
                    header.to_member_bytes().map(|bytes| (header, bytes))
                });
                headers.collect::<Result<_>>()?
            }
        };
        let members = entry.list_members().into_iter().zip(headers);
        let members = members.map(|(name, (header, header_bytes))| {
            check_member_name(&name)?;
            // NumPy finds a member both with and without its extension.
            self.claim_key(&name[..name.len() - ".npy".len()])?;
            self.claim_key(&name)?;
            Ok(MemberPlan { name, header, header_bytes, start: 0, is_sized: false })
        });
        let members = members.collect::<Result<_>>()?;
        self.manifest.arrays.push(entry);
        Ok((columns, members))
    }

    /// Gives `member` its offset in the output, and its space if its stored length is known.
    fn place_member(
        &mut self,
        member: &mut MemberPlan,
        is_len_known: bool,
        is_deflated: bool,
    ) -> Result<()> {
        let (len, alignment) = (member.get_len(), member.header.alignment());
        let alignment = if is_deflated { 1 } else { alignment };
        member.start =
            self.container.begin_member(&member.name, is_len_known.then_some(len), alignment)?;
        member.is_sized = is_len_known && !is_deflated;
        if member.is_sized {
            self.container.end_member(len, None)?;
            self.output.preallocate(member.start..member.start + len)?;
        }
        Ok(())
    }

    fn claim_key(&mut self, key: &str) -> Result<()> {
        ensure!(self.keys.insert(key.into()), Request, "the name {key:?} is already taken");
        Ok(())
    }
}

impl MemberPlan {
    fn get_len(&self) -> u64 {
        self.header_bytes.len() as u64 + self.header.data_len()
    }
}

/// Checks that Python keeps `name`, and that unpacking the archive stays in the chosen directory.
fn check_member_name(name: &str) -> Result<()> {
    ensure!(
        !name.contains(['\0', '\\']),
        Request,
        "Python would change the NUL or backslash in the name {name:?}"
    );
    let is_absolute = matches!(name.as_bytes(), [b'/', ..] | [b'A'..=b'Z' | b'a'..=b'z', b':', ..]);
    ensure!(
        !is_absolute && name.split('/').all(|part| part != ".."),
        Request,
        "a member of a zip archive cannot start with a slash or a drive, or have a part `..`, \
         as {name:?} would"
    );
    Ok(())
}
