//! Finds the records of an array by the value of one field.

use std::collections::HashMap;
use std::ops::Range;

use layout_runtime::Layout;
use layout_runtime::inspect::Value;
use layout_runtime::layout::{Escaped, path};

use crate::status::Result;

/// The field that identifies a record.
pub(super) struct Key<'a> {
    path: &'a str,
    layout: &'a Layout,
    range: Range<usize>,
}

impl<'a> Key<'a> {
    pub(super) fn find(record: &'a Layout, path: &'a str) -> Result<Self> {
        let found = path::locate(record, path).filter(|(_, layout)| layout.size() > 0);
        let (offset, layout) =
            found.ok_or_else(|| format!("the key `{}` holds no data", Escaped(path)))?;
        Ok(Self { path, layout, range: offset..offset + layout.size() })
    }

    /// The key of the record `image` as text, such as `id = 7`.
    pub(super) fn format(&self, image: &[u8]) -> String {
        let value = Value::new(self.layout, &image[self.range.clone()])
            .expect("the range has the size of the key");
        format!("{} = {value}", Escaped(self.path))
    }

    fn report_duplicate(&self, image: &[u8], ordinal: &str) -> String {
        format!(
            "the key is not unique: two records of the {ordinal} file have {}",
            self.format(image)
        )
    }
}

/// The zero-padded records of the second array, each of which can be matched once.
pub(super) struct KeyIndex<'a> {
    key: &'a Key<'a>,
    /// Each record, and whether it has been matched.
    records: Vec<(&'a [u8], bool)>,
    indices: HashMap<&'a [u8], usize>,
}

impl<'a> KeyIndex<'a> {
    pub(super) fn new(key: &'a Key<'a>, images: &'a [u8], size: usize) -> Result<Self> {
        let (mut records, mut indices) = (Vec::new(), HashMap::new());
        records.try_reserve_exact(images.len() / size)?;
        indices.try_reserve(images.len() / size)?;
        for image in images.chunks_exact(size) {
            if indices.insert(&image[key.range.clone()], records.len()).is_some() {
                return Err(key.report_duplicate(image, "second").into());
            }
            records.push((image, false));
        }
        Ok(Self { key, records, indices })
    }

    /// The record with the same key as `image`.
    pub(super) fn take_match(&mut self, image: &[u8]) -> Result<Option<&'a [u8]>> {
        let Some(&index) = self.indices.get(&image[self.key.range.clone()]) else {
            return Ok(None);
        };
        let (record, is_matched) = &mut self.records[index];
        if std::mem::replace(is_matched, true) {
            return Err(self.key.report_duplicate(image, "first").into());
        }
        Ok(Some(record))
    }

    pub(super) fn list_unmatched(&self) -> impl Iterator<Item = &'a [u8]> {
        self.records.iter().filter(|(_, is_matched)| !is_matched).map(|&(image, _)| image)
    }
}
