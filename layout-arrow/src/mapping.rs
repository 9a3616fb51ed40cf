//! The one mapping from layouts to Arrow types. Both directions follow it.

use arrow_schema::{ArrowError, DataType, Metadata, TimeUnit};
use layout_runtime::Layout;
use layout_runtime::layout::{Array, ByteOrder, Enum, Field, Kind, LogicalType, Primitive};

/// The column of a record that is not a struct.
pub(crate) const VALUE_COLUMN: &str = "value";
/// The child of an enum with data that holds the names of its variants.
pub(crate) const VARIANT_COLUMN: &str = "variant";
/// The children of a complex number.
pub(crate) const COMPLEX_COLUMNS: [&str; 2] = ["re", "im"];

const UNIT_KEY: &str = "unit";
const DATETIME_KEY: &str = "datetime";
const TIMEDELTA_KEY: &str = "timedelta";
const OPAQUE_KEY: &str = "opaque";
const TYPE_KEY: &str = "type";

const NUMBERS: [(Primitive, DataType); 11] = [
    (Primitive::F64, DataType::Float64),
    (Primitive::F32, DataType::Float32),
    (Primitive::F16, DataType::Float16),
    (Primitive::U8, DataType::UInt8),
    (Primitive::U16, DataType::UInt16),
    (Primitive::U32, DataType::UInt32),
    (Primitive::U64, DataType::UInt64),
    (Primitive::I8, DataType::Int8),
    (Primitive::I16, DataType::Int16),
    (Primitive::I32, DataType::Int32),
    (Primitive::I64, DataType::Int64),
];

/// NumPy's names for Arrow's time units.
const TIME_UNITS: [(&str, TimeUnit); 4] = [
    ("s", TimeUnit::Second),
    ("ms", TimeUnit::Millisecond),
    ("us", TimeUnit::Microsecond),
    ("ns", TimeUnit::Nanosecond),
];

/// How a layout, seen through any wrappers, is represented in Arrow.
pub(crate) enum Mapping<'a> {
    /// It holds no data, and has no column.
    Omitted,
    /// A struct or tuple: a struct array.
    Struct(&'a [Field]),
    /// A tuple struct of one field: that field.
    Newtype(&'a Field),
    /// An array: a fixed-size list.
    List(&'a Array),
    /// An `Option`: its payload, which is null for `None`.
    Nullable(&'a Field),
    /// A fieldless enum: a dictionary of variant names.
    Dictionary(&'a Enum),
    /// An enum with data: a struct of such a dictionary and a nullable child for each payload.
    Variants(&'a Enum),
    /// A string of one-byte code units: UTF-8.
    Text,
    /// A `char`, or a string of code points: UTF-8.
    CodePoints,
    Bool,
    /// A number that Arrow stores with the same bits.
    Number(DataType),
    /// A `bf16`, which Arrow lacks: `Float32`.
    BrainFloat,
    /// A complex number: a struct of two floats of this type.
    Complex(DataType),
    /// A timestamp, date or duration. NumPy's `NaT` is null.
    Time(DataType),
    /// Opaque state, raw bytes or a number wider than 64 bits: fixed-size binary.
    Binary,
}

impl<'a> Mapping<'a> {
    pub(crate) fn of(layout: &'a Layout) -> Self {
        let layout = layout.erased();
        match (layout.kind(), layout.logical_type()) {
            _ if layout.packed_size() == 0 => Self::Omitted,
            (Kind::Struct(fields), _) => Self::of_fields(fields),
            (Kind::Array(_), Some(LogicalType::Utf32String)) => Self::CodePoints,
            (Kind::Array(_), Some(text)) if text.is_byte_text() => Self::Text,
            (Kind::Array(array), None) if !is_raw_byte(array.element()) => Self::List(array),
            (Kind::Enum(description), _) => match layout.option_payload() {
                Some(payload) if has_required_column(payload.layout()) => Self::Nullable(payload),
                _ if layout.has_data_enum() => Self::Variants(description),
                _ => Self::Dictionary(description),
            },
            (Kind::Scalar(scalar), logical_type) => match scalar.primitive {
                Primitive::I64 if let Some(time) = logical_type.and_then(to_time_type) => {
                    Self::Time(time)
                }
                Primitive::Bool => Self::Bool,
                Primitive::Char => Self::CodePoints,
                Primitive::Bf16 => Self::BrainFloat,
                Primitive::C32 => Self::Complex(DataType::Float32),
                Primitive::C64 => Self::Complex(DataType::Float64),
                primitive => to_number_type(primitive).map_or(Self::Binary, Self::Number),
            },
            _ => Self::Binary,
        }
    }

    /// The mapping of the fields of a struct or variant.
    pub(crate) fn of_fields(fields: &'a [Field]) -> Self {
        match fields {
            [field] if field.name() == "0" => Self::Newtype(field),
            _ => Self::Struct(fields),
        }
    }
}

fn is_raw_byte(layout: &Layout) -> bool {
    matches!(layout.erased().kind(), Kind::Scalar(scalar) if scalar.primitive == Primitive::Byte)
}

/// Whether some column of `layout` is never null, so that `Some` can be told from `None`.
fn has_required_column(layout: &Layout) -> bool {
    match Mapping::of(layout) {
        Mapping::Omitted | Mapping::Nullable(_) => false,
        Mapping::Newtype(_) | Mapping::Struct(_) => {
            layout.fields().iter().any(|field| has_required_column(field.layout()))
        }
        _ => true,
    }
}

/// Whether the top-level columns of a table are the children of `record`, as opposed to `record`
/// being the single column [`VALUE_COLUMN`].
pub(crate) fn has_named_columns(record: &Layout) -> bool {
    match Mapping::of(record) {
        Mapping::Newtype(field) => has_named_columns(field.layout()),
        Mapping::Omitted | Mapping::Struct(_) | Mapping::Variants(_) | Mapping::Complex(_) => true,
        _ => false,
    }
}

fn to_number_type(primitive: Primitive) -> Option<DataType> {
    NUMBERS.iter().find(|(number, _)| *number == primitive).map(|(_, number)| number.clone())
}

pub(crate) fn from_number_type(data_type: &DataType) -> Option<Primitive> {
    NUMBERS.iter().find(|(_, number)| number == data_type).map(|&(number, _)| number)
}

fn to_time_type(logical_type: &LogicalType) -> Option<DataType> {
    let find = |name: &str| TIME_UNITS.iter().find(|unit| unit.0 == name).map(|unit| unit.1);
    match logical_type {
        LogicalType::DateTime(unit) if unit == "D" => Some(DataType::Date32),
        LogicalType::DateTime(unit) => Some(DataType::Timestamp(find(unit)?, None)),
        LogicalType::TimeDelta(unit) => Some(DataType::Duration(find(unit)?)),
        _ => None,
    }
}

pub(crate) fn from_time_type(data_type: &DataType) -> Option<LogicalType> {
    let find = |unit| TIME_UNITS.iter().find(|row| row.1 == unit).map(|row| row.0.into());
    match *data_type {
        DataType::Date32 => Some(LogicalType::DateTime("D".into())),
        DataType::Date64 => Some(LogicalType::DateTime("ms".into())),
        DataType::Timestamp(unit, _) => find(unit).map(LogicalType::DateTime),
        DataType::Duration(unit) => find(unit).map(LogicalType::TimeDelta),
        _ => None,
    }
}

/// What the Arrow type of the leaf `layout` does not say: its unit, or what its bytes are.
pub(crate) fn to_metadata(layout: &Layout) -> Metadata {
    let layout = layout.erased();
    let (key, value) = match (layout.kind(), layout.logical_type()) {
        (_, Some(time)) if to_time_type(time).is_some() => return Metadata::new(),
        (_, Some(LogicalType::Unit(unit))) => (UNIT_KEY, unit.to_string()),
        (_, Some(LogicalType::DateTime(unit))) => (DATETIME_KEY, unit.to_string()),
        (_, Some(LogicalType::TimeDelta(unit))) => (TIMEDELTA_KEY, unit.to_string()),
        (Kind::Opaque(opaque), _) if opaque.order() == ByteOrder::NATIVE => {
            (OPAQUE_KEY, opaque.name().into())
        }
        (Kind::Opaque(opaque), _) => (OPAQUE_KEY, format!("{} (byte-swapped)", opaque.name())),
        (Kind::Scalar(scalar), _) if scalar.primitive.word_size() > 8 => {
            (TYPE_KEY, scalar.primitive.name().into())
        }
        _ => return Metadata::new(),
    };
    Metadata::from([(key, value)])
}

/// The logical type that [`to_metadata`] recorded for a number.
pub(crate) fn get_logical_type(metadata: &Metadata) -> Option<LogicalType> {
    let get = |key| metadata.get(key).map(|unit| unit.clone().into());
    (get(UNIT_KEY).map(LogicalType::Unit))
        .or_else(|| get(DATETIME_KEY).map(LogicalType::DateTime))
        .or_else(|| get(TIMEDELTA_KEY).map(LogicalType::TimeDelta))
}

/// The name that [`to_metadata`] recorded for the contents of a binary column.
pub(crate) fn get_binary_type(metadata: &Metadata) -> Option<&String> {
    metadata.get(OPAQUE_KEY).or_else(|| metadata.get(TYPE_KEY))
}

/// A length as Arrow's fixed-size types store it.
pub(crate) fn to_i32(len: usize) -> Result<i32, ArrowError> {
    i32::try_from(len).map_err(|_| ArrowError::OffsetOverflowError(len))
}
