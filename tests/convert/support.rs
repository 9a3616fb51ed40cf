//! Layouts as a file would describe them, and small conversions in one call.

use layout_runtime::convert::{Converter, Matching};
use layout_runtime::layout::{ByteOrder, Field, Fields, Kind, Primitive, Scalar};
use layout_runtime::{Datatype, Error, Layout, image};

pub const NUMBERS: [Primitive; 14] = {
    use Primitive::*;
    [U8, U16, U32, U64, U128, I8, I16, I32, I64, I128, F16, Bf16, F32, F64]
};

/// The order that this machine does not have.
pub const FOREIGN: ByteOrder = match ByteOrder::NATIVE {
    ByteOrder::Little => ByteOrder::Big,
    ByteOrder::Big => ByteOrder::Little,
};

/// Whether the integers could be the bits of the floats.
pub fn is_ambiguous(from: Primitive, to: Primitive) -> bool {
    matches!((from, to), (Primitive::U16 | Primitive::I16, Primitive::F16 | Primitive::Bf16))
}

pub fn bytes_of_bits(scalar: Scalar, bits: u128) -> Vec<u8> {
    let mut bytes = bits.to_le_bytes()[..scalar.size()].to_vec();
    if scalar.order == ByteOrder::Big {
        bytes.reverse();
    }
    bytes
}

/// `value` has to fit.
pub fn bytes_of_integer(scalar: Scalar, value: i128) -> Vec<u8> {
    let bits = match scalar.primitive {
        Primitive::F16 => half::f16::from_f64(value as f64).to_bits().into(),
        Primitive::Bf16 => half::bf16::from_f64(value as f64).to_bits().into(),
        Primitive::F32 => (value as f32).to_bits().into(),
        Primitive::F64 => (value as f64).to_bits().into(),
        _ => value as u128,
    };
    bytes_of_bits(scalar, bits)
}

pub fn clone_layout<T: Datatype>() -> Layout {
    T::LAYOUT.clone()
}

/// A scalar as a NumPy dtype or an HDF5 type describes it.
pub fn create_inferred_scalar(primitive: Primitive) -> Layout {
    Layout::scalar(Scalar::native(primitive))
}

pub fn create_foreign_scalar(primitive: Primitive) -> Layout {
    Layout::scalar(Scalar::new(primitive, FOREIGN))
}

/// NumPy's `V<len>`.
pub fn create_raw_bytes(len: usize) -> Layout {
    Layout::array(Layout::scalar(Scalar::native(Primitive::Byte)), len).unwrap()
}

/// A struct of these fields with no gaps, and then `padding` bytes.
pub fn create_padded_struct<const N: usize>(
    fields: [(&'static str, Layout); N],
    padding: usize,
) -> Layout {
    let mut end = 0;
    let fields = fields.map(|(name, layout)| {
        end += layout.size();
        Field::owned(name, end - layout.size(), layout)
    });
    Layout::owned("", end + padding, 1, Kind::Struct(Fields::owned(fields.into()))).unwrap()
}

pub fn create_packed_struct<const N: usize>(fields: [(&'static str, Layout); N]) -> Layout {
    create_padded_struct(fields, 0)
}

pub fn read<T: Datatype>(stored: &Layout, bytes: &[u8]) -> Result<Vec<T>, Error> {
    Ok(Converter::new(stored, Matching::Exact).unwrap().convert(bytes)?.into_vec())
}

pub fn read_with_guesses<T: Datatype>(stored: &Layout, bytes: &[u8]) -> Result<Vec<T>, Error> {
    let converter = Converter::new(stored, Matching::Exact.allow_guesses()).unwrap();
    Ok(converter.convert(bytes)?.into_vec())
}

pub fn evolve<Old: Datatype, New: Datatype>(records: &[Old]) -> Result<Vec<New>, Error> {
    read(Old::LAYOUT, &image(records))
}

/// The path and the change of each obstacle.
pub fn list_obstacles<T: Datatype>(stored: &Layout) -> Vec<String> {
    let mismatch = Converter::<T>::new(stored, Matching::Exact).unwrap_err();
    mismatch.obstacles().map(|row| format!("{}: {}", row.path(), row.change())).collect()
}
