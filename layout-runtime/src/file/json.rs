//! Serde values as JSON that keeps every float.
//!
//! `serde_json` writes an infinity or a NaN as `null`. Here they are `Infinity`, `-Infinity` and
//! `NaN`, which Python's `json` and JSON5 both read.

use core::cell::Cell;
use std::io;
use std::string::String;
use std::vec::Vec;

use serde::de::DeserializeOwned;
use serde::ser::{self, Serialize, Serializer};

use super::array::Array;
use super::error::{Result, ensure, error};
use crate::layout::json::measure_nesting;
use crate::layout::{Kind, LogicalType};

/// As in `serde_json`. It keeps the recursive parser within a thread's stack.
const MAX_NESTING: usize = 128;

/// The JSON text that [`Checkpoint::json`](crate::file::Checkpoint::json) stores for `value`.
pub fn encode_json<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>> {
    let (mut json, literal) = (Vec::new(), Cell::new(None));
    let mut serializer = serde_json::Serializer::with_formatter(&mut json, Formatter(&literal));
    let serialized = KeepFloats(value, &literal).serialize(&mut serializer);
    serialized.map_err(|reason| error!(Json, "the value has no JSON form: {reason}"))?;
    check_nesting(&json).map(|()| json)
}

/// The text of an array that is a single string.
pub(super) fn read_string(array: &Array<'_>) -> Result<String> {
    let not_text = || error!(Json, "it is not a single string of JSON");
    let (layout, mut images) = (array.layout(), array.images()?);
    let is_text = array.count() == 1 && layout.logical_type().is_some_and(LogicalType::is_text);
    let Kind::Array(units) = layout.kind() else { return Err(not_text()) };
    let (true, Kind::Scalar(unit)) = (is_text, units.element().kind()) else {
        return Err(not_text());
    };
    let bytes = images.next_records(1)?.ok_or_else(not_text)?.bytes;
    let text = match unit.size() {
        1 => String::from_utf8(bytes.into()).ok(),
        size => bytes.chunks(size).map(|code| char::from_u32(unit.read(code) as u32)).collect(),
    };
    let mut text = text.ok_or_else(not_text)?;
    text.truncate(text.trim_end_matches('\0').len());
    Ok(text)
}

pub(super) fn decode_json<T: DeserializeOwned>(json: &str) -> Result<T> {
    check_nesting(json.as_bytes())?;
    json5::from_str(json).map_err(|reason| error!(Json, "the JSON does not fit the type: {reason}"))
}

fn check_nesting(json: &[u8]) -> Result<()> {
    let depth = measure_nesting(json).ok_or_else(|| error!(Json, "the text is not JSON"))?;
    ensure!(depth <= MAX_NESTING, Unsupported, "the JSON is nested more than {MAX_NESTING} deep");
    Ok(())
}

/// What the next `null` stands for, if it is a float.
type PendingLiteral = Cell<Option<&'static str>>;

struct Formatter<'a>(&'a PendingLiteral);

impl serde_json::ser::Formatter for Formatter<'_> {
    fn write_null<W: io::Write + ?Sized>(&mut self, writer: &mut W) -> io::Result<()> {
        writer.write_all(self.0.take().unwrap_or("null").as_bytes())
    }

    /// `json5` reads serde's byte strings from hexadecimal digits.
    fn write_byte_array<W: io::Write + ?Sized>(
        &mut self,
        writer: &mut W,
        bytes: &[u8],
    ) -> io::Result<()> {
        writer.write_all(b"\"")?;
        bytes.iter().try_for_each(|byte| write!(writer, "{byte:02x}"))?;
        writer.write_all(b"\"")
    }
}

/// Wraps a value, a serializer or a compound serializer, and everything nested in it, to tell the
/// [`Formatter`] about each float that is not finite.
struct KeepFloats<'a, T>(T, &'a PendingLiteral);

impl<T: Serialize + ?Sized> Serialize for KeepFloats<'_, &T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(KeepFloats(serializer, self.1))
    }
}

/// Forwards methods of `Serializer`: those with no nested value, with one, and with many.
macro_rules! forward {
    (leaf: $($method:ident($($argument:ident: $type:ty),*))*) => {$(
        fn $method(self, $($argument: $type),*) -> Result<S::Ok, S::Error> {
            self.0.$method($($argument),*)
        }
    )*};
    (nested: $($method:ident($($argument:ident: $type:ty),*))*) => {$(
        fn $method<T: Serialize + ?Sized>(self, $($argument: $type,)* value: &T) -> Result<S::Ok, S::Error> {
            self.0.$method($($argument,)* &KeepFloats(value, self.1))
        }
    )*};
    (compound: $($method:ident($($argument:ident: $type:ty),*) -> $compound:ident)*) => {$(
        type $compound = KeepFloats<'a, S::$compound>;

        fn $method(self, $($argument: $type),*) -> Result<Self::$compound, S::Error> {
            Ok(KeepFloats(self.0.$method($($argument),*)?, self.1))
        }
    )*};
}

type Name = &'static str;

impl<'a, S: Serializer> Serializer for KeepFloats<'a, S> {
    type Ok = S::Ok;
    type Error = S::Error;

    /// Readers parse a number as an `f64`, and rounding the shortest digits twice can change them.
    fn serialize_f32(self, value: f32) -> Result<S::Ok, S::Error> {
        self.serialize_f64(value.into())
    }

    fn serialize_f64(self, value: f64) -> Result<S::Ok, S::Error> {
        self.1.set(match value {
            f64::INFINITY => Some("Infinity"),
            f64::NEG_INFINITY => Some("-Infinity"),
            _ => value.is_nan().then_some("NaN"),
        });
        self.0.serialize_f64(value)
    }

    forward! { leaf:
        serialize_i8(value: i8) serialize_i16(value: i16) serialize_i32(value: i32)
        serialize_i64(value: i64) serialize_i128(value: i128)
        serialize_u8(value: u8) serialize_u16(value: u16) serialize_u32(value: u32)
        serialize_u64(value: u64) serialize_u128(value: u128)
        serialize_bool(value: bool) serialize_char(value: char)
        serialize_str(value: &str) serialize_bytes(value: &[u8])
        serialize_none() serialize_unit() serialize_unit_struct(name: Name)
        serialize_unit_variant(name: Name, index: u32, variant: Name)
    }

    forward! { nested:
        serialize_some() serialize_newtype_struct(name: Name)
        serialize_newtype_variant(name: Name, index: u32, variant: Name)
    }

    forward! { compound:
        serialize_seq(len: Option<usize>) -> SerializeSeq
        serialize_map(len: Option<usize>) -> SerializeMap
        serialize_tuple(len: usize) -> SerializeTuple
        serialize_struct(name: Name, len: usize) -> SerializeStruct
        serialize_tuple_struct(name: Name, len: usize) -> SerializeTupleStruct
        serialize_tuple_variant(name: Name, index: u32, variant: Name, len: usize) -> SerializeTupleVariant
        serialize_struct_variant(name: Name, index: u32, variant: Name, len: usize) -> SerializeStructVariant
    }
}

macro_rules! forward_compounds {
    ($($compound:ident { $($method:ident($($key:ident)?))+ })*) => {$(
        impl<S: ser::$compound> ser::$compound for KeepFloats<'_, S> {
            type Ok = S::Ok;
            type Error = S::Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $($key: Name,)? value: &T) -> Result<(), S::Error> {
                self.0.$method($($key,)? &KeepFloats(value, self.1))
            })+

            fn end(self) -> Result<S::Ok, S::Error> {
                self.0.end()
            }
        }
    )*};
}

forward_compounds! {
    SerializeSeq { serialize_element() }
    SerializeMap { serialize_key() serialize_value() }
    SerializeTuple { serialize_element() }
    SerializeStruct { serialize_field(key) }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeStructVariant { serialize_field(key) }
}
