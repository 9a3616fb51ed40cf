//! The attributes that record what an HDF5 type cannot, such as opaque names and enum payloads.

use hdf5::Dataset;
use hdf5::types::VarLenUnicode;
use layout_runtime::Layout;

use crate::element::Element;
use crate::error::{Cause, Result};
use crate::from_hdf5::Description;
use crate::{ffi, to_hdf5};

/// The layout as JSON. A variable-length string is exempt from the size limit of object headers.
const LAYOUT_ATTRIBUTE: &str = "layout_type";
const VERSION_ATTRIBUTE: &str = "layout_version";
/// The attributes of a dataset that hold its manifest.
pub const MANIFEST_ATTRIBUTES: [&str; 2] = [LAYOUT_ATTRIBUTE, VERSION_ATTRIBUTE];
/// The highest version that is read. A manifest is written with the lowest that can express it.
const MAX_VERSION: u32 = 2;

/// Adds a manifest, unless the HDF5 type alone determines the layout.
pub(crate) fn write(dataset: &Dataset, element: &Element) -> Result<()> {
    if element.is_self_describing() {
        return Ok(());
    }
    let json: VarLenUnicode = element.layout.to_json().parse().expect("JSON has no null byte");
    dataset
        .new_attr::<u32>()
        .create(VERSION_ATTRIBUTE)?
        .write_scalar(&element.layout.description_version())?;
    Ok(dataset.new_attr::<VarLenUnicode>().create(LAYOUT_ATTRIBUTE)?.write_scalar(&json)?)
}

/// The element type of `dataset`: its HDF5 type, refined by its manifest if it has one.
pub(crate) fn describe_dataset(dataset: &Dataset) -> Result<Element> {
    let stored = dataset.dtype()?;
    if !ffi::has_attribute(dataset, LAYOUT_ATTRIBUTE)? {
        return Element::from_datatype(&stored);
    }
    let described = read_layout(dataset)?;
    if let Ok(element) = Element::from_layout(&described)
        && *element.memory_type.datatype() == stored
    {
        return Ok(element);
    }
    // Another program has copied the attributes to a dataset of a changed type.
    let inferred = Element::from_datatype(&stored)?;
    Ok(Element {
        layout: Layout::annotate(&inferred.layout, &described, &infer_layout),
        ..inferred
    })
}

/// The layout that is inferred from the HDF5 type of `described`.
fn infer_layout(described: &Layout) -> Option<Layout> {
    let datatype = to_hdf5::create_record_type(described).ok()?;
    Some(Description::from_datatype(&datatype).ok()?.layout)
}

fn read_layout(dataset: &Dataset) -> Result<Layout> {
    let to_cause =
        |error: &dyn std::error::Error| Cause::Manifest(format!("cannot be read: {error}"));
    let (version, json) = read_attributes(dataset).map_err(|error| to_cause(&error))?;
    if !(1..=MAX_VERSION).contains(&version) {
        return Err(Cause::Manifest(format!(
            "has version {version}, and this library reads 1 to {MAX_VERSION}"
        ))
        .into());
    }
    let json = str::from_utf8(json.as_bytes()).map_err(|error| to_cause(&error))?;
    Ok(Layout::from_json(json).map_err(|error| to_cause(&error))?)
}

fn read_attributes(dataset: &Dataset) -> hdf5::Result<(u32, VarLenUnicode)> {
    let version = dataset.attr(VERSION_ATTRIBUTE)?.read_scalar()?;
    Ok((version, dataset.attr(LAYOUT_ATTRIBUTE)?.read_scalar()?))
}
