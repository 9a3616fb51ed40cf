//! Finds the arrays in an archive, with the help of its manifest if it has one.

use core::ops::Bound;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::format;
use std::io::{self, Read};
use std::string::String;
use std::sync::{Arc, Mutex, PoisonError};
use std::vec::Vec;

use zip::read::{ArchiveOffset, Config};
use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

use super::columns;
use super::manifest::{self, ArrayEntry, Manifest};
use super::zip_headers::{Directory, LOCAL_HEADER, MemberSpan, Sizes};
use crate::file::checksums::{Checksums, DeflateIndex, MIN_BLOCK_LEN};
use crate::file::error::{Cause, Error, Result, ensure, error};
use crate::file::extent::Extent;
use crate::file::header::MAGIC;
use crate::file::inflate::Deflated;
use crate::file::input::Cursor;
use crate::file::member::Member;
use crate::file::record_type::RecordType;
use crate::file::storage::{RejectedColumn, Storage};
use crate::layout::path;

/// Deflate cannot expand further: its longest match is 258 bytes, and takes at least two bits.
const MAX_EXPANSION: u64 = 1032;

/// An open archive. A *key* is the name by which NumPy finds a member: its name without `.npy`.
#[derive(Debug)]
pub(in crate::file) struct Archive {
    pub(super) file: Extent,
    pub(super) zip: ZipArchive<Cursor>,
    /// The index in `zip` of each `.npy` member, by its key.
    npy_members: BTreeMap<String, usize>,
    /// The indices of all other members.
    pub(super) other_members: Vec<usize>,
    manifest: Option<Manifest>,
    /// The keys that the manifest describes.
    described_keys: HashSet<String>,
    /// The arrays of the manifest come first, in its order.
    names: Vec<String>,
    name_indices: HashMap<String, usize>,
    /// The large members that can only be verified or inflated as a whole, so that this is not
    /// repeated each time their array is opened.
    cached_members: Mutex<HashMap<usize, Member>>,
}

impl Archive {
    pub(in crate::file) fn open(file: Extent) -> Result<Self> {
        // Without a fixed offset, a truncated file could open as an archive stored inside it.
        let config = Config { archive_offset: ArchiveOffset::Known(0) };
        let zip = ZipArchive::with_config(config, file.cursor(0))?;
        let (npy_members, other_members, manifest, described_keys) = Default::default();
        let (names, name_indices, cached_members) = Default::default();
        let mut archive = Self {
            file,
            zip,
            npy_members,
            other_members,
            manifest,
            described_keys,
            names,
            name_indices,
            cached_members,
        };
        archive.check_is_last_archive()?;
        archive.classify_members()?;
        archive.read_manifest()?;
        archive.list_arrays()?;
        Ok(archive)
    }

    /// NumPy reads the last of several concatenated archives, and `zip` an earlier one.
    fn check_is_last_archive(&self) -> Result<()> {
        let start = match self.zip.len().checked_sub(1) {
            Some(index) => self.zip.by_index_data(index)?.central_header_start(),
            None => self.zip.central_directory_start(),
        };
        let end = start + Directory::read(self.file.cursor(start))?.to_bytes().len() as u64;
        ensure!(
            end == self.file.len || !starts_with(self.file.cursor(end), LOCAL_HEADER)?,
            Unsupported,
            "a second archive follows the first at byte {end}; split the file there"
        );
        Ok(())
    }

    /// Of several members with one name, `zip` lists only the last, which NumPy reads too.
    fn classify_members(&mut self) -> Result<()> {
        let mut suffixed = Vec::new();
        for (index, name) in self.zip.file_names().enumerate() {
            let name = name?.into_owned();
            // macOS stores the attributes of `a.npy` as `__MACOSX/._a.npy`.
            if name.ends_with(".npy") && !name.starts_with("__MACOSX/") {
                suffixed.push((name, index));
            } else if self.has_npy_magic(index)? {
                self.other_members.extend(self.npy_members.insert(name, index));
            } else {
                self.other_members.push(index);
            }
        }
        for (name, index) in suffixed {
            let stem = &name[..name.len() - ".npy".len()];
            let key = if self.npy_members.contains_key(stem) { &name } else { stem };
            self.other_members.extend(self.npy_members.insert(key.into(), index));
        }
        Ok(())
    }

    fn has_npy_magic(&self, index: usize) -> Result<bool> {
        let stream = self.locate_member(index, None).and_then(|extent| extent.stream(0));
        match stream.and_then(|stream| starts_with(stream, MAGIC)) {
            // `verify_other_members` reports a member that cannot be decoded.
            Err(error) if !matches!(error.cause(), Cause::Io(_)) => Ok(false),
            result => result,
        }
    }

    fn read_manifest(&mut self) -> Result<()> {
        if !self.npy_members.contains_key(manifest::KEY) {
            ensure!(
                !self.is_marked(),
                Corrupt,
                "it is marked as a checkpoint, but has no manifest"
            );
            return Ok(());
        }
        ensure!(
            !self.zip.has_duplicate_names(),
            Corrupt,
            "two members of the archive have one name"
        );
        let member = self.open_member(manifest::KEY).map_err(report_damaged_manifest)?;
        let mut manifest = Manifest::read(&member).map_err(|error| match error.cause() {
            Cause::Corrupt(_) => report_damaged_manifest(error),
            _ => error,
        })?;
        let mut names = HashSet::new();
        for mut entry in core::mem::take(&mut manifest.arrays) {
            ensure!(names.insert(entry.name.clone()), Corrupt, "two arrays have one name");
            let mut keys = self.find_present_keys(&entry)?;
            if keys.is_empty() && self.npy_members.contains_key(&entry.name) {
                // The columns were joined into a structured array.
                entry.columns.clear();
                keys.push(entry.name.clone());
            }
            manifest.arrays.extend((!keys.is_empty()).then_some(entry));
            for key in keys {
                let is_new = self.described_keys.insert(key.clone());
                ensure!(is_new, Corrupt, "the manifest lists the member \"{key}.npy\" twice");
            }
        }
        self.manifest = Some(manifest);
        Ok(())
    }

    /// The keys of `entry` that the archive has. NumPy drops the mark when it saves the arrays
    /// again, and only then may some be missing.
    fn find_present_keys(&self, entry: &ArrayEntry) -> Result<Vec<String>> {
        let name = &entry.name;
        let mut missing_paths = HashSet::new();
        for path in &entry.columns {
            let is_new = missing_paths.insert(&**path);
            ensure!(is_new, Corrupt, "the manifest lists the member \"{name}/{path}.npy\" twice");
        }
        let keys: Vec<String> = match entry.columns.is_empty() {
            true => self.npy_members.contains_key(name).then(|| name.clone()).into_iter().collect(),
            false => (self.list_keys_under(name))
                .filter(|(_, path)| missing_paths.remove(path))
                .map(|(key, _)| key.into())
                .collect(),
        };
        if self.is_marked() && (keys.is_empty() || !missing_paths.is_empty()) {
            let path = missing_paths.iter().min().map(|path| format!("/{path}"));
            let path = path.unwrap_or_default();
            return Err(error!(Corrupt, "the member \"{name}{path}.npy\" is missing"));
        }
        Ok(keys)
    }

    /// Each key of the form `name/path`, with its path.
    fn list_keys_under(&self, name: &str) -> impl Iterator<Item = (&str, &str)> {
        let prefix = format!("{name}/");
        let range = (Bound::Included(&*prefix), Bound::Unbounded);
        let members = self.npy_members.range::<str, _>(range);
        members.map_while(move |(key, _)| Some((&**key, key.strip_prefix(&prefix)?)))
    }

    fn list_arrays(&mut self) -> Result<()> {
        let mut plain: Vec<_> = (self.npy_members.iter())
            .filter(|&(key, _)| key != manifest::KEY && !self.described_keys.contains(key))
            .collect();
        plain.sort_by_key(|&(_, index)| index);
        let described = self.manifest.iter().flat_map(|it| &it.arrays).map(|entry| &entry.name);
        self.names = described.chain(plain.into_iter().map(|(key, _)| key)).cloned().collect();
        self.name_indices = self.names.iter().cloned().zip(0..).collect();
        ensure!(self.name_indices.len() == self.names.len(), Corrupt, "two arrays have one name");
        Ok(())
    }

    /// Whether the archive has the comment of a checkpoint, which NumPy does not keep.
    pub(in crate::file) fn is_marked(&self) -> bool {
        self.zip.comment().starts_with(manifest::MARK)
    }

    pub(in crate::file) fn manifest(&self) -> Option<&Manifest> {
        self.manifest.as_ref()
    }

    pub(in crate::file) fn names(&self) -> &[String] {
        &self.names
    }

    /// The array with this name, and the name with the lifetime of the archive.
    pub(in crate::file) fn open_array(
        &self,
        name: &str,
    ) -> Result<(&str, Storage, Vec<RejectedColumn>)> {
        let &index = self.name_indices.get(name).ok_or(Cause::NotFound)?;
        let name = &*self.names[index];
        let Some((entry, layout)) = self.get_entry(index) else {
            return Ok((name, Storage::Records(self.open_member(name)?), Vec::new()));
        };
        let keys = self.list_keys_under(name);
        if entry.columns.is_empty() {
            let mut member = self.open_member(name)?;
            member.header = member.header.with_description(layout);
            let added = keys.filter(|&(key, path)| {
                !self.described_keys.contains(key)
                    && path::locate(member.header.layout(), path).is_none()
            });
            let rejected = added.map(|(key, path)| RejectedColumn {
                path: path.into(),
                reason: format!(
                    "{key:?} cannot be one of its fields, because it is stored as records; add the \
                     field to its dtype"
                ),
            });
            let rejected = rejected.collect();
            return Ok((name, Storage::Records(member), rejected));
        }
        let listed_paths: HashSet<&str> = entry.columns.iter().map(String::as_str).collect();
        let members = keys
            .filter(|&(key, path)| {
                listed_paths.contains(path) || !self.described_keys.contains(key)
            })
            .map(|(key, path)| (path, self.open_member(key)));
        let (storage, rejected) = columns::assemble(entry, layout, members.collect())?;
        Ok((name, storage, rejected))
    }

    /// What the manifest says of the array at `index` in `names`.
    fn get_entry(&self, index: usize) -> Option<(&ArrayEntry, &RecordType)> {
        let manifest = self.manifest.as_ref()?;
        let entry = manifest.arrays.get(index)?;
        Some((entry, &manifest.types[entry.r#type].description))
    }

    pub(super) fn open_member(&self, key: &str) -> Result<Member> {
        let index = self.npy_members[key];
        let lock_cache = || self.cached_members.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(member) = lock_cache().get(&index) {
            return Ok(member.clone());
        }
        let entry = self.zip.by_index_data(index)?;
        // If the member was replaced after the manifest was written, only zip's checksum holds.
        let listed = self.manifest.as_ref().and_then(|it| it.checksums.get(&format!("{key}.npy")));
        let listed = listed.filter(|checksums| checksums.belong_to(entry.crc32()));
        let blocks = listed.and_then(|it| it.get_deflate_blocks(entry.compressed_size()));
        let is_seekable = blocks.is_some() || entry.compression() == CompressionMethod::Stored;
        let listed = listed.map(|it| if is_seekable { it.clone() } else { it.merge_blocks() });
        let member = Member::open(self.locate_member(index, blocks)?, |header| {
            listed.or_else(|| Some(Checksums::of_whole(header, entry.crc32())))
        })?;
        if member.block_count() == 1 && member.header.data_len() > MIN_BLOCK_LEN {
            lock_cache().insert(index, member.clone());
        }
        Ok(member)
    }

    pub(super) fn list_array_members(&self) -> ArrayMembers<'_> {
        let mut owners = HashMap::new();
        for (name_index, name) in self.names.iter().enumerate() {
            let keys: Vec<&str> = match self.get_entry(name_index) {
                Some((entry, _)) if !entry.columns.is_empty() => {
                    let paths: HashSet<&str> = entry.columns.iter().map(String::as_str).collect();
                    let keys = self.list_keys_under(name);
                    keys.filter_map(|(key, path)| paths.contains(path).then_some(key)).collect()
                }
                _ => std::vec![name],
            };
            owners.extend(keys.into_iter().map(|key| (self.npy_members[key], &**name)));
        }
        ArrayMembers { archive: self, owners, open_members: HashMap::new() }
    }

    pub(in crate::file) fn verify_other_members(&self) -> Result<()> {
        self.other_members.iter().try_for_each(|&index| self.verify_member(index))
    }

    pub(super) fn verify_member(&self, index: usize) -> Result<()> {
        let (extent, mut hasher) = (self.locate_member(index, None)?, crc32fast::Hasher::new());
        extent.for_each_piece(0..extent.len, |piece| {
            hasher.update(piece);
            Ok(())
        })?;
        let entry = self.zip.by_index_data(index)?;
        let is_intact = hasher.finalize() == entry.crc32();
        ensure!(is_intact, Corrupt, "the member {:?} fails its checksum", entry.name()?);
        Ok(())
    }

    /// The content of the member at `index`.
    pub(super) fn locate_member(
        &self,
        index: usize,
        blocks: Option<(DeflateIndex, u64)>,
    ) -> Result<Extent> {
        let mut zip = self.zip.clone();
        let member = zip.by_index_raw(index)?;
        let start = member.data_start().expect("an opened member has been located");
        let (len, stored_len) = (member.size(), member.compressed_size());
        ensure!(!member.encrypted(), Unsupported, "the archive is encrypted");
        let is_inside = start.saturating_add(stored_len) <= self.file.len;
        ensure!(is_inside, Corrupt, "a member ends after the file");
        let input = self.file.input.clone();
        let (deflated, max_len) = match member.compression() {
            CompressionMethod::Stored => (None, stored_len),
            CompressionMethod::Deflated => {
                let deflated = Deflated::new(input.clone(), start, stored_len, len, blocks);
                (Some(Arc::new(deflated)), stored_len.saturating_mul(MAX_EXPANSION))
            }
            other => return Err(error!(Unsupported, "the compression method {other} is not read")),
        };
        ensure!(
            len <= max_len,
            Corrupt,
            "a member of {stored_len} bytes claims to hold {len}, and can hold at most {max_len}"
        );
        Ok(Extent { input, start, len, deflated })
    }

    /// The index and the bytes of each member, in file order.
    pub(super) fn read_spans(&self) -> Result<Vec<(usize, MemberSpan)>> {
        let read_span = |index| {
            let entry = self.zip.by_index_data(index)?;
            let (stored_len, len) = (entry.compressed_size(), entry.size());
            let sizes = Sizes { crc32: entry.crc32(), stored_len, len };
            Ok((index, MemberSpan::read(&self.file, entry.header_start(), sizes)?))
        };
        let mut spans = (0..self.zip.len()).map(read_span).collect::<Result<Vec<_>>>()?;
        spans.sort_by_key(|(_, span)| span.start);
        let bounds = spans.iter().flat_map(|(_, span)| [span.start, span.end]);
        let is_disjoint = bounds.chain([self.zip.central_directory_start()]).is_sorted();
        ensure!(is_disjoint, Corrupt, "members of the archive overlap");
        Ok(spans)
    }
}

/// Opens members by their index in the archive, with the descriptions of their arrays.
pub(super) struct ArrayMembers<'a> {
    archive: &'a Archive,
    /// The name of the array that each member belongs to.
    owners: HashMap<usize, &'a str>,
    /// The members of opened arrays that have not been asked for, by their offset in the file.
    open_members: HashMap<u64, Member>,
}

impl ArrayMembers<'_> {
    /// The name of the array that holds the member at `index`; empty if there is none.
    pub(super) fn get_name(&self, index: usize) -> &str {
        self.owners.get(&index).copied().unwrap_or_default()
    }

    /// The member at `index`, unless it belongs to no array.
    pub(super) fn open(&mut self, index: usize) -> Result<Option<Member>> {
        let Some(name) = self.owners.get(&index) else { return Ok(None) };
        let start = self.archive.locate_member(index, None)?.start;
        if !self.open_members.contains_key(&start) {
            let (_, storage, _) = self.archive.open_array(name)?;
            let members = storage.members().iter().cloned();
            self.open_members.extend(members.map(|member| (member.extent.start, member)));
        }
        Ok(self.open_members.remove(&start))
    }
}

fn starts_with(reader: impl Read, prefix: &[u8]) -> Result<bool> {
    let mut start = Vec::new();
    reader.take(prefix.len() as u64).read_to_end(&mut start)?;
    Ok(start == prefix)
}

fn report_damaged_manifest(error: Error) -> Error {
    match error.cause() {
        Cause::Corrupt(reason) | Cause::Unsupported(reason) => {
            error!(Corrupt, "the manifest is damaged: {reason}")
        }
        _ => error,
    }
}

impl From<ZipError> for Error {
    fn from(error: ZipError) -> Self {
        // These kinds come from an offset that no file can have, which is the archive's fault.
        const CORRUPTION: [io::ErrorKind; 2] =
            [io::ErrorKind::UnexpectedEof, io::ErrorKind::InvalidInput];
        match error {
            ZipError::Io(error) if !CORRUPTION.contains(&error.kind()) => error.into(),
            ZipError::UnsupportedArchive(_) => error!(Unsupported, "{error}"),
            _ => error!(Corrupt, "the archive is truncated or damaged ({error})"),
        }
    }
}
