//! The datasets and attributes of an HDF5 file.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::ops::Range;
use std::path::Path;

use layout_hdf5::Records;
use layout_hdf5::hdf5::types::{
    FixedAscii, FixedUnicode, TypeDescriptor, VarLenAscii, VarLenUnicode,
};
use layout_hdf5::hdf5::{self, Attribute, H5Type, Hyperslab, Location, LocationType, SliceOrIndex};
use layout_runtime::Layout;

use super::array::Dataset;
use crate::status::Result;

/// Keeps a row of compressed chunks in memory while it is read in smaller pieces.
const CHUNK_CACHE_BYTES: usize = 256 << 20;
/// HDF5 recommends a prime number of slots.
const CHUNK_CACHE_SLOTS: usize = 12_421;
/// The longest fixed-length string that is read from an attribute.
const MAX_STRING_LEN: usize = 4096;

pub(super) struct Hdf5File {
    file: hdf5::File,
    /// The path of each dataset, with no leading slash.
    pub names: Vec<String>,
    /// The values as text, under names such as `run/hits@unit`.
    pub attributes: BTreeMap<String, String>,
    pub unreadable_attributes: Vec<String>,
}

impl Hdf5File {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let mut options = hdf5::File::with_options();
        let file = options
            .with_fapl(|access| access.chunk_cache(CHUNK_CACHE_SLOTS, CHUNK_CACHE_BYTES, 0.75))
            .open(path)?;
        let mut pending = vec![(file.as_group()?, String::new(), Vec::new())];
        let (names, attributes, unreadable_attributes) = Default::default();
        let mut this = Self { file, names, attributes, unreadable_attributes };
        while let Some((group, path, mut ancestors)) = pending.pop() {
            // Links can lead back to an enclosing group.
            let identity = group.loc_info().map(|info| (info.fileno, info.token))?;
            if ancestors.contains(&identity) {
                continue;
            }
            ancestors.push(identity);
            this.add_attributes(&group, &path)?;
            for name in group.member_names()? {
                let member = if path.is_empty() { name.clone() } else { format!("{path}/{name}") };
                match group.loc_type_by_name(&name) {
                    Ok(LocationType::Group) => {
                        pending.push((group.group(&name)?, member, ancestors.clone()))
                    }
                    Ok(LocationType::Dataset) => {
                        this.add_attributes(&*group.dataset(&name)?, &member)?;
                        this.names.push(member);
                    }
                    Ok(_) => {}
                    // A dangling link is listed, and gives its error when it is opened.
                    Err(_) => this.names.push(member),
                }
            }
        }
        this.names.sort();
        Ok(this)
    }

    fn add_attributes(&mut self, object: &Location, path: &str) -> Result<()> {
        // The manifest is compared and shown as the dataset's layout.
        for name in object
            .attr_names()?
            .iter()
            .filter(|name| !layout_hdf5::MANIFEST_ATTRIBUTES.contains(&name.as_str()))
        {
            match format_attribute(&object.attr(name)?) {
                Some(text) => _ = self.attributes.insert(format!("{path}@{name}"), text),
                None => self.unreadable_attributes.push(format!("{path}@{name}")),
            }
        }
        Ok(())
    }

    pub(super) fn open_dataset(&self, name: &str) -> Result<Hdf5Dataset> {
        let records = Records::open(&self.file, name)?;
        let shape =
            if records.dataset().space()?.is_null() { vec![0] } else { records.dataset().shape() };
        let len = shape
            .iter()
            .try_fold(records.layout().size().max(1), |len, &count| len.checked_mul(count));
        len.ok_or("the size of the dataset overflows")?;
        Ok(Hdf5Dataset { records, shape })
    }
}

/// The numbers or strings of `attribute` as a list; `None` for any other type.
fn format_attribute(attribute: &Attribute) -> Option<String> {
    fn format_values<T: H5Type + Debug>(attribute: &Attribute) -> Option<String> {
        Some(format!("{:?}", attribute.read_raw::<T>().ok()?))
    }
    if attribute.size() == 0 {
        return Some("[]".into());
    }
    match attribute.dtype().ok()?.to_descriptor().ok()? {
        TypeDescriptor::Integer(_) => format_values::<i64>(attribute),
        TypeDescriptor::Unsigned(_) => format_values::<u64>(attribute),
        TypeDescriptor::Float(_) => format_values::<f64>(attribute),
        TypeDescriptor::Boolean => format_values::<bool>(attribute),
        TypeDescriptor::VarLenAscii => format_values::<VarLenAscii>(attribute),
        TypeDescriptor::VarLenUnicode => format_values::<VarLenUnicode>(attribute),
        TypeDescriptor::FixedAscii(..=MAX_STRING_LEN) => {
            format_values::<FixedAscii<MAX_STRING_LEN>>(attribute)
        }
        TypeDescriptor::FixedUnicode(..=MAX_STRING_LEN) => {
            format_values::<FixedUnicode<MAX_STRING_LEN>>(attribute)
        }
        _ => None,
    }
}

pub(super) struct Hdf5Dataset {
    records: Records,
    shape: Vec<usize>,
}

impl Dataset for Hdf5Dataset {
    fn layout(&self) -> &Layout {
        self.records.layout()
    }

    fn shape(&self) -> &[usize] {
        &self.shape
    }

    fn read(&self, mut records: Range<usize>, mut images: &mut [u8]) -> Result<()> {
        if self.shape.is_empty() {
            return Ok(self.records.read_stored_images(.., images)?);
        }
        while !records.is_empty() {
            let (block, count) = find_first_block(&self.shape, &records);
            let output = images
                .split_off_mut(..count * self.layout().size())
                .ok_or("the buffer is too short")?;
            let slices: Vec<SliceOrIndex> = block.into_iter().map(Into::into).collect();
            self.records.read_stored_images(Hyperslab::from(slices), output)?;
            records.start += count;
        }
        Ok(())
    }
}

/// The longest prefix of the row-major `records` that is a rectangular block of `shape`, as a range
/// on each axis, and its number of records.
fn find_first_block(shape: &[usize], records: &Range<usize>) -> (Vec<Range<usize>>, usize) {
    let (mut block, mut stride, mut count) = (Vec::new(), shape.iter().product::<usize>(), None);
    for &len in shape {
        stride /= len;
        let index = records.start / stride % len;
        block.push(match count {
            Some(_) => 0..len,
            None if records.start.is_multiple_of(stride) && stride <= records.len() => {
                let taken = (len - index).min(records.len() / stride);
                count = Some(taken * stride);
                index..index + taken
            }
            None => index..index + 1,
        });
    }
    (block, count.expect("the last axis has a stride of 1"))
}
