//! The HDF5 type of a [`Layout`], in h5py's conventions.

use hdf5::Datatype;
use hdf5::datatype::{self as h5, CompoundMember, EnumVariant, FloatLayout, IntegerLayout};
use hdf5::types::TypeDescriptor;
use layout_runtime::Layout;
use layout_runtime::layout::{ByteOrder, Class, Enum, Field, Kind, LogicalType, Primitive, Scalar};

use crate::error::{Cause, Result};
use crate::ffi;

/// The maximum size of the description of a type in a file. HDF5 rounds the size up to 8 and stores
/// it in 16 bits; version 1.10 checks before rounding, and then writes a corrupt header.
const MAX_DESCRIPTION_SIZE: usize = (1 << 16) - 8;
/// A lower bound on the size of the description of a member, in every file format version.
const MIN_MEMBER_SIZE: usize = 8;

/// A binary floating-point format.
#[derive(Clone, Copy)]
pub(crate) struct FloatFormat {
    pub primitive: Primitive,
    exponent_bits: u8,
    fraction_bits: u8,
}

/// The floats that both HDF5 and a layout can describe.
pub(crate) const FLOATS: [FloatFormat; 4] = [
    FloatFormat { primitive: Primitive::F16, exponent_bits: 5, fraction_bits: 10 },
    FloatFormat { primitive: Primitive::Bf16, exponent_bits: 8, fraction_bits: 7 },
    FloatFormat { primitive: Primitive::F32, exponent_bits: 8, fraction_bits: 23 },
    FloatFormat { primitive: Primitive::F64, exponent_bits: 11, fraction_bits: 52 },
];

/// The members of the enum that h5py stores a `bool` as, indexed by value.
pub(crate) const BOOL_NAMES: [&str; 2] = ["FALSE", "TRUE"];
/// h5py reads an opaque type as the NumPy dtype that follows this prefix in its tag.
pub(crate) const NUMPY_TAG_PREFIX: &str = "NUMPY:";

pub(crate) fn create_record_type(layout: &Layout) -> Result<Datatype> {
    if layout.packed_size() == 0 {
        return Err(Cause::Unsupported("HDF5 has no type for records without data".into()).into());
    }
    // HDF5 takes quadratic time to build a compound or an enum, and checks its size only later.
    if u32::try_from(layout.size()).is_err()
        || subtract_members(layout, MAX_DESCRIPTION_SIZE / MIN_MEMBER_SIZE).is_none()
    {
        return Err(Cause::TypeTooLarge.into());
    }
    let datatype = create_type(layout)?;
    if ffi::get_encoded_size(&datatype)? > MAX_DESCRIPTION_SIZE {
        return Err(Cause::TypeTooLarge.into());
    }
    Ok(datatype)
}

/// `limit` minus the number of fields and variants at all depths; `None` if that is negative.
fn subtract_members(layout: &Layout, limit: usize) -> Option<usize> {
    if let Some(payload) = layout.option_payload() {
        return subtract_members(payload.layout(), limit.checked_sub(2)?);
    }
    match layout.erased().kind() {
        Kind::Array(array) => subtract_members(array.element(), limit),
        Kind::Enum(description) => limit.checked_sub(description.variants().len()),
        Kind::Struct(fields) => (fields.iter().map(Field::layout))
            .filter(|field| field.packed_size() > 0)
            .try_fold(limit, |limit, field| subtract_members(field, limit.checked_sub(1)?)),
        _ => Some(limit),
    }
}

/// The packed size of `layout` is not zero.
fn create_type(layout: &Layout) -> Result<Datatype> {
    if let Some(datatype) = create_logical_type(layout)? {
        return Ok(datatype);
    }
    match layout.kind() {
        Kind::Scalar(scalar) => create_scalar_type(*scalar),
        Kind::Opaque(_) => Ok(Datatype::opaque(layout.size())?),
        Kind::Wrapper(_) => pad_type(create_type(layout.erased())?, layout.size()),
        Kind::Enum(description) => create_enum_type(layout, description),
        Kind::Array(_) => {
            let (mut element, mut shape) = (layout, Vec::new());
            while let Kind::Array(array) = element.kind()
                && !is_string(element)
            {
                shape.push(array.count());
                let inner = array.element();
                element =
                    if inner.erased().size() == inner.size() { inner.erased() } else { inner };
            }
            check_rank(shape.len())?;
            Ok(ffi::create_array_type(&create_type(element)?, &shape)?)
        }
        Kind::Struct(fields) => {
            let stored = fields.by_offset().filter(|field| field.layout().packed_size() > 0);
            let members = stored.map(|field| create_field_member(field.name(), field));
            Ok(Datatype::compound_with_size(layout.size(), &members.collect::<Result<Vec<_>>>()?)?)
        }
    }
}

/// The wrappers of `field` are omitted: their padding becomes that of the compound.
fn create_field_member(name: &str, field: &Field) -> Result<CompoundMember> {
    Ok(create_member(name, field.offset(), create_type(field.layout().erased())?))
}

fn is_string(layout: &Layout) -> bool {
    layout.logical_type().is_some_and(LogicalType::is_byte_text)
}

/// The type of a string or a time; `None` for any other layout.
fn create_logical_type(layout: &Layout) -> Result<Option<Datatype>> {
    let create_time_type = |scalar: &Scalar, code: char, unit: &str| {
        let order = if scalar.order == ByteOrder::Little { '<' } else { '>' };
        let unit = if unit.is_empty() { String::new() } else { format!("[{unit}]") };
        let tag = format!("{NUMPY_TAG_PREFIX}{order}{code}8{unit}");
        ffi::create_tagged_opaque_type(layout.size(), &tag)
    };
    Ok(Some(match (layout.logical_type(), layout.kind()) {
        (Some(LogicalType::ByteString), _) => {
            Datatype::from_descriptor(&TypeDescriptor::FixedAscii(layout.size()))?
        }
        (Some(LogicalType::Utf8String), _) => {
            Datatype::from_descriptor(&TypeDescriptor::FixedUnicode(layout.size()))?
        }
        (Some(LogicalType::DateTime(unit)), Kind::Scalar(scalar)) => {
            create_time_type(scalar, 'M', unit)?
        }
        (Some(LogicalType::TimeDelta(unit)), Kind::Scalar(scalar)) => {
            create_time_type(scalar, 'm', unit)?
        }
        _ => return Ok(None),
    }))
}

/// HDF5's own errors do not name this limit, which applies to datasets and to array types.
pub(crate) fn check_rank(rank: usize) -> Result<()> {
    const MAX_RANK: usize = hdf5_sys::h5s::H5S_MAX_RANK as usize;
    if rank > MAX_RANK {
        let reason = format!("{rank} dimensions are more than the {MAX_RANK} that HDF5 allows");
        return Err(Cause::Unsupported(reason).into());
    }
    Ok(())
}

fn create_scalar_type(scalar: Scalar) -> Result<Datatype> {
    let create_part_type = |part: Primitive| create_scalar_type(Scalar::new(part, scalar.order));
    let create_complex_type = |part: Primitive| -> Result<Datatype> {
        Ok(Datatype::compound(&[
            create_member("r", 0, create_part_type(part)?),
            create_member("i", part.size(), create_part_type(part)?),
        ])?)
    };
    Ok(match scalar.primitive {
        Primitive::Bool => {
            let variants = [0, 1]
                .map(|value| EnumVariant { name: BOOL_NAMES[value].into(), value: value as i128 });
            Datatype::enumeration(&create_part_type(Primitive::I8)?, &variants)?
        }
        Primitive::C32 => create_complex_type(Primitive::F32)?,
        Primitive::C64 => create_complex_type(Primitive::F64)?,
        Primitive::F16 | Primitive::F32 | Primitive::F64 => create_float_type(scalar)?,
        // HDF5 could describe these, but h5py could not read them.
        Primitive::U128
        | Primitive::I128
        | Primitive::Bf16
        | Primitive::Byte
        | Primitive::LongDouble => Datatype::opaque(scalar.size())?,
        _ => create_integer_type(scalar)?,
    })
}

pub(crate) fn create_integer_type(scalar: Scalar) -> Result<Datatype> {
    let format = IntegerLayout::builder()
        .size(scalar.size() as u32)
        .bit_precision(8 * scalar.size() as u16)
        .byte_order(to_hdf5_order(scalar.order))
        .signed(scalar.primitive.class() == Class::Signed)
        .build()?;
    Ok(Datatype::from_integer_layout(&format)?)
}

/// `scalar` is one of [`FLOATS`].
pub(crate) fn create_float_type(scalar: Scalar) -> Result<Datatype> {
    let float = FLOATS.into_iter().find(|float| float.primitive == scalar.primitive);
    let FloatFormat { exponent_bits, fraction_bits, .. } = float.expect("`scalar` is a float");
    let format = FloatLayout::builder()
        .size(scalar.size() as u32)
        .bit_precision(8 * scalar.size() as u16)
        .byte_order(to_hdf5_order(scalar.order))
        .sign_position(exponent_bits + fraction_bits)
        .exponent_position(fraction_bits)
        .exponent_size(exponent_bits)
        .exponent_bias((1 << (exponent_bits - 1)) - 1)
        .mantissa_position(0)
        .mantissa_size(fraction_bits)
        .normalization(h5::Normalization::Implied)
        .build()?;
    Ok(Datatype::from_float_layout(&format)?)
}

fn create_enum_type(layout: &Layout, description: &Enum) -> Result<Datatype> {
    let (size, tag_size) = (layout.size(), description.tag().size());
    if tag_size > size_of::<u64>() {
        return Ok(Datatype::opaque(size)?);
    }
    let variants: Vec<_> = (description.variants().iter())
        .map(|variant| EnumVariant { name: variant.name().into(), value: variant.discriminant() })
        .collect();
    let tag = Datatype::enumeration(&create_integer_type(description.tag())?, &variants)?;
    if !layout.has_data_enum() {
        return pad_type(tag, size);
    }
    let payload = match layout.option_payload() {
        Some(payload) => create_field_member("value", payload)?,
        None => create_member("data", tag_size, Datatype::opaque(size - tag_size)?),
    };
    Ok(Datatype::compound_with_size(size, &[create_member("tag", 0, tag), payload])?)
}

/// Only a compound can have padding, so a padded value becomes the only member of one.
fn pad_type(value: Datatype, size: usize) -> Result<Datatype> {
    if value.size() == size {
        return Ok(value);
    }
    Ok(Datatype::compound_with_size(size, &[create_member("value", 0, value)])?)
}

fn create_member(name: &str, offset: usize, datatype: Datatype) -> CompoundMember {
    CompoundMember { name: name.into(), offset, datatype }
}

fn to_hdf5_order(order: ByteOrder) -> h5::ByteOrder {
    match order {
        ByteOrder::Little => h5::ByteOrder::LittleEndian,
        ByteOrder::Big => h5::ByteOrder::BigEndian,
    }
}
