//! Walks a layout to explain why records are invalid. This is the slow path of every check.

use crate::Error;
use crate::layout::{Form, Kind, Layout};

/// Returns the number of records in `len` bytes.
///
/// # Errors
///
/// If `len` is not a multiple of the size of a record in `form`.
#[inline]
pub(crate) fn count_records(layout: &Layout, form: Form, len: usize) -> Result<usize, Error> {
    let size = form.size_of(layout);
    let count = len.checked_div(size).unwrap_or(0);
    match count * size == len {
        true => Ok(count),
        false => Err(Error::wrong_length(layout, form, (count * size).saturating_add(size), len)),
    }
}

/// Checks the bit patterns of each whole record in `bytes`.
///
/// # Errors
///
/// The first invalid value, with its record and field.
pub(crate) fn check_records(layout: &Layout, form: Form, bytes: &[u8]) -> Result<(), Error> {
    if layout.has_invalid_patterns() {
        for (index, record) in bytes.chunks_exact(form.size_of(layout)).enumerate() {
            check_record(layout, form, record).map_err(|error| error.in_record(layout, index))?;
        }
    }
    Ok(())
}

/// Checks the bit patterns of the record at the start of `bytes`.
///
/// # Errors
///
/// The first invalid value, with its field.
pub(crate) fn check_record(layout: &Layout, form: Form, bytes: &[u8]) -> Result<(), Error> {
    let (fields, variant_name, mut packed_offset) = match layout.kind() {
        _ if !layout.has_invalid_patterns() => return Ok(()),
        Kind::Scalar(scalar) if scalar.admits(scalar.read(bytes)) => return Ok(()),
        Kind::Array(array) => {
            let elements = bytes.chunks(form.size_of(array.element())).take(array.count());
            return elements.enumerate().try_for_each(|(index, element)| {
                check_record(array.element(), form, element)
                    .map_err(|error| error.within_element(index))
            });
        }
        Kind::Struct(fields) => (fields, None, 0),
        Kind::Wrapper(wrapper) => (wrapper.fields(), None, 0),
        Kind::Enum(description)
            if let Some(variant) = description.variant(description.tag().read(bytes)) =>
        {
            (variant.fields(), Some(variant.name()), description.tag().size())
        }
        _ => return Err(Error::invalid_value(layout, bytes)),
    };
    for field in fields.iter() {
        if field.layout().has_invalid_patterns() {
            check_record(field.layout(), form, &bytes[form.pick(field.offset(), packed_offset)..])
                .map_err(|error| error.within(layout, variant_name, field))?;
        }
        packed_offset += field.layout().packed_size();
    }
    Ok(())
}
