//! Extracts the bytes of one leaf column from an Arrow array, whose unmasked rows are not null.

use std::collections::HashMap;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, ArrayRef, Float32Array, downcast_integer_array};
use arrow_buffer::{ArrowNativeType, Buffer};
use arrow_cast::cast;
use arrow_schema::DataType;
use layout_runtime::layout::{Enum, Escaped, Variant};

use super::source::Rows;
use crate::error::{Error, Result};

/// The type of the values, seen through a dictionary.
pub(super) fn get_value_type(array: &dyn Array) -> &DataType {
    match array.data_type() {
        DataType::Dictionary(_, values) => values,
        data_type => data_type,
    }
}

/// The values of a primitive or fixed-size binary array, with no copy.
pub(super) fn get_values(array: &dyn Array, value_size: usize) -> Buffer {
    let data = array.to_data();
    data.buffers()[0].slice_with_length(data.offset() * value_size, data.len() * value_size)
}

/// Casts `array` to `data_type`. A row that does not convert is an error with `reason`.
pub(super) fn cast_rows(
    array: &dyn Array,
    data_type: &DataType,
    rows: Rows<'_>,
    reason: impl FnOnce() -> String,
) -> Result<ArrayRef> {
    let converted = cast(array, data_type)?;
    rows.find_null(converted.nulls()).map_or(Ok(converted), |row| Err(Error::value(row, reason())))
}

/// The upper half of each of `floats`, whose lower half must be zero.
pub(super) fn decode_brain_floats(floats: &Float32Array, rows: Rows<'_>) -> Result<Buffer> {
    let halves = floats.values().iter().enumerate().map(|(row, float)| match float.to_bits() {
        bits if bits as u16 == 0 || !rows.is_active(row) => Ok((bits >> 16) as u16),
        _ => Err(Error::value(row, format_args!("{float} does not fit bf16 exactly"))),
    });
    halves.collect::<Result<_>>().map(Buffer::from_vec)
}

/// The `i64` counts of times in the unit of `data_type`. A time zone does not change them.
pub(super) fn decode_times(
    array: &dyn Array,
    data_type: &DataType,
    rows: Rows<'_>,
) -> Result<Buffer> {
    let stored_type = match get_value_type(array) {
        DataType::Timestamp(unit, _) => &DataType::Timestamp(*unit, None),
        other => other,
    };
    let to_counts =
        |times: &dyn Array| cast(&cast(times, get_value_type(times))?, &DataType::Int64);
    let counts = to_counts(array)?;
    if stored_type == data_type {
        return Ok(get_values(&counts, 8));
    }
    let converted = cast(&cast(&counts, stored_type)?, data_type)?;
    let restored = to_counts(&cast(&converted, stored_type)?)?;
    let mut pairs = counts
        .as_primitive::<Int64Type>()
        .iter()
        .zip(restored.as_primitive::<Int64Type>())
        .enumerate();
    match pairs.find(|&(row, (stored, restored))| stored != restored && rows.is_active(row)) {
        Some((row, _)) => {
            Err(Error::value(row, format_args!("the time does not fit {data_type} exactly")))
        }
        None => Ok(get_values(&to_counts(&converted)?, 8)),
    }
}

/// Calls `visit` with the index and the bytes of each unmasked string. An error names that row.
pub(super) fn for_each_string(
    array: &dyn Array,
    rows: Rows<'_>,
    mut visit: impl FnMut(usize, &[u8]) -> Result<(), String>,
) -> Result<()> {
    let mut visit = |(row, string): (usize, Option<&[u8]>)| match string {
        Some(string) if rows.is_active(row) => {
            visit(row, string).map_err(|reason| Error::value(row, reason))
        }
        _ => Ok(()),
    };
    if let Some(strings) = array.as_string_opt::<i32>() {
        return strings
            .iter()
            .map(|string| string.map(str::as_bytes))
            .enumerate()
            .try_for_each(visit);
    }
    let strings = cast(&cast(array, get_value_type(array))?, &DataType::BinaryView)?;
    strings.as_binary_view().iter().enumerate().try_for_each(&mut visit)
}

/// Zero-padded rows of `capacity` bytes.
pub(super) fn decode_text(array: &dyn Array, capacity: usize, rows: Rows<'_>) -> Result<Buffer> {
    let mut text = vec![0; rows.count * capacity];
    for_each_string(array, rows, |row, string| {
        if string.len() > capacity {
            return Err(format!(
                "a string of {} bytes does not fit {capacity} bytes",
                string.len()
            ));
        }
        if string.ends_with(&[0]) {
            return Err("a string cannot end with a NUL character".into());
        }
        text[row * capacity..][..string.len()].copy_from_slice(string);
        Ok(())
    })?;
    Ok(Buffer::from_vec(text))
}

/// Rows of exactly `size` bytes.
pub(super) fn decode_bytes(array: &dyn Array, size: usize, rows: Rows<'_>) -> Result<Buffer> {
    let mut bytes = vec![0; rows.count * size];
    for_each_string(array, rows, |row, value| {
        if value.len() != size {
            return Err(format!("the value has {} bytes where {size} are expected", value.len()));
        }
        bytes[row * size..][..size].copy_from_slice(value);
        Ok(())
    })?;
    Ok(Buffer::from_vec(bytes))
}

/// The code point of each string of one character.
pub(super) fn decode_chars(array: &dyn Array, rows: Rows<'_>) -> Result<Buffer> {
    let mut code_points = vec![0_u32; rows.count];
    for_each_string(array, rows, |row, string| {
        let character = str::from_utf8(string).ok().and_then(|text| text.parse::<char>().ok());
        code_points[row] = character.ok_or("the string is not one character")?.into();
        Ok(())
    })?;
    Ok(Buffer::from_vec(code_points))
}

/// The index of the variant that each string names. Masked rows give any valid index.
pub(super) fn decode_variant_indices(
    array: &dyn Array,
    description: &Enum,
    rows: Rows<'_>,
) -> Result<Vec<u32>> {
    const UNKNOWN: u32 = u32::MAX;
    let variants = || description.variants().iter().zip(0..);
    let aliases = variants()
        .flat_map(|(variant, index)| variant.aliases().iter().map(move |&alias| (alias, index)));
    // Later entries replace earlier ones, so names have priority over aliases.
    let by_name: HashMap<&[u8], u32> = (aliases
        .chain(variants().map(|(variant, index)| (variant.name(), index))))
    .map(|(name, index)| (name.as_bytes(), index))
    .collect();
    let look_up = |names: &dyn Array| {
        let mut indices = vec![UNKNOWN; names.len()];
        for_each_string(names, Rows { count: names.len(), mask: None }, |row, name| {
            indices[row] = by_name.get(name).copied().unwrap_or(UNKNOWN);
            Ok(())
        })
        .map(|()| indices)
    };
    let mut indices = match array.as_any_dictionary_opt() {
        None => look_up(array)?,
        Some(dictionary) => {
            let (by_key, keys) = (look_up(dictionary.values())?, dictionary.keys());
            downcast_integer_array!(
                keys => keys.values().iter().map(|key| by_key.get(key.as_usize()).copied().unwrap_or(UNKNOWN)).collect(),
                other => unreachable!("the keys of a dictionary are integers, not {other}")
            )
        }
    };
    if indices.iter().max() == Some(&UNKNOWN) {
        for (row, index) in indices.iter_mut().enumerate().filter(|(_, index)| **index == UNKNOWN) {
            if rows.is_active(row) {
                let name = arrow_cast::display::array_value_to_string(array, row)?;
                return Err(Error::value(
                    row,
                    format_args!("there is no variant `{}`", Escaped(&name)),
                ));
            }
            *index = 0;
        }
    }
    Ok(indices)
}

/// The tag of the variant at each of `indices`.
pub(super) fn to_tags(description: &Enum, indices: &[u32]) -> Buffer {
    fn collect<N: ArrowNativeType>(
        variants: &[Variant],
        indices: &[u32],
        truncate: impl Fn(i128) -> N,
    ) -> Buffer {
        let tags: Vec<N> =
            variants.iter().map(|variant| truncate(variant.discriminant())).collect();
        Buffer::from_vec(indices.iter().map(|&index| tags[index as usize]).collect())
    }
    let variants = description.variants();
    match description.tag().size() {
        1 => collect(variants, indices, |tag| tag as u8),
        2 => collect(variants, indices, |tag| tag as u16),
        4 => collect(variants, indices, |tag| tag as u32),
        8 => collect(variants, indices, |tag| tag as u64),
        _ => collect(variants, indices, |tag| tag),
    }
}
