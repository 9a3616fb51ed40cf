//! Builds the Arrow array of one leaf column.
//!
//! The rows that `nulls` masks may hold any bytes, since they belong to another variant.

use std::sync::Arc;

use arrow_array::types::{Int8Type, Int32Type};
use arrow_array::{
    ArrayRef, Date32Array, DictionaryArray, Float32Array, PrimitiveArray, StringArray,
    downcast_primitive,
};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer, OffsetBuffer, ScalarBuffer};
use arrow_schema::{ArrowError, DataType};
use layout_runtime::layout::Enum;

use crate::error::{Error, Result};

/// NumPy's "not a time".
const NOT_A_TIME: i64 = i64::MIN;

fn is_valid(nulls: Option<&NullBuffer>, row: usize) -> bool {
    nulls.is_none_or(|nulls| nulls.is_valid(row))
}

/// An array of the primitive `data_type` that shares `values`.
pub(super) fn encode_numbers(
    data_type: &DataType,
    values: Buffer,
    nulls: Option<&NullBuffer>,
) -> ArrayRef {
    macro_rules! create_array {
        ($type:ty) => {
            Arc::new(PrimitiveArray::<$type>::new(values.into(), nulls.cloned()))
        };
    }
    downcast_primitive!(data_type => (create_array), _ => unreachable!("{data_type} is primitive"))
}

pub(super) fn encode_brain_floats(values: &Buffer, nulls: Option<&NullBuffer>) -> ArrayRef {
    let floats =
        values.typed_data::<u16>().iter().map(|&bits| f32::from_bits(u32::from(bits) << 16));
    Arc::new(Float32Array::new(floats.collect(), nulls.cloned()))
}

pub(super) fn encode_times(
    data_type: &DataType,
    values: Buffer,
    nulls: Option<&NullBuffer>,
) -> Result<ArrayRef> {
    let times = values.typed_data::<i64>();
    let is_time = BooleanBuffer::collect_bool(times.len(), |row| times[row] != NOT_A_TIME);
    let nulls = NullBuffer::union(nulls, Some(&is_time.into()));
    if *data_type != DataType::Date32 {
        return Ok(encode_numbers(data_type, values, nulls.as_ref()));
    }
    let days = times.iter().enumerate().map(|(row, &day)| match i32::try_from(day) {
        Err(_) if is_valid(nulls.as_ref(), row) => {
            Err(Error::value(row, format_args!("day {day} is out of range for a 32-bit date")))
        }
        day => Ok(day.unwrap_or(0)),
    });
    Ok(Arc::new(Date32Array::new(days.collect::<Result<Vec<_>>>()?.into(), nulls)))
}

/// Strings from zero-padded rows of `capacity` bytes.
pub(super) fn encode_text(
    values: &[u8],
    capacity: usize,
    nulls: Option<&NullBuffer>,
) -> Result<ArrayRef> {
    build_strings(values, capacity, nulls, |row, output| {
        let len = row.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        output.extend_from_slice(&row[..len]);
        Ok(())
    })
}

/// Strings from rows of `size / 4` code points. Trailing zeros are dropped if `is_padded`.
pub(super) fn encode_code_points(
    values: &[u8],
    size: usize,
    is_padded: bool,
    nulls: Option<&NullBuffer>,
) -> Result<ArrayRef> {
    build_strings(values, size, nulls, |row, output| {
        let mut units = row.as_chunks().0;
        while is_padded && let [rest @ .., [0, 0, 0, 0]] = units {
            units = rest;
        }
        units.iter().map(|&unit| u32::from_ne_bytes(unit)).try_for_each(|unit| {
            let character =
                char::from_u32(unit).ok_or_else(|| format!("{unit} is not a valid char"))?;
            output.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            Ok(())
        })
    })
}

fn build_strings(
    values: &[u8],
    row_size: usize,
    nulls: Option<&NullBuffer>,
    append_row: impl Fn(&[u8], &mut Vec<u8>) -> Result<(), String>,
) -> Result<ArrayRef> {
    let mut text = Vec::with_capacity(values.len());
    let mut offsets = Vec::with_capacity(values.len() / row_size + 1);
    offsets.push(0);
    for (row, bytes) in values.chunks_exact(row_size).enumerate() {
        if is_valid(nulls, row) {
            append_row(bytes, &mut text).map_err(|reason| Error::value(row, reason))?;
        }
        let end = i32::try_from(text.len());
        offsets.push(end.map_err(|_| ArrowError::OffsetOverflowError(text.len()))?);
    }
    let (offsets, text) = (OffsetBuffer::new(offsets.into()), Buffer::from_vec(text));
    match StringArray::try_new(offsets.clone(), text.clone(), nulls.cloned()) {
        Ok(strings) => Ok(Arc::new(strings)),
        Err(error) => {
            let mut rows =
                offsets.array_windows().map(|&[start, end]| &text[start as usize..end as usize]);
            let row = rows.position(|row| str::from_utf8(row).is_err());
            Err(row.map_or(error.into(), |row| Error::value(row, "the text is not valid UTF-8")))
        }
    }
}

/// The variant of each row, as an index in declaration order.
pub(super) enum VariantIndices {
    Narrow(ScalarBuffer<i8>),
    Wide(ScalarBuffer<i32>),
}

impl VariantIndices {
    /// Reads the tag of each image of `size` bytes. An unknown tag, in a masked row, gives 0.
    pub(super) fn new(description: &Enum, images: &[u8], size: usize) -> Self {
        let (tag, variants) = (description.tag(), description.variants());
        let find = |image: &[u8]| {
            let variant = description.variant(tag.read(image));
            variant.and_then(|variant| variants.element_offset(variant)).unwrap_or(0)
        };
        let images = images.chunks_exact(size);
        if variants.len() > i8::MAX as usize {
            return Self::Wide(images.map(|image| find(image) as i32).collect());
        }
        if tag.size() > 1 {
            return Self::Narrow(images.map(|image| find(image) as i8).collect());
        }
        let mut indices = [0; 256];
        for (variant, index) in variants.iter().zip(0..) {
            indices[usize::from(variant.discriminant() as u8)] = index;
        }
        Self::Narrow(images.map(|image| indices[usize::from(image[0])]).collect())
    }

    /// The rows that hold the variant at `index`.
    pub(super) fn select(&self, index: usize) -> BooleanBuffer {
        match self {
            Self::Narrow(keys) => {
                BooleanBuffer::collect_bool(keys.len(), |row| keys[row] == index as i8)
            }
            Self::Wide(keys) => {
                BooleanBuffer::collect_bool(keys.len(), |row| keys[row] == index as i32)
            }
        }
    }

    /// A dictionary of the variant names.
    pub(super) fn encode(&self, description: &Enum, nulls: Option<&NullBuffer>) -> ArrayRef {
        let names = description.variants().iter().map(|variant| variant.name());
        let (names, nulls) = (Arc::new(StringArray::from_iter_values(names)), nulls.cloned());
        match self {
            Self::Narrow(keys) => Arc::new(DictionaryArray::<Int8Type>::new(
                PrimitiveArray::new(keys.clone(), nulls),
                names,
            )),
            Self::Wide(keys) => Arc::new(DictionaryArray::<Int32Type>::new(
                PrimitiveArray::new(keys.clone(), nulls),
                names,
            )),
        }
    }
}
