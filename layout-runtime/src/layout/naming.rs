//! Names of types, and names from files, as text that is safe to print.

use core::fmt::{self, Display, Formatter, Write};

use super::{ByteOrder, Class, Fields, Kind, Layout, LogicalType, Scalar};

/// Displays a name with control and invisible characters escaped as in Rust source, so that a name
/// from a file cannot act on a terminal. Width and alignment apply to the escaped text.
#[derive(Clone, Copy, Debug)]
pub struct Escaped<'a>(pub &'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_padded(f, |out| {
            // `escape_debug` would escape quotes too, which are harmless.
            self.0.split_inclusive(['"', '\'']).try_for_each(|piece| {
                let text = piece.trim_end_matches(['"', '\'']);
                write!(out, "{}{}", text.escape_debug(), &piece[text.len()..])
            })
        })
    }
}

/// A short description of a type. See [`Layout::type_name`].
#[derive(Clone, Copy, Debug)]
pub struct TypeName<'a>(&'a Layout);

impl Layout {
    /// A short description to print, such as `[f64; 6]`, `Align8<u8>`, `(u8, Hit)` or
    /// `opaque "pcg64/1"`. Names are [`Escaped`].
    pub const fn type_name(&self) -> TypeName<'_> {
        TypeName(self)
    }
}

impl Display for TypeName<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_padded(f, |out| {
            write_type(self.0, out)?;
            match self.0.logical_type() {
                None => Ok(()),
                Some(LogicalType::ByteString) => out.write_str(" string"),
                Some(LogicalType::Utf8String) => out.write_str(" UTF-8 string"),
                Some(LogicalType::Unit(unit)) => write!(out, " [{}]", Escaped(unit)),
                Some(LogicalType::Utf32String) => out.write_str(" UTF-32 string"),
                Some(LogicalType::DateTime(unit)) => write!(out, " datetime[{}]", Escaped(unit)),
                Some(LogicalType::TimeDelta(unit)) => write!(out, " timedelta[{}]", Escaped(unit)),
            }
        })
    }
}

/// `u32`, `NonZero<u32>`, or `u32 big-endian` where that is not this machine's order.
impl Display for Scalar {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_padded(f, |out| {
            match self.non_zero {
                true => write!(out, "NonZero<{}>", self.primitive.name())?,
                false => out.write_str(self.primitive.name())?,
            }
            match self.order {
                order if order == ByteOrder::NATIVE => Ok(()),
                ByteOrder::Little => out.write_str(" little-endian"),
                ByteOrder::Big => out.write_str(" big-endian"),
            }
        })
    }
}

fn write_type(layout: &Layout, out: &mut dyn Write) -> fmt::Result {
    let (name, unnamed) = (Escaped(layout.name()), layout.name().is_empty());
    match layout.kind() {
        Kind::Scalar(scalar) => write!(out, "{scalar}"),
        Kind::Array(array) => write!(out, "[{}; {}]", array.element().type_name(), array.count()),
        Kind::Opaque(opaque) => write!(out, "opaque \"{}\"", Escaped(opaque.name())),
        Kind::Wrapper(wrapper) if unnamed => write!(out, "{}", wrapper.inner().type_name()),
        Kind::Wrapper(wrapper) => write!(out, "{name}<{}>", wrapper.inner().type_name()),
        Kind::Struct(fields) if unnamed && is_tuple(fields) => write_tuple(fields, out),
        Kind::Struct(_) if unnamed => out.write_str("struct"),
        Kind::Enum(_) if let Some(payload) = layout.option_payload() => {
            write!(out, "Option<{}>", payload.layout().type_name())
        }
        Kind::Enum(_) if unnamed => out.write_str("enum"),
        Kind::Struct(_) | Kind::Enum(_) => write!(out, "{name}"),
    }
}

fn is_tuple(fields: &Fields) -> bool {
    fields.iter().enumerate().all(|(index, field)| field.name().parse() == Ok(index))
}

fn write_tuple(fields: &Fields, out: &mut dyn Write) -> fmt::Result {
    out.write_char('(')?;
    for (index, field) in fields.iter().enumerate() {
        write!(out, "{}{}", if index == 0 { "" } else { ", " }, field.layout().type_name())?;
    }
    out.write_str(if fields.len() == 1 { ",)" } else { ")" })
}

/// Displays the result of [`Scalar::read`] with the signedness of the scalar.
pub(crate) struct Integer(pub Scalar, pub i128);

impl Display for Integer {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0.primitive.class() {
            Class::Signed => write!(f, "{}", self.1),
            _ => write!(f, "{}", self.1 as u128),
        }
    }
}

/// Honours a width in the format string, and allocates only if there is one.
fn write_padded(
    f: &mut Formatter<'_>,
    write: impl FnOnce(&mut dyn Write) -> fmt::Result,
) -> fmt::Result {
    if f.width().is_none() {
        return write(f);
    }
    let mut text = alloc::string::String::new();
    write(&mut text)?;
    f.pad(&text)
}
