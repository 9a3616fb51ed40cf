//! The element type of a dataset: its layout, and how HDF5 transfers bytes of that layout.

use std::sync::Arc;

use hdf5::{Dataset, Datatype};
use layout_runtime::Layout;

use crate::cache::LruCache;
use crate::codec::Codec;
use crate::error::{Cause, Result};
use crate::ffi::{self, PlainType, Spaces};
use crate::from_hdf5::{Access, Description};
use crate::to_hdf5;

#[derive(Clone, Debug)]
pub(crate) struct Element {
    pub layout: Layout,
    /// The stored type without its unreadable members, so HDF5 converts no value.
    pub memory_type: PlainType,
    pub codecs: Arc<[Codec]>,
    /// Whether a write preserves the members that `memory_type` omits.
    pub is_writable: bool,
}

impl Element {
    /// The element type in which this crate stores records of `layout`.
    pub(crate) fn from_layout(layout: &Layout) -> Result<Self> {
        static CACHE: LruCache<Layout, PlainType> = LruCache::new();
        let memory_type = CACHE.get_or_try_insert(layout, || -> Result<_> {
            Ok((layout.clone(), PlainType::new(to_hdf5::create_record_type(layout)?)?))
        })?;
        Ok(Self { layout: layout.clone(), memory_type, codecs: Arc::default(), is_writable: true })
    }

    /// The element type that is inferred from the HDF5 type alone.
    pub(crate) fn from_datatype(stored: &Datatype) -> Result<Self> {
        static CACHE: LruCache<Datatype, Element> = LruCache::new();
        CACHE.get_or_try_insert(stored, || {
            // A committed type would keep its file open.
            let stored = ffi::copy_type(stored)?;
            let Description { layout, access, codecs } = Description::from_datatype(&stored)?;
            let (memory_type, is_writable) = match access {
                Access::Whole => (stored.clone(), true),
                Access::Partial { memory_type, is_writable } => (memory_type, is_writable),
                Access::Unreadable => {
                    let reason =
                        format!("no part of {} can be read as records", layout.type_name());
                    return Err(Cause::Unsupported(reason).into());
                }
            };
            let memory_type = PlainType::new(memory_type)?;
            Ok((stored, Self { layout, memory_type, codecs: codecs.into(), is_writable }))
        })
    }

    /// Whether the HDF5 type alone determines the layout.
    pub(crate) fn is_self_describing(&self) -> bool {
        let inferred = Self::from_datatype(self.memory_type.datatype());
        inferred.is_ok_and(|inferred| inferred.layout == self.layout)
    }

    /// Reads the selected elements as they are stored, over the zeroed `bytes`.
    pub(crate) fn read_stored(
        &self,
        dataset: &Dataset,
        spaces: &Spaces,
        bytes: &mut [u8],
    ) -> Result<()> {
        self.memory_type.read(dataset, spaces, bytes).map_err(|error| {
            // HDF5's own error only says that it cannot find its plugin directory.
            match dataset.filters().iter().find(|filter| !filter.is_available()) {
                None => error.into(),
                Some(filter) => Cause::Unsupported(format!(
                    "it is compressed with filter {}, which this HDF5 library lacks; \
                     set `HDF5_PLUGIN_PATH` to the directory of its plugin",
                    filter.id()
                ))
                .into(),
            }
        })
    }

    /// Reads the selected elements in the form that the layout describes, over the zeroed `bytes`.
    pub(crate) fn read(&self, dataset: &Dataset, spaces: &Spaces, bytes: &mut [u8]) -> Result<()> {
        self.read_stored(dataset, spaces, bytes)?;
        Ok(self.codecs.iter().try_for_each(|codec| codec.decode(bytes, self.layout.size()))?)
    }
}
