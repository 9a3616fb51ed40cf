//! A dataset together with the layout of its records.

use hdf5::{Dataset, DatasetBuilder, Extents, Group};
use layout_runtime::convert::Matching;
use layout_runtime::{AsDatatype, Datatype, Layout};

use crate::element::Element;
use crate::error::{Cause, Error, Result};
use crate::ffi::{self, DatasetHandle};
use crate::{manifest, storage, to_hdf5};

/// A dataset of records, to read or write in whole or in part.
///
/// A selection is anything that `hdf5-metno` accepts as one: `..`, `10..20`, `(3, ..)`, or the `s!`
/// macro of `ndarray`. Its records are in row-major order.
///
/// Every call that changes the dataset flushes HDF5's caches before it returns, so it reports its
/// own I/O errors.
///
/// ```
/// use layout_hdf5::{Records, hdf5::File};
///
/// # let directory = tempfile::tempdir()?;
/// let file = File::create(directory.path().join("log.h5"))?;
/// let log = Records::create::<(u32, f64)>(file.new_dataset_builder().chunk(256), "log", 0..)?;
/// log.append(&[(1_u32, 0.5), (2, 1.5)])?;
/// assert_eq!(*log.field::<f64>(.., "1")?, [0.5, 1.5]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Records {
    pub(crate) dataset: DatasetHandle,
    pub(crate) element: Element,
    pub(crate) matching: Matching,
}

impl Records {
    /// Creates a dataset for records of `T`, with a manifest if it needs one. `builder` comes from
    /// [`Group::new_dataset_builder`], and carries any chunking and filters.
    ///
    /// # Errors
    ///
    /// If the name is in use, `T` has no HDF5 type, or HDF5 fails. No dataset is left behind then.
    pub fn create<T: AsDatatype>(
        builder: DatasetBuilder,
        name: &str,
        shape: impl Into<Extents>,
    ) -> Result<Self> {
        Self::create_as(T::Repr::LAYOUT, builder, name, shape)
    }

    /// [`create`](Self::create) for a layout that has no Rust type.
    ///
    /// # Errors
    ///
    /// As for [`create`](Self::create).
    pub fn create_as(
        layout: &Layout,
        builder: DatasetBuilder,
        name: &str,
        shape: impl Into<Extents>,
    ) -> Result<Self> {
        let records = Self::create_with(layout, builder, name, shape.into(), Self::flush);
        records.map_err(|error| error.in_dataset(name))
    }

    /// Creates a dataset and calls `initialise`. If that fails, the dataset is unlinked.
    pub(crate) fn create_with(
        layout: &Layout,
        builder: DatasetBuilder,
        name: &str,
        shape: Extents,
        initialise: impl FnOnce(&Self) -> Result<()>,
    ) -> Result<Self> {
        to_hdf5::check_rank(shape.ndim())?;
        let element = Element::from_layout(layout)?;
        let datatype = element.memory_type.datatype().clone();
        let dataset = builder.empty_as(datatype).shape(shape).create(name);
        let dataset = DatasetHandle::new(dataset.map_err(explain_creation_error)?);
        let records = Self { dataset, element, matching: Matching::Exact };
        let Self { dataset, element, .. } = &records;
        manifest::write(dataset, element)
            .and_then(|()| storage::zero_if_allocated(dataset, &element.memory_type))
            .and_then(|()| initialise(&records))
            // The first error is the one to report.
            .inspect_err(|_| _ = dataset.file().and_then(|file| file.unlink(&dataset.name())))?;
        Ok(records)
    }

    /// Opens a dataset by name.
    ///
    /// # Errors
    ///
    /// If there is none, or as for [`new`](Self::new).
    pub fn open(group: &Group, name: &str) -> Result<Self> {
        Self::new(
            group.dataset(name).map_err(|error| Error::from(error).with_context(group, name))?,
        )
    }

    /// Takes an open dataset. Its layout is that of its HDF5 type, refined by its manifest.
    ///
    /// # Errors
    ///
    /// If the manifest is corrupt, or no part of the type can be read.
    pub fn new(dataset: Dataset) -> Result<Self> {
        Self::from_dataset(dataset, manifest::describe_dataset)
    }

    /// Takes an open dataset, and ignores its manifest.
    ///
    /// # Errors
    ///
    /// If no part of the type can be read.
    pub fn without_manifest(dataset: Dataset) -> Result<Self> {
        Self::from_dataset(dataset, |dataset| Element::from_datatype(&dataset.dtype()?))
    }

    fn from_dataset(dataset: Dataset, describe: fn(&Dataset) -> Result<Element>) -> Result<Self> {
        let dataset = DatasetHandle::new(dataset);
        let element =
            describe(&dataset).map_err(|error| error.with_context(&dataset, &dataset.name()))?;
        Ok(Self { dataset, element, matching: Matching::Exact })
    }

    /// Lets reads skip the stored fields that the Rust type lacks.
    #[must_use]
    pub fn subset(self) -> Self {
        Self { matching: self.matching.allow_subset(), ..self }
    }

    /// Lets reads take a stored value as the Rust type where the file cannot confirm that type, as
    /// with an integer that is read as an enum with implicit discriminants.
    #[must_use]
    pub fn allow_guesses(self) -> Self {
        Self { matching: self.matching.allow_guesses(), ..self }
    }

    /// The dataset, for its shape, attributes and so on.
    pub fn dataset(&self) -> &Dataset {
        &self.dataset
    }

    /// The layout of a stored record.
    pub fn layout(&self) -> &Layout {
        &self.element.layout
    }

    /// HDF5 would otherwise write cached records when the dataset is dropped, and lose any error.
    pub(crate) fn flush(&self) -> Result<()> {
        Ok(ffi::flush_file(&self.dataset)?)
    }

    /// Calls `operation`, and adds the names of the file and the dataset to its error.
    pub(crate) fn with_context<R>(&self, operation: impl FnOnce() -> Result<R>) -> Result<R> {
        operation().map_err(|error| error.with_context(&self.dataset, &self.dataset.name()))
    }
}

/// `hdf5-metno` can lose the error stack of a failed creation.
fn explain_creation_error(error: hdf5::Error) -> Error {
    if error.stack().is_some_and(|stack| stack.is_empty()) {
        let reason = "HDF5 cannot create it: the name may be in use, or the file read-only";
        return Cause::Request(reason.into()).into();
    }
    error.into()
}
