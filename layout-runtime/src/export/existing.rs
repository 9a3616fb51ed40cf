//! Static assertions that a struct defined elsewhere in C has a given layout.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::layout::{Class, Escaped, Field, Kind, Layout, LogicalType, Primitive, path};

/// A type or field name that cannot be written in C source.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error(
    "`{}` is not a C identifier; give a field its C name with `#[layout(rename = \"...\")]`",
    Escaped(.0)
)]
pub struct InvalidIdentifier(String);

impl core::fmt::Debug for InvalidIdentifier {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        core::fmt::Display::fmt(self, f)
    }
}

fn check_identifier(name: &str) -> Result<(), InvalidIdentifier> {
    let is_valid = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_');
    if is_valid { Ok(()) } else { Err(InvalidIdentifier(name.into())) }
}

/// One line of C for each assertion that the C type `type_name` has `layout`.
pub(super) fn generate_assertions(
    type_name: &str,
    layout: &Layout,
) -> Result<Vec<String>, InvalidIdentifier> {
    let qualified_name = type_name.strip_prefix("struct ").unwrap_or(type_name);
    qualified_name.split("::").try_for_each(check_identifier)?;
    let size = format!("LAYOUT_MATCH_SIZE({type_name}, {});", layout.size());
    let mut generator = Generator { type_name, lines: [size].into() };
    layout.fields().iter().try_for_each(|field| generator.add_field("", 0, field))?;
    Ok(generator.lines)
}

struct Generator<'a> {
    type_name: &'a str,
    lines: Vec<String>,
}

impl Generator<'_> {
    /// Adds `field` of the struct that is at `parent_offset` and has the designator `parent`.
    fn add_field(
        &mut self,
        parent: &str,
        parent_offset: usize,
        field: &Field,
    ) -> Result<(), InvalidIdentifier> {
        let (name, layout) = (field.name(), field.layout().erased());
        let offset = parent_offset + field.offset();
        // These names are bindgen's. C cannot take the offset of a bit-field, and the members of an
        // anonymous struct belong to its parent.
        if layout.size() == 0 || name.starts_with("_bitfield_") {
            return Ok(());
        }
        if name.starts_with("__bindgen_anon_") {
            return layout
                .fields()
                .iter()
                .try_for_each(|field| self.add_field(parent, offset, field));
        }
        check_identifier(name)?;
        self.add_member(&path::join(parent, name), offset, layout)
    }

    fn add_member(
        &mut self,
        member: &str,
        offset: usize,
        layout: &Layout,
    ) -> Result<(), InvalidIdentifier> {
        let (type_name, layout) = (self.type_name, layout.erased());
        if let [field] = layout.fields()
            && field.name() == "0"
        {
            // A newtype corresponds to a `typedef`.
            return self.add_member(member, offset + field.offset(), field.layout());
        }
        let size = layout.size();
        self.lines.push(format!("LAYOUT_MATCH_MEMBER({type_name}, {member}, {offset}, {size});"));
        if let Some((kinds, name)) = get_kinds(layout) {
            self.lines
                .push(format!("LAYOUT_MATCH_KIND({type_name}, {member}, {kinds}, \"{name}\");"));
        }
        match layout.kind() {
            Kind::Struct(fields) => {
                fields.iter().try_for_each(|field| self.add_field(member, offset, field))
            }
            Kind::Array(array) if layout.logical_type().is_some_and(LogicalType::is_byte_text) => {
                // Text may be of any character type, so only the size of an element is asserted.
                let size = array.element().size();
                let line =
                    format!("LAYOUT_MATCH_MEMBER({type_name}, {member}[0], {offset}, {size});");
                self.lines.push(line);
                Ok(())
            }
            Kind::Array(array) => self.add_member(&format!("{member}[0]"), offset, array.element()),
            _ => Ok(()),
        }
    }
}

/// The mask of the C kinds that correspond to `layout`, and their name for the compiler's message.
/// `None` if `layout` is not a scalar that standard C and C++ both have.
fn get_kinds(layout: &Layout) -> Option<(&'static str, &'static str)> {
    const INTEGER: (&str, &str) = ("LAYOUT_KIND_INTEGER", "an integer or an enum");
    let primitive = match layout.kind() {
        Kind::Scalar(scalar) if scalar.size() <= 8 => scalar.primitive,
        Kind::Enum(_) if !layout.has_data_enum() && layout.size() <= 8 => return Some(INTEGER),
        _ => return None,
    };
    Some(match primitive.class() {
        Class::Signed => ("LAYOUT_KIND_SIGNED", "a signed integer"),
        Class::Unsigned => ("LAYOUT_KIND_UNSIGNED", "an unsigned integer"),
        Class::Char => INTEGER,
        Class::Bool => ("LAYOUT_KIND_BOOL | LAYOUT_KIND_UNSIGNED", "a bool"),
        _ if matches!(primitive, Primitive::F32 | Primitive::F64) => {
            ("LAYOUT_KIND_FLOAT", "a float")
        }
        _ => return None,
    })
}
