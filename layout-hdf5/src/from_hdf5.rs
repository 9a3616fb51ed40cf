//! Infers the [`Layout`] of an HDF5 type, whichever program wrote it.

use hdf5::Datatype;
use hdf5::datatype::{self as h5, CompoundMember, FloatLayout, StringPadding};
use layout_runtime::Layout;
use layout_runtime::layout::{
    ByteOrder, Enum, Field, Fields, Kind, LogicalType, Opaque, Primitive, Scalar, Variant,
};

use crate::codec::{Codec, ValueKind};
use crate::error::{Cause, Result};
use crate::ffi::{self, Class};
use crate::to_hdf5::{self, BOOL_NAMES, FLOATS, NUMPY_TAG_PREFIX};

/// A layout, and how to obtain bytes of that layout from HDF5.
pub(crate) struct Description {
    pub layout: Layout,
    pub access: Access,
    /// The members that are translated after a read and before a write.
    pub codecs: Vec<Codec>,
}

/// Which of the stored bytes HDF5 can transfer. It only copies them.
pub(crate) enum Access {
    Whole,
    /// The members of `memory_type`, which omits the unreadable ones.
    Partial {
        memory_type: Datatype,
        /// Whether a write preserves the omitted members. HDF5 1.10 zeroes those inside an array.
        is_writable: bool,
    },
    /// None. The layout is opaque state whose name gives the reason, so it matches no Rust type.
    Unreadable,
}

impl Description {
    pub(crate) fn from_datatype(datatype: &Datatype) -> Result<Self> {
        describe_type(datatype, Layout::MAX_DEPTH)
    }

    fn new(layout: Layout, codec: Option<Codec>) -> Self {
        Self { layout, access: Access::Whole, codecs: codec.into_iter().collect() }
    }

    fn scalar(scalar: Scalar, codec: Option<Codec>) -> Self {
        Self::new(Layout::scalar(scalar), codec)
    }

    fn unreadable(datatype: &Datatype, type_name: &str) -> Result<Self> {
        let state = Opaque::owned(format!("HDF5 {type_name}"), Vec::new(), ByteOrder::NATIVE);
        let layout = Layout::owned("", datatype.size(), 1, Kind::Opaque(state))?;
        Ok(Self { layout, access: Access::Unreadable, codecs: Vec::new() })
    }
}

fn describe_type(datatype: &Datatype, max_depth: usize) -> Result<Description> {
    let too_deep =
        || Cause::Unsupported(format!("types are nested more than {} deep", Layout::MAX_DEPTH));
    let inner_depth = || max_depth.checked_sub(1).ok_or_else(too_deep);
    match ffi::get_class(datatype) {
        Class::Integer => describe_integer(datatype),
        Class::Bitfield => describe_bitfield(datatype),
        Class::Float => describe_float(datatype),
        Class::Complex => describe_complex(datatype),
        Class::Time => describe_time(datatype),
        Class::FixedString { is_utf8 } => describe_string(datatype, is_utf8),
        Class::Opaque => describe_opaque(datatype),
        Class::Enum => describe_enum(datatype),
        Class::Array => describe_array(datatype, inner_depth()?),
        Class::Compound => describe_compound(datatype, inner_depth()?),
        Class::Other(name) => Description::unreadable(datatype, name),
    }
}

fn get_byte_order(datatype: &Datatype) -> Option<ByteOrder> {
    match datatype.byte_order() {
        h5::ByteOrder::LittleEndian => Some(ByteOrder::Little),
        h5::ByteOrder::BigEndian => Some(ByteOrder::Big),
        _ => None,
    }
}

/// The integer with the size and the byte order of `datatype`, if Rust has one.
fn find_integer(datatype: &Datatype, is_signed: bool) -> Option<Scalar> {
    Some(Scalar::new(Primitive::integer(is_signed, datatype.size())?, get_byte_order(datatype)?))
}

fn describe_integer(datatype: &Datatype) -> Result<Description> {
    let format = datatype.integer_layout()?;
    let Some(scalar) = find_integer(datatype, format.signed()) else {
        return Description::unreadable(datatype, "integer of an odd size");
    };
    let bit_count = usize::from(format.bit_precision());
    if bit_count == 8 * scalar.size() {
        return Ok(Description::scalar(scalar, None));
    }
    let (standard, name) = (to_hdf5::create_integer_type(scalar)?, format!("{bit_count} bits"));
    let codec = Codec::from_types(datatype, standard, ValueKind::Integer, name)?;
    Ok(Description::scalar(scalar, Some(codec)))
}

/// PyTables stores a `bool` as a bitfield of one bit.
fn describe_bitfield(datatype: &Datatype) -> Result<Description> {
    let Some(scalar) = find_integer(datatype, false) else {
        return Description::unreadable(datatype, "bitfield of an odd size");
    };
    let format = datatype.bitfield_layout()?;
    let (bit_count, full_bit_count) = (format.bit_precision(), 8 * scalar.size() as u16);
    if bit_count == full_bit_count {
        return Ok(Description::scalar(scalar, None));
    }
    let full_format = format.to_builder().bit_offset(0).bit_precision(full_bit_count).build()?;
    let (standard, name) =
        (Datatype::from_bitfield_layout(&full_format)?, format!("{bit_count} bits"));
    let codec = Codec::from_types(datatype, standard, ValueKind::Integer, name)?;
    Ok(Description::scalar(scalar, Some(codec)))
}

fn describe_float(datatype: &Datatype) -> Result<Description> {
    let candidates = FLOATS.into_iter().filter(|float| float.primitive.size() == datatype.size());
    for float in candidates {
        let Some(order) = get_byte_order(datatype) else { break };
        let scalar = Scalar::new(float.primitive, order);
        if to_hdf5::create_float_type(scalar)? == *datatype {
            return Ok(Description::scalar(scalar, None));
        }
        if matches!(float.primitive, Primitive::F32 | Primitive::F64) {
            let scalar = Scalar::native(float.primitive);
            let (format, standard) =
                (datatype.float_layout()?, to_hdf5::create_float_type(scalar)?);
            if is_float_subset(&format, &standard.float_layout()?) {
                let name = format!("a {}-bit float exactly", format.bit_precision());
                let codec = Codec::from_types(datatype, standard, ValueKind::Float, name)?;
                return Ok(Description::scalar(scalar, Some(codec)));
            }
        }
    }
    Description::unreadable(datatype, "float of an unknown format")
}

/// Whether every value of `narrow`, such as a float for the n-bit filter, is a value of `wide`.
fn is_float_subset(narrow: &FloatLayout, wide: &FloatLayout) -> bool {
    let max_exponent = |format: &FloatLayout| {
        (1_i64 << format.exponent_size()) - i64::from(format.exponent_bias())
    };
    narrow.normalization() == wide.normalization()
        && narrow.mantissa_size() <= wide.mantissa_size()
        && narrow.exponent_size() <= wide.exponent_size()
        && narrow.exponent_bias() <= wide.exponent_bias()
        && max_exponent(narrow) <= max_exponent(wide)
}

/// HDF5 2's complex number is two floats, the real part first.
fn describe_complex(datatype: &Datatype) -> Result<Description> {
    let part = describe_float(&ffi::get_base_type(datatype)?)?;
    let Kind::Scalar(scalar) = part.layout.kind() else {
        return Description::unreadable(datatype, "complex number of an unknown format");
    };
    let size = scalar.size();
    let layout = match scalar.primitive {
        Primitive::F32 => Layout::scalar(Scalar::new(Primitive::C32, scalar.order)),
        Primitive::F64 => Layout::scalar(Scalar::new(Primitive::C64, scalar.order)),
        _ => {
            let fields = [("r", 0), ("i", size)]
                .map(|(name, offset)| Field::owned(name, offset, part.layout.clone()));
            Layout::owned("", 2 * size, 1, Kind::Struct(Fields::owned(fields.into())))?
        }
    };
    Ok(Description::new(
        layout,
        part.codecs.into_iter().next().map(|codec| codec.in_array(2, size)),
    ))
}

/// HDF5 gives its time class no meaning. These are those of PyTables' `Time32` and `Time64`.
fn describe_time(datatype: &Datatype) -> Result<Description> {
    Ok(match (datatype.size(), get_byte_order(datatype)) {
        (4, Some(order)) => Description::scalar(Scalar::new(Primitive::I32, order), None),
        (8, Some(order)) => {
            Description::scalar(Scalar::native(Primitive::F64), Some(Codec::timeval(order)))
        }
        _ => Description::unreadable(datatype, "time of an odd size")?,
    })
}

fn describe_string(datatype: &Datatype, is_utf8: bool) -> Result<Description> {
    let logical_type = if is_utf8 { LogicalType::Utf8String } else { LogicalType::ByteString };
    let layout = create_byte_array(Primitive::U8, datatype.size())?.with_logical_type(logical_type);
    // C leaves arbitrary bytes after the terminator, and Fortran pads with spaces.
    let (kind, padding_name) = match datatype.string_padding()? {
        StringPadding::NullPadded => return Ok(Description::new(layout, None)),
        StringPadding::NullTerminated => (ValueKind::NullTerminatedString, "null-terminated"),
        StringPadding::SpacePadded => (ValueKind::SpacePaddedString, "space-padded"),
    };
    let standard = datatype.with_string_padding(StringPadding::NullPadded)?;
    let name = format!("a {padding_name} string of {} bytes", datatype.size());
    Ok(Description::new(layout, Some(Codec::from_types(datatype, standard, kind, name)?)))
}

fn describe_opaque(datatype: &Datatype) -> Result<Description> {
    let layout = match parse_time_tag(&ffi::get_opaque_tag(datatype)) {
        Some(layout) if layout.size() == datatype.size() => layout,
        _ => create_byte_array(Primitive::Byte, datatype.size())?,
    };
    Ok(Description::new(layout, None))
}

/// Parses the tag that h5py gives to a NumPy time, such as `NUMPY:<M8[ms]`.
fn parse_time_tag(tag: &str) -> Option<Layout> {
    let (code, unit) = tag.strip_prefix(NUMPY_TAG_PREFIX)?.split_at_checked(3)?;
    let unit = if unit.is_empty() { unit } else { unit.strip_prefix('[')?.strip_suffix(']')? };
    let unit = String::from(unit).into();
    let (order, logical_type) = match code.as_bytes() {
        [order, b'M', b'8'] => (order, LogicalType::DateTime(unit)),
        [order, b'm', b'8'] => (order, LogicalType::TimeDelta(unit)),
        _ => return None,
    };
    let order = match order {
        b'<' => ByteOrder::Little,
        b'>' => ByteOrder::Big,
        _ => return None,
    };
    Some(Layout::scalar(Scalar::new(Primitive::I64, order)).with_logical_type(logical_type))
}

fn create_byte_array(byte: Primitive, len: usize) -> Result<Layout> {
    Ok(Layout::array(Layout::scalar(Scalar::native(byte)), len)?)
}

fn describe_enum(datatype: &Datatype) -> Result<Description> {
    let base = describe_integer(&datatype.base()?)?;
    let Kind::Scalar(tag) = *base.layout.kind() else {
        return Description::unreadable(datatype, "enum of an odd size");
    };
    let mut variants = Vec::new();
    for mut variant in datatype.encoded_enum_variants()? {
        base.codecs.iter().try_for_each(|codec| codec.decode(&mut variant.value, tag.size()))?;
        variants.push(Variant::owned(variant.name, tag.read(&variant.value), Fields::NONE));
    }
    // HDF5 reorders the members internally, so their order carries no information.
    variants.sort_by_key(Variant::discriminant);
    let names = variants.iter().map(|variant| (variant.name(), variant.discriminant()));
    let layout = if tag.size() == 1 && names.eq(BOOL_NAMES.into_iter().zip(0..)) {
        Layout::scalar(Scalar::native(Primitive::Bool))
    } else {
        Layout::owned("", tag.size(), 1, Kind::Enum(Enum::owned(tag, variants)))?
    };
    Ok(Description { layout, ..base })
}

fn describe_array(datatype: &Datatype, max_depth: usize) -> Result<Description> {
    let element = describe_type(&datatype.base()?, max_depth)?;
    let (shape, stride) = (ffi::get_array_shape(datatype)?, element.layout.size());
    let access = match element.access {
        Access::Partial { memory_type, .. } => {
            let memory_type = ffi::create_array_type(&memory_type, &shape)?;
            Access::Partial { memory_type, is_writable: false }
        }
        access => access,
    };
    let layout = element.layout.in_arrays(&shape)?;
    let count = layout.size().checked_div(stride).unwrap_or(0);
    let codecs = element.codecs.into_iter().map(|codec| codec.in_array(count, stride)).collect();
    Ok(Description { layout, access, codecs })
}

fn describe_compound(datatype: &Datatype, max_depth: usize) -> Result<Description> {
    let mut members = datatype.compound_members()?;
    members.sort_by_key(|member| member.offset);
    let (mut fields, mut codecs, mut readable_members) = (Vec::new(), Vec::new(), Vec::new());
    let (mut is_whole, mut is_writable) = (true, true);
    for member in members {
        let description = describe_type(&member.datatype, max_depth)?;
        fields.push(Field::owned(member.name.clone(), member.offset, description.layout));
        codecs.extend(description.codecs.into_iter().map(|codec| codec.in_compound(member.offset)));
        is_whole &= matches!(description.access, Access::Whole);
        match description.access {
            Access::Whole => readable_members.push(member),
            Access::Partial { memory_type, is_writable: is_member_writable } => {
                is_writable &= is_member_writable;
                readable_members.push(CompoundMember { datatype: memory_type, ..member });
            }
            Access::Unreadable => {}
        }
    }
    let access = if is_whole {
        Access::Whole
    } else if readable_members.is_empty() {
        Access::Unreadable
    } else {
        let memory_type = Datatype::compound_with_size(datatype.size(), &readable_members)?;
        Access::Partial { memory_type, is_writable }
    };
    let layout = Layout::owned("", datatype.size(), 1, Kind::Struct(Fields::owned(fields)))?;
    Ok(Description { layout, access, codecs })
}
