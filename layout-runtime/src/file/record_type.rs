//! The type of stored records, with all that is derived from it.
//!
//! Files with the same description share one [`RecordType`], so a program that saves or loads many
//! small files spells, parses and matches each type once.

use core::ops::Deref;
use core::{fmt, ptr};
use std::string::String;
use std::sync::{Arc, OnceLock};
use std::vec::Vec;

use super::cache::LruCache;
use super::error::Result;
use super::header::Dtype;
use crate::convert::{Columns, Converter, ErasedConverter, Matching, Mismatch};
use crate::layout::{Kind, fold_trailing_dimensions};
use crate::{Datatype, Layout};

/// A shared [`Layout`].
#[derive(Clone)]
pub(super) struct RecordType(Arc<Shared>);

struct Shared {
    layout: Layout,
    dtype: OnceLock<Dtype>,
    descr_text: OnceLock<String>,
    json: OnceLock<String>,
    columns: OnceLock<Columns>,
    #[cfg(feature = "checkpoint")]
    leaf_types: OnceLock<Vec<RecordType>>,
    converters: LruCache<CachedConverter, 4>,
}

struct CachedConverter {
    converter: ErasedConverter,
    matching: Matching,
    /// The dimensions that the plan depends on, and how many of the last belong to a record.
    shape: Vec<usize>,
    folded_count: usize,
}

impl RecordType {
    pub(super) fn new(layout: Layout) -> Self {
        Self(Arc::new(Shared {
            layout,
            dtype: OnceLock::new(),
            descr_text: OnceLock::new(),
            json: OnceLock::new(),
            columns: OnceLock::new(),
            #[cfg(feature = "checkpoint")]
            leaf_types: OnceLock::new(),
            converters: LruCache::new(),
        }))
    }

    /// The type of a Rust type's `layout`, shared with earlier saves.
    pub(super) fn from_static(layout: &'static Layout) -> Self {
        static TYPES: LruCache<(&Layout, RecordType), 16> = LruCache::new();
        let cached = TYPES.find_map(|(key, value)| ptr::eq(*key, layout).then(|| value.clone()));
        cached.unwrap_or_else(|| {
            let record_type = Self::new(layout.clone());
            TYPES.insert((layout, record_type.clone()));
            record_type
        })
    }

    /// The `descr` of a header, unless no reader would accept it.
    pub(super) fn descr_text(&self) -> Result<&str> {
        if let Some(text) = self.0.descr_text.get() {
            return Ok(text);
        }
        let text = self.dtype().to_checked_text()?;
        Ok(self.0.descr_text.get_or_init(|| text))
    }

    pub(super) fn json(&self) -> &str {
        self.0.json.get_or_init(|| self.to_json())
    }

    pub(super) fn dtype(&self) -> &Dtype {
        self.0.dtype.get_or_init(|| Dtype::of(self))
    }

    pub(super) fn columns(&self) -> &Columns {
        self.0.columns.get_or_init(|| Columns::new(self))
    }

    /// The type of the leaf of each of the [`columns`](Self::columns).
    #[cfg(feature = "checkpoint")]
    pub(super) fn leaf_types(&self) -> &[Self] {
        let leaves = self.columns().iter().map(|column| Self::new(column.leaf().clone()));
        self.0.leaf_types.get_or_init(|| leaves.collect())
    }

    /// The plan for reading an array of `shape` as `T`, and the dimensions that `T` leaves over.
    pub(super) fn get_converter<'s, T: Datatype>(
        &self,
        shape: &'s [usize],
        matching: Matching,
    ) -> Result<(Converter<T>, &'s [usize]), Mismatch> {
        // Only an array type takes up dimensions.
        let key = if matches!(T::LAYOUT.erased().kind(), Kind::Array(_)) { shape } else { &[] };
        let cached = self.0.converters.find_map(|cached| {
            (cached.matching == matching && cached.shape == key).then_some(())?;
            Some((cached.converter.downcast()?, &shape[..shape.len() - cached.folded_count]))
        });
        if let Some(cached) = cached {
            return Ok(cached);
        }
        let (converter, outer_count) =
            fold_trailing_dimensions(T::LAYOUT, self, shape, |it| Converter::new(it, matching))?;
        self.0.converters.insert(CachedConverter {
            converter: ErasedConverter::new(converter.clone()),
            matching,
            shape: key.into(),
            folded_count: shape.len() - outer_count,
        });
        Ok((converter, &shape[..outer_count]))
    }
}

impl Deref for RecordType {
    type Target = Layout;

    fn deref(&self) -> &Layout {
        &self.0.layout
    }
}

impl PartialEq for RecordType {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || **self == **other
    }
}

impl Eq for RecordType {}

impl fmt::Debug for RecordType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl serde::Serialize for RecordType {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (**self).serialize(serializer)
    }
}
