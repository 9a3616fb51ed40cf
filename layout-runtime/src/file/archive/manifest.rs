//! What a checkpoint says that NumPy cannot.

use std::boxed::Box;
use std::collections::BTreeMap;
use std::string::String;
use std::vec::Vec;
use std::{format, vec};

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::file::cache::{LruCache, MAX_CACHED_TEXT_LEN};
use crate::file::checksums::Checksums;
use crate::file::error::{Result, ensure};
use crate::file::header::{Header, check_part_count};
use crate::file::member::Member;
use crate::file::record_type::RecordType;
use crate::layout::json::{Description, parse_nested};
use crate::layout::{Layout, LogicalType, Primitive, Scalar};

/// The manifest is an array too, so that NumPy finds nothing else in the archive.
pub(in crate::file) const KEY: &str = "__layout__";

/// The archive comment of a checkpoint.
pub(in crate::file) const MARK: &[u8] = b"layout checkpoint";

/// A file has the lowest version that can describe its types.
const LATEST_VERSION: u32 = 2;

const MAX_LEN: u64 = 32 << 20;

/// Well inside what zip allows for a member's name.
const MAX_NAME_LEN: usize = 16 << 10;

/// Recent descriptions, each with its type and the number of parts of that.
static DESCRIPTIONS: LruCache<(String, RecordType, usize), 32> = LruCache::new();

/// `D` is the text of a description until the types have been checked.
#[derive(Debug, Serialize, Deserialize)]
pub(in crate::file) struct Manifest<D = RecordType> {
    version: u32,
    pub attributes: BTreeMap<String, String>,
    pub types: Vec<TypeEntry<D>>,
    pub arrays: Vec<ArrayEntry>,
    /// By the name of the member.
    pub checksums: BTreeMap<String, Checksums>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(in crate::file) struct TypeEntry<D> {
    schema_fingerprint: String,
    layout_fingerprint: String,
    pub description: D,
}

#[derive(Debug, Serialize, Deserialize)]
pub(in crate::file) struct ArrayEntry {
    pub name: String,
    /// An index into `types`.
    pub r#type: usize,
    /// The paths of the columns; empty if the array is stored as records.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<String>,
}

impl ArrayEntry {
    /// The names of the members that hold the array.
    pub(in crate::file) fn list_members(&self) -> Vec<String> {
        match self.columns.is_empty() {
            true => vec![format!("{}.npy", self.name)],
            false => self.columns.iter().map(|path| format!("{}/{path}.npy", self.name)).collect(),
        }
    }

    pub(in crate::file) fn check_name_len(&self) -> Result<()> {
        let longest_suffix = self.columns.iter().map(|path| "/".len() + path.len()).max();
        let len = self.name.len() + longest_suffix.unwrap_or(0);
        ensure!(
            len <= MAX_NAME_LEN,
            Unsupported,
            "the name of an array or column has {len} bytes, and the limit is {MAX_NAME_LEN}"
        );
        Ok(())
    }
}

impl Default for Manifest {
    fn default() -> Self {
        let (attributes, types, arrays, checksums) = Default::default();
        Self { version: 1, attributes, types, arrays, checksums }
    }
}

impl Manifest {
    /// Appends `layout` to `types`, and returns its index.
    pub(in crate::file) fn add_type(&mut self, layout: &RecordType) -> usize {
        self.version = self.version.max(layout.description_version());
        self.types.push(TypeEntry {
            schema_fingerprint: format!("{:016x}", layout.schema_fingerprint()),
            layout_fingerprint: format!("{:016x}", layout.layout_fingerprint()),
            description: layout.clone(),
        });
        self.types.len() - 1
    }

    /// The whole member: one byte string of JSON.
    pub(in crate::file) fn to_member(&self) -> Result<Vec<u8>> {
        let json = serde_json::to_vec(self).expect("a manifest has only strings as keys");
        check_len(json.len() as u64)?;
        let header = Header::new(&describe_byte_string(json.len())?, &[])?;
        Ok([header.to_bytes()?, json].concat())
    }

    pub(super) fn read(member: &Member) -> Result<Self> {
        /// All that a later version is sure to have in common with this one.
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }

        let json = read_json(member)?;
        let parsed = parse_nested::<Manifest<Box<RawValue>>>(&json);
        let version = match &parsed {
            Ok(manifest) => manifest.version,
            Err(_) => parse_nested::<Versioned>(&json)?.version,
        };
        ensure!(
            (1..=LATEST_VERSION).contains(&version),
            Unsupported,
            "the checkpoint is of version {version}, and this program reads 1 to {LATEST_VERSION}"
        );
        let Manifest { version, attributes, types, arrays, checksums } = parsed?;
        let mut part_count = 0;
        let types = types.into_iter().map(|entry| {
            let TypeEntry { schema_fingerprint, layout_fingerprint, description } = entry;
            let description = parse_description(description.get(), &mut part_count)?;
            Ok(TypeEntry { schema_fingerprint, layout_fingerprint, description })
        });
        let types = types.collect::<Result<Vec<_>>>()?;
        let has_type = |array: &ArrayEntry| array.r#type < types.len();
        ensure!(arrays.iter().all(has_type), Corrupt, "the manifest lacks an array's type");
        arrays.iter().try_for_each(ArrayEntry::check_name_len)?;
        Ok(Self { version, attributes, types, arrays, checksums })
    }

    /// The top-level keys that another program has added, with their values.
    pub(super) fn read_unknown_keys(
        member: &Member,
    ) -> Result<BTreeMap<String, serde_json::Value>> {
        #[derive(Deserialize)]
        #[expect(dead_code, reason = "the known keys are only skipped")]
        struct Keys {
            version: IgnoredAny,
            attributes: IgnoredAny,
            types: IgnoredAny,
            arrays: IgnoredAny,
            checksums: IgnoredAny,
            #[serde(flatten)]
            unknown: BTreeMap<String, serde_json::Value>,
        }

        Ok(parse_nested::<Keys>(&read_json(member)?)?.unknown)
    }
}

/// The type that `json` describes. Its parts are added to `total_part_count`, which is limited.
fn parse_description(json: &str, total_part_count: &mut usize) -> Result<RecordType> {
    let mut add_parts = |part_count| {
        *total_part_count += part_count;
        check_part_count(*total_part_count)
    };
    let cached = DESCRIPTIONS.find_map(|(text, record_type, part_count)| {
        (text == json).then(|| (record_type.clone(), *part_count))
    });
    if let Some((record_type, part_count)) = cached {
        return add_parts(part_count).map(|()| record_type);
    }
    let description = parse_nested::<Description>(json.as_bytes())?;
    let part_count = description.count_parts();
    add_parts(part_count)?;
    let record_type = RecordType::new(description.build()?);
    if json.len() <= MAX_CACHED_TEXT_LEN {
        DESCRIPTIONS.insert((json.into(), record_type.clone(), part_count));
    }
    Ok(record_type)
}

/// NumPy's `S<len>`.
pub(in crate::file) fn describe_byte_string(len: usize) -> Result<Layout> {
    let bytes = Layout::array(Layout::scalar(Scalar::native(Primitive::U8)), len)?;
    Ok(bytes.with_logical_type(LogicalType::ByteString))
}

fn read_json(member: &Member) -> Result<Vec<u8>> {
    check_len(member.header.data_len())?;
    let mut json = vec![0; member.header.data_len() as usize];
    let mut reader = member.open_reader(0, true, 1)?;
    reader.read(&mut json)?;
    reader.finish_block()?;
    Ok(json)
}

fn check_len(len: u64) -> Result<()> {
    ensure!(
        len <= MAX_LEN,
        Unsupported,
        "the manifest has {len} bytes, and the limit is {MAX_LEN}"
    );
    Ok(())
}
