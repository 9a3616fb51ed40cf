//! Prints a record from its image.

use alloc::string::String;
use core::fmt;

use super::padding::for_each_data_range;
use crate::layout::{
    Escaped, Fields, Integer, Kind, Layout, LogicalType, Primitive, Scalar, Variant,
};

/// The most elements, or opaque bytes, that are shown.
const MAX_SHOWN: usize = 32;

/// A record, or a part of one, that prints as `Debug` would print it.
///
/// A NaN shows its bits, so that values which differ never print identically. Long arrays are truncated.
/// Names and strings are escaped, and are safe to print on a terminal.
///
/// ```
/// use layout_runtime::inspect::Value;
/// use layout_runtime::{Datatype, FixedString, image};
///
/// #[derive(Datatype)]
/// struct Site { name: FixedString<8>, partner: Option<u32> }
///
/// let bytes = image(&[Site { name: "Zürich".parse()?, partner: Some(7) }]);
/// let value = Value::new(Site::LAYOUT, &bytes).unwrap();
/// assert_eq!(value.to_string(), r#"{ name: "Zürich", partner: Some(7) }"#);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Value<'a> {
    layout: &'a Layout,
    image: &'a [u8],
}

impl<'a> Value<'a> {
    /// The value at the start of `image`; `None` if that is too short.
    pub fn new(layout: &'a Layout, image: &'a [u8]) -> Option<Self> {
        Some(Self { layout, image: image.get(..layout.size())? })
    }

    fn select_part(self, layout: &'a Layout, offset: usize) -> Self {
        Self { layout, image: &self.image[offset..][..layout.size()] }
    }

    fn write_fields(self, f: &mut fmt::Formatter<'_>, fields: &'a Fields) -> fmt::Result {
        let is_tuple = fields.first().is_none_or(|field| field.name() == "0");
        f.write_str(if is_tuple { "(" } else { "{ " })?;
        for (index, field) in fields.iter().enumerate() {
            f.write_str(if index == 0 { "" } else { ", " })?;
            if !is_tuple {
                write!(f, "{}: ", Escaped(field.name()))?;
            }
            write!(f, "{}", self.select_part(field.layout(), field.offset()))?;
        }
        f.write_str(if is_tuple { ")" } else { " }" })
    }

    fn write_elements(self, f: &mut fmt::Formatter<'_>, element: &'a Layout) -> fmt::Result {
        // Empty elements are omitted, since there may be any number of them.
        let count = self.image.len().checked_div(element.size()).unwrap_or(0);
        f.write_str("[")?;
        for index in 0..count.min(MAX_SHOWN) {
            let separator = if index == 0 { "" } else { ", " };
            write!(f, "{separator}{}", self.select_part(element, index * element.size()))?;
        }
        if count > MAX_SHOWN {
            write!(f, ", .. {} more", count - MAX_SHOWN)?;
        }
        f.write_str("]")
    }

    fn write_string(self, f: &mut fmt::Formatter<'_>, unit: Scalar) -> fmt::Result {
        let used_len = self.image.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        let text = &self.image[..used_len.next_multiple_of(unit.size())];
        if self.layout.logical_type() == Some(&LogicalType::Utf8String)
            && let Ok(text) = str::from_utf8(text)
        {
            return write!(f, "{text:?}");
        }
        if unit.size() == 1 {
            return write!(f, "b\"{}\"", text.escape_ascii());
        }
        f.write_str("\"")?;
        for code in text.chunks(unit.size()).map(|bytes| unit.read(bytes) as u32) {
            match char::from_u32(code) {
                Some(character) => write!(f, "{}", character.escape_debug())?,
                None => write!(f, "\\u{{{code:x}}}")?,
            }
        }
        f.write_str("\"")
    }

    fn write_opaque(self, f: &mut fmt::Formatter<'_>, name: &str) -> fmt::Result {
        let mut data = alloc::vec::Vec::new();
        for_each_data_range(self.layout, self.image, &mut |range| {
            data.extend(
                self.image[range].iter().take(MAX_SHOWN.saturating_sub(data.len())).copied(),
            );
        });
        let more = if self.layout.packed_size() > MAX_SHOWN { ".." } else { "" };
        write!(f, "{}<{}{more}>", Escaped(name), format_hex(&data))
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.layout.kind(), self.layout.logical_type()) {
            (
                Kind::Scalar(scalar),
                Some(LogicalType::DateTime(unit) | LogicalType::TimeDelta(unit)),
            ) => {
                write!(f, "{} {}", Integer(*scalar, scalar.read(self.image)), Escaped(unit))
            }
            (Kind::Scalar(scalar), Some(LogicalType::Unit(unit))) => {
                write_scalar(f, *scalar, self.image)?;
                write!(f, " {}", Escaped(unit))
            }
            (Kind::Scalar(scalar), _) => write_scalar(f, *scalar, self.image),
            (Kind::Array(array), logical_type) => match (array.element().kind(), logical_type) {
                (Kind::Scalar(unit), Some(_)) => self.write_string(f, *unit),
                _ => self.write_elements(f, array.element()),
            },
            (Kind::Struct(fields), _) => self.write_fields(f, fields),
            (Kind::Wrapper(wrapper), _) => self.select_part(wrapper.inner(), 0).fmt(f),
            (Kind::Opaque(opaque), _) => self.write_opaque(f, opaque.name()),
            (Kind::Enum(description), _) => match select_fields(self.layout, self.image) {
                Some((fields, Some(variant))) => {
                    write!(f, "{}", Escaped(variant.name()))?;
                    match fields.first().map(|field| field.name()) {
                        None => Ok(()),
                        Some("0") => self.write_fields(f, fields),
                        Some(_) => f.write_str(" ").and_then(|()| self.write_fields(f, fields)),
                    }
                }
                _ => {
                    let tag = description.tag();
                    write!(f, "<invalid tag {}>", Integer(tag, tag.read(self.image)))
                }
            },
        }
    }
}

/// The fields that a record has, and for an enum its variant. `None` for a kind without fields,
/// and for a tag that selects no variant.
pub(super) fn select_fields<'a>(
    layout: &'a Layout,
    record: &[u8],
) -> Option<(&'a Fields, Option<&'a Variant>)> {
    match layout.kind() {
        Kind::Struct(fields) => Some((fields, None)),
        Kind::Wrapper(wrapper) => Some((wrapper.fields(), None)),
        Kind::Enum(description) => {
            let variant = description.variant(description.tag().read(record))?;
            Some((variant.fields(), Some(variant)))
        }
        Kind::Scalar(_) | Kind::Array(_) | Kind::Opaque(_) => None,
    }
}

fn format_hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| alloc::format!("{byte:02x}")).collect()
}

fn write_scalar(f: &mut fmt::Formatter<'_>, scalar: Scalar, bytes: &[u8]) -> fmt::Result {
    let bits = scalar.read(bytes);
    let mut write_float = |value: &dyn fmt::Debug, is_nan: bool| match is_nan {
        true => write!(f, "NaN({bits:#x})"),
        false => write!(f, "{value:?}"),
    };
    let mut write_f32 = |value: f32| write_float(&value, value.is_nan());
    match scalar.primitive {
        Primitive::F16 => write_f32(widen_f16(bits as u16)),
        Primitive::Bf16 => write_f32(f32::from_bits((bits as u32) << 16)),
        Primitive::F32 => write_f32(f32::from_bits(bits as u32)),
        Primitive::F64 => {
            write_float(&f64::from_bits(bits as u64), f64::from_bits(bits as u64).is_nan())
        }
        Primitive::C32 | Primitive::C64 => {
            let part = if scalar.size() == 8 { Primitive::F32 } else { Primitive::F64 };
            let part = Scalar::new(part, scalar.order);
            f.write_str("(")?;
            write_scalar(f, part, bytes)?;
            f.write_str(" + ")?;
            write_scalar(f, part, &bytes[part.size()..])?;
            f.write_str("i)")
        }
        Primitive::Byte | Primitive::LongDouble => write!(f, "0x{}", format_hex(bytes)),
        Primitive::Bool if scalar.admits(bits) => write!(f, "{}", bits == 1),
        Primitive::Char | Primitive::Bool => match char::from_u32(bits as u32) {
            Some(character) if scalar.admits(bits) => write!(f, "{character:?}"),
            _ => write!(f, "<invalid {} {bits}>", scalar.primitive.name()),
        },
        _ => write!(f, "{}", Integer(scalar, bits)),
    }
}

/// The `f32` that equals an IEEE half.
fn widen_f16(bits: u16) -> f32 {
    let magnitude = u32::from(bits & 0x7FFF) << 13;
    let value = match bits & 0x7C00 {
        0x7C00 => f32::from_bits(magnitude | 0x7F80_0000),
        // Scaling by 2^112 corrects the exponent's bias, and normalises a subnormal.
        _ => f32::from_bits(magnitude) * f32::from_bits((127 + 112) << 23),
    };
    if bits & 0x8000 == 0 { value } else { -value }
}
