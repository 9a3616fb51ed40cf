//! `layout show --json`.

use std::io::{self, Write};

use layout_runtime::ArrayOrder;
use layout_runtime::Layout;
use layout_runtime::inspect::Value;
use layout_runtime::layout::{Class, Fields, Kind, LogicalType, Primitive, Scalar};
use serde::{Serialize, Serializer};
use serde_json::ser::Formatter;

use crate::arrays;
use crate::input::{Array, Input};
use crate::output::Output;
use crate::selection::Selection;
use crate::status::Result;

/// Written a record at a time, so that any number of them take no memory.
pub(crate) fn write(
    file: &Input,
    selection: &Selection,
    records: usize,
    out: &mut Output,
) -> Result<()> {
    // A bad header is found before anything is printed.
    selection.open_arrays(file).try_for_each(|array| array.map(drop))?;
    write!(out, "{{")?;
    member(out, "format", file.format_name())?;
    member(out, "attributes", file.attributes())?;
    write!(out, "\"arrays\":[")?;
    for (index, array) in selection.open_arrays(file).enumerate() {
        write!(out, "{}", separator(index))?;
        write_array(&array?, records, out)?;
    }
    Ok(writeln!(out, "\n]}}")?)
}

fn write_array(array: &Array, records: usize, out: &mut Output) -> Result<()> {
    let layout = array.layout();
    write!(out, "{{")?;
    member(out, "name", array.name())?;
    member(out, "shape", array.shape())?;
    member(out, "fortran_order", array.order() != ArrayOrder::C)?;
    member(out, "columns", array.is_columnar())?;
    member(out, "size", layout.size())?;
    member(out, "packed_size", layout.packed_size())?;
    member(out, "schema_fingerprint", format!("{:016x}", layout.schema_fingerprint()))?;
    member(out, "layout_fingerprint", format!("{:016x}", layout.layout_fingerprint()))?;
    member(out, "layout", layout)?;
    write!(out, "\"records\":[")?;
    arrays::visit_first_records(array, records, |index, image| {
        write!(out, "{}", separator(index))?;
        value(out, Record { layout, image })?;
        Ok(!out.is_closed())
    })?;
    Ok(write!(out, "]}}")?)
}

fn separator(index: usize) -> &'static str {
    if index == 0 { "\n" } else { ",\n" }
}

/// A member of an object, which is not its last.
fn member(out: &mut Output, key: &str, content: impl Serialize) -> Result<()> {
    write!(out, "\"{key}\":")?;
    value(out, content)?;
    Ok(write!(out, ",")?)
}

fn value(out: &mut Output, content: impl Serialize) -> Result<()> {
    Ok(content.serialize(&mut serde_json::Serializer::with_formatter(out, Ascii))?)
}

/// JSON allows characters in a string that would act on a terminal. This escapes them too.
struct Ascii;

impl Formatter for Ascii {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        text.encode_utf16().try_for_each(|unit| match unit {
            0x20..0x7F => out.write_all(&[unit as u8]),
            _ => write!(out, "\\u{unit:04x}"),
        })
    }
}

/// The value at the start of `image`, which is long enough.
#[derive(Clone, Copy)]
struct Record<'a> {
    layout: &'a Layout,
    image: &'a [u8],
}

struct Members<'a> {
    fields: &'a Fields,
    image: &'a [u8],
}

impl Serialize for Members<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.fields.iter().map(|field| {
            (field.name(), Record { layout: field.layout(), image: &self.image[field.offset()..] })
        }))
    }
}

impl Serialize for Record<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (layout, image) = (self.layout, &self.image[..self.layout.size()]);
        match layout.kind() {
            Kind::Scalar(scalar) => self.scalar(*scalar, serializer),
            Kind::Array(array) => {
                let elements = image.chunks(array.element().size().max(1));
                match (layout.logical_type(), array.element().kind()) {
                    (Some(LogicalType::Utf8String), _) => match str::from_utf8(image) {
                        Ok(text) => serializer.serialize_str(text.trim_end_matches('\0')),
                        Err(_) => serializer.serialize_str(&self.text()),
                    },
                    (
                        Some(LogicalType::ByteString | LogicalType::Utf32String),
                        Kind::Scalar(unit),
                    ) => {
                        let text: String = elements.map(|bytes| character(*unit, bytes)).collect();
                        serializer.serialize_str(text.trim_end_matches('\0'))
                    }
                    _ => serializer.collect_seq(
                        elements.map(|image| Record { layout: array.element(), image }),
                    ),
                }
            }
            Kind::Struct(fields) => Members { fields, image }.serialize(serializer),
            Kind::Wrapper(wrapper) => {
                Record { layout: wrapper.inner(), image }.serialize(serializer)
            }
            Kind::Opaque(_) => {
                let hex: String = image.iter().map(|byte| format!("{byte:02x}")).collect();
                serializer.serialize_str(&hex)
            }
            Kind::Enum(description) => match description.variant(description.tag().read(image)) {
                None => serializer.serialize_str(&self.text()),
                Some(variant) if variant.fields().is_empty() => {
                    serializer.serialize_str(variant.name())
                }
                Some(variant) => serializer
                    .collect_map([(variant.name(), Members { fields: variant.fields(), image })]),
            },
        }
    }
}

impl Record<'_> {
    /// What `layout show` prints, for a value that JSON has no form for.
    fn text(self) -> String {
        Value::new(self.layout, self.image).map(|value| value.to_string()).unwrap_or_default()
    }

    fn scalar<S: Serializer>(self, scalar: Scalar, serializer: S) -> Result<S::Ok, S::Error> {
        let bits = scalar.read(self.image);
        match scalar.primitive.class() {
            Class::Signed => serializer.serialize_i128(bits),
            Class::Unsigned => serializer.serialize_u128(bits.cast_unsigned()),
            Class::Bool if scalar.admits(bits) => serializer.serialize_bool(bits == 1),
            Class::Char if scalar.admits(bits) => {
                serializer.serialize_char(character(scalar, self.image))
            }
            // The text is the shortest that gives the value back, whatever the width.
            Class::Float => match self.text().parse::<f64>() {
                Ok(number) if number.is_finite() => serializer.serialize_f64(number),
                _ => serializer.serialize_str(&self.text()),
            },
            Class::Complex => {
                let part = if scalar.primitive == Primitive::C32 {
                    Primitive::F32
                } else {
                    Primitive::F64
                };
                let layout = &Layout::scalar(Scalar::new(part, scalar.order));
                let parts = self.image.chunks(part.size()).take(2);
                serializer.collect_seq(parts.map(|image| Record { layout, image }))
            }
            Class::Bool | Class::Char | Class::Raw => serializer.serialize_str(&self.text()),
        }
    }
}

/// A byte stands for the code point of its value, so that none is lost.
fn character(unit: Scalar, bytes: &[u8]) -> char {
    char::from_u32(unit.read(bytes) as u32).unwrap_or(char::REPLACEMENT_CHARACTER)
}
