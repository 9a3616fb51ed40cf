//! The stored form of a [`Layout`], as `docs/file-format.md` specifies it.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::ops::Range;

use serde::de::{self, DeserializeOwned, value::MapAccessDeserializer};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{
    ByteOrder, Enum, Field, Fields, Kind, Layout, LayoutError, LogicalType, Opaque, Primitive,
    Scalar, Variant, Wrapper,
};

/// An enum takes six levels of JSON, and a manifest puts a few around it.
const MAX_JSON_DEPTH: usize = 6 * Layout::MAX_DEPTH + 8;

/// Why JSON is not the description of a [`Layout`].
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum JsonError {
    /// The text is not JSON, or not of the specified form.
    #[error("the description cannot be read: {}", super::Escaped(.0))]
    Syntax(String),
    /// The JSON is nested more deeply than that of any layout.
    #[error("the description is nested more than {} types deep", Layout::MAX_DEPTH)]
    TooDeep,
    /// The parts do not fit together, or exceed a limit.
    #[error("the description cannot be used: {0}")]
    Layout(#[from] LayoutError),
}

impl JsonError {
    /// Whether the description may be well formed, but exceeds the limit on depth or size.
    pub fn is_limit(&self) -> bool {
        match self {
            Self::Syntax(_) => false,
            Self::TooDeep => true,
            Self::Layout(error) => error.is_limit(),
        }
    }
}

impl fmt::Debug for JsonError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Layout {
    /// Describes the layout in one line of JSON. Aliases, defaults and validators belong to a
    /// program, and are left out.
    ///
    /// ```
    /// use layout_runtime::{Datatype, Layout};
    ///
    /// let json = <[u16; 3]>::LAYOUT.to_json();
    /// assert_eq!(Layout::from_json(&json)?, *<[u16; 3]>::LAYOUT);
    /// # Ok::<(), layout_runtime::layout::JsonError>(())
    /// ```
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a description has only strings as keys")
    }

    /// Reads what [`to_json`](Self::to_json) writes.
    ///
    /// # Errors
    ///
    /// If `json` is not a description, or its parts do not fit together.
    pub fn from_json(json: &str) -> Result<Self, JsonError> {
        parse_nested::<Description>(json.as_bytes())?.build()
    }

    /// The lowest version of the file format whose descriptions can express this layout.
    #[doc(hidden)]
    pub fn description_version(&self) -> u32 {
        let mut version = 1;
        TypeForm::from(self).for_each_part(&mut |part| {
            if let TypeForm::Compound(compound) = part
                && matches!(**compound, Compound::Utf8String(_) | Compound::Unit { .. })
            {
                version = 2;
            }
        });
        version
    }
}

/// Parses JSON that may nest as deeply as a layout, which is past serde_json's own limit.
pub(crate) fn parse_nested<T: DeserializeOwned>(json: &[u8]) -> Result<T, JsonError> {
    match measure_nesting(json) {
        Some(..=MAX_JSON_DEPTH) => {}
        Some(_) => return Err(JsonError::TooDeep),
        None => return Err(JsonError::Syntax("it is not JSON".into())),
    }
    let mut parser = serde_json::Deserializer::from_slice(json);
    parser.disable_recursion_limit();
    let value = T::deserialize(&mut parser).and_then(|value| parser.end().map(|()| value));
    value.map_err(|reason| JsonError::Syntax(format!("{reason}")))
}

/// The greatest depth of brackets and braces; `None` if there is a comment or a single quote, which
/// a more lenient parser would let hide them.
pub(crate) fn measure_nesting(json: &[u8]) -> Option<usize> {
    let (mut bytes, mut is_quoted, mut depth, mut max_depth) = (json.iter(), false, 0_usize, 0);
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => is_quoted = !is_quoted,
            b'\\' if is_quoted => _ = bytes.next(),
            _ if is_quoted => {}
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            b'\'' | b'/' => return None,
            _ => {}
        }
        max_depth = max_depth.max(depth);
    }
    Some(max_depth)
}

/// A parsed description that has not been checked.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Description(TypeForm);

impl Description {
    pub(crate) fn build(self) -> Result<Layout, JsonError> {
        Ok(self.0.build()?)
    }

    /// The number of nested types, this one included.
    #[cfg(feature = "checkpoint")]
    pub(crate) fn count_parts(&self) -> usize {
        let mut count = 0;
        self.0.for_each_part(&mut |_| count += 1);
        count
    }
}

impl Serialize for Layout {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        TypeForm::from(self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Layout {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        TypeForm::deserialize(deserializer)?.build().map_err(de::Error::custom)
    }
}

/// A scalar is a string; anything else is an object with one key.
#[derive(Serialize)]
#[serde(untagged)]
enum TypeForm {
    Scalar(ScalarForm),
    Compound(Box<Compound>),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Compound {
    Array { count: usize, of: TypeForm },
    Struct(Record),
    Wrapper(Record),
    Enum { name: String, size: usize, align: usize, tag: ScalarForm, variants: Vec<VariantForm> },
    Opaque { name: String, size: usize, align: usize, big_endian: bool, holes: Vec<Range<usize>> },
    ByteString(TypeForm),
    Utf8String(TypeForm),
    Utf32String(TypeForm),
    Unit { unit: String, of: TypeForm },
    DateTime { unit: String, of: TypeForm },
    TimeDelta { unit: String, of: TypeForm },
}

#[derive(Serialize, Deserialize)]
struct Record {
    name: String,
    size: usize,
    align: usize,
    fields: Vec<FieldForm>,
}

#[derive(Serialize, Deserialize)]
struct FieldForm {
    name: String,
    offset: usize,
    r#type: TypeForm,
}

#[derive(Serialize, Deserialize)]
struct VariantForm {
    name: String,
    discriminant: i128,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    fields: Vec<FieldForm>,
}

/// `u32`, `u32_be` or `nonzero_u32`.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
struct ScalarForm(Scalar);

impl From<ScalarForm> for String {
    fn from(ScalarForm(scalar): ScalarForm) -> Self {
        let prefix = if scalar.non_zero { "nonzero_" } else { "" };
        let suffix = if scalar.order == ByteOrder::Big && scalar.size() > 1 { "_be" } else { "" };
        [prefix, scalar.primitive.name(), suffix].concat()
    }
}

impl TryFrom<String> for ScalarForm {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (non_zero, name) = text.strip_prefix("nonzero_").map_or((false, &*text), |n| (true, n));
        let (order, name) =
            name.strip_suffix("_be").map_or((ByteOrder::Little, name), |n| (ByteOrder::Big, n));
        let primitive = Primitive::named(name).ok_or_else(|| format!("unknown type {text:?}"))?;
        Ok(Self(Scalar { non_zero, ..Scalar::new(primitive, order) }))
    }
}

/// Written out because `untagged` would buffer each level again, and hide the inner error.
impl<'de> Deserialize<'de> for TypeForm {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = TypeForm;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("the name of a scalar, or an object with one key")
            }

            fn visit_str<E: de::Error>(self, name: &str) -> Result<TypeForm, E> {
                String::from(name).try_into().map(TypeForm::Scalar).map_err(E::custom)
            }

            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<TypeForm, A::Error> {
                Box::deserialize(MapAccessDeserializer::new(map)).map(TypeForm::Compound)
            }
        }

        deserializer.deserialize_any(Visitor)
    }
}

impl From<&Layout> for TypeForm {
    fn from(layout: &Layout) -> Self {
        let of = Self::without_logical_type(layout);
        Self::Compound(Box::new(match layout.logical_type() {
            None => return of,
            Some(LogicalType::ByteString) => Compound::ByteString(of),
            Some(LogicalType::Utf8String) => Compound::Utf8String(of),
            Some(LogicalType::Unit(unit)) => Compound::Unit { unit: (**unit).into(), of },
            Some(LogicalType::Utf32String) => Compound::Utf32String(of),
            Some(LogicalType::DateTime(unit)) => Compound::DateTime { unit: (**unit).into(), of },
            Some(LogicalType::TimeDelta(unit)) => Compound::TimeDelta { unit: (**unit).into(), of },
        }))
    }
}

impl TypeForm {
    fn for_each_part(&self, visit: &mut dyn FnMut(&Self)) {
        visit(self);
        let Self::Compound(compound) = self else { return };
        match &**compound {
            Compound::Struct(record) | Compound::Wrapper(record) => {
                record.fields.iter().for_each(|field| field.r#type.for_each_part(visit));
            }
            Compound::Enum { variants, .. } => {
                let fields = variants.iter().flat_map(|variant| &variant.fields);
                fields.for_each(|field| field.r#type.for_each_part(visit));
            }
            Compound::Opaque { .. } => {}
            Compound::Array { of, .. }
            | Compound::ByteString(of)
            | Compound::Utf8String(of)
            | Compound::Utf32String(of)
            | Compound::Unit { of, .. }
            | Compound::DateTime { of, .. }
            | Compound::TimeDelta { of, .. } => of.for_each_part(visit),
        }
    }

    fn without_logical_type(layout: &Layout) -> Self {
        let (name, size, align) = (layout.name().into(), layout.size(), layout.align());
        Self::Compound(Box::new(match layout.kind() {
            Kind::Scalar(scalar) => return Self::Scalar(ScalarForm(*scalar)),
            Kind::Array(array) => {
                Compound::Array { count: array.count(), of: array.element().into() }
            }
            Kind::Struct(fields) => {
                Compound::Struct(Record { name, size, align, fields: describe_fields(fields) })
            }
            Kind::Wrapper(wrapper) => {
                let fields = describe_fields(wrapper.fields());
                Compound::Wrapper(Record { name, size, align, fields })
            }
            Kind::Enum(description) => {
                let variants = description.variants().iter().map(|variant| VariantForm {
                    name: variant.name().into(),
                    discriminant: variant.discriminant(),
                    fields: describe_fields(variant.fields()),
                });
                let tag = ScalarForm(description.tag());
                Compound::Enum { name, size, align, tag, variants: variants.collect() }
            }
            Kind::Opaque(opaque) => {
                let (name, holes) = (opaque.name().into(), opaque.holes().into());
                let big_endian = opaque.order() == ByteOrder::Big;
                Compound::Opaque { name, size, align, big_endian, holes }
            }
        }))
    }

    fn build(self) -> Result<Layout, LayoutError> {
        let compound = match self {
            Self::Scalar(ScalarForm(scalar)) => return Ok(Layout::scalar(scalar).declared()),
            Self::Compound(compound) => *compound,
        };
        let interpret = |of: Self, logical_type| Ok(of.build()?.with_logical_type(logical_type));
        match compound {
            Compound::Array { count, of } => Layout::array(of.build()?, count),
            Compound::Struct(Record { name, size, align, fields }) => {
                Layout::owned(name, size, align, Kind::Struct(build_fields(fields)?))
            }
            Compound::Wrapper(Record { name, size, align, fields }) => {
                Layout::owned(name, size, align, Kind::Wrapper(Wrapper::new(build_fields(fields)?)))
            }
            Compound::Enum { name, size, align, tag, variants } => {
                let variants = variants.into_iter().map(|variant| {
                    let fields = build_fields(variant.fields)?;
                    Ok(Variant::owned(variant.name, variant.discriminant, fields))
                });
                let description = Enum::owned(tag.0, variants.collect::<Result<_, _>>()?);
                Layout::owned(name, size, align, Kind::Enum(description)).map(Layout::declared)
            }
            Compound::Opaque { name, size, align, big_endian, holes } => {
                let order = if big_endian { ByteOrder::Big } else { ByteOrder::Little };
                Layout::owned("", size, align, Kind::Opaque(Opaque::owned(name, holes, order)))
            }
            Compound::ByteString(of) => interpret(of, LogicalType::ByteString),
            Compound::Utf8String(of) => interpret(of, LogicalType::Utf8String),
            Compound::Unit { unit, of } => interpret(of, LogicalType::Unit(unit.into())),
            Compound::Utf32String(of) => interpret(of, LogicalType::Utf32String),
            Compound::DateTime { unit, of } => interpret(of, LogicalType::DateTime(unit.into())),
            Compound::TimeDelta { unit, of } => interpret(of, LogicalType::TimeDelta(unit.into())),
        }
    }
}

fn describe_fields(fields: &Fields) -> Vec<FieldForm> {
    let describe = |field: &Field| FieldForm {
        name: field.name().into(),
        offset: field.offset(),
        r#type: field.layout().into(),
    };
    fields.iter().map(describe).collect()
}

fn build_fields(fields: Vec<FieldForm>) -> Result<Fields, LayoutError> {
    let build =
        |field: FieldForm| Ok(Field::owned(field.name, field.offset, field.r#type.build()?));
    fields.into_iter().map(build).collect::<Result<_, _>>().map(Fields::owned)
}
