//! The text of each definition.
//!
//! Each has an include guard of its own, with its fingerprint: two headers that share a type can be
//! used together, and two that disagree about one do not compile.

use alloc::string::String;
use core::fmt::{self, Display, Formatter, Write};

use super::model::{Body, CType, Case, Defined, Item, Member};
use super::names::Comment;

impl Display for Item {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Type { defined, body, fingerprint } => {
                open_guard(f, "TYPE", &defined.name, *fingerprint)?;
                write_type(f, &defined.name, body)?;
                write_zeroing(f, defined, body)?;
                writeln!(f, "#endif")?;
                write_assertions(f, &defined.name, body)
            }
            Self::Constants { name, values, fingerprint } => {
                open_guard(f, "ENUM", name, *fingerprint)?;
                write_constants(f, values)?;
                writeln!(f, "#endif")
            }
            Self::Assertions(lines) => lines.iter().try_for_each(|line| writeln!(f, "{line}")),
            Self::NoSize { name } => writeln!(f, "{}", Comment(format_args!("{name} has no size"))),
        }
    }
}

fn open_guard(f: &mut Formatter<'_>, kind: &str, name: &str, fingerprint: u64) -> fmt::Result {
    let guard = format_args!("LAYOUT_{kind}_{name}x{fingerprint:016x}");
    writeln!(f, "#ifndef {guard}\n#define {guard}")
}

fn write_constants(f: &mut Formatter<'_>, values: &[(String, Option<i128>)]) -> fmt::Result {
    // An enumerator must fit an `int`. A macro has no scope, so it takes the prefix no name has.
    let mut enumerators = String::new();
    for (name, value) in values {
        match *value {
            Some(value) if i32::try_from(value).is_ok() => {
                writeln!(enumerators, "    {name} = {value},")?;
            }
            Some(value @ 0..) => writeln!(f, "#define LAYOUT_TAG_{name} {value}u")?,
            // No literal is large enough to negate into the lowest value.
            Some(value) => writeln!(f, "#define LAYOUT_TAG_{name} ({} - 1)", value + 1)?,
            None => writeln!(f, "/* {name} does not fit in 64 bits */")?,
        }
    }
    if enumerators.is_empty() { Ok(()) } else { writeln!(f, "enum {{\n{enumerators}}};") }
}

fn write_type(f: &mut Formatter<'_>, name: &str, body: &Body) -> fmt::Result {
    let packing = body.packing();
    let is_packed = packing < body.natural_align();
    if is_packed {
        writeln!(f, "LAYOUT_PACK({packing})")?;
    }
    write!(f, "typedef {} ", body.keyword())?;
    if body.align > packing {
        write!(f, "LAYOUT_ALIGNED({}) ", body.align)?;
    }
    writeln!(f, "{name} {{")?;
    body.members.iter().try_for_each(|member| writeln!(f, "    {member}"))?;
    writeln!(f, "}} {name};")?;
    if is_packed {
        writeln!(f, "LAYOUT_PACK_END")?;
    }
    Ok(())
}

impl Display for Member {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { name, note, .. } = self;
        let Some(CType { element, dimensions, .. }) = &self.declared else {
            return Comment(format_args!("{name} has no size: {note}")).fmt(f);
        };
        write!(f, "{element} {name}")?;
        dimensions.iter().try_for_each(|count| write!(f, "[{count}]"))?;
        if note.is_empty() { write!(f, ";") } else { write!(f, "; {}", Comment(note)) }
    }
}

fn write_assertions(f: &mut Formatter<'_>, name: &str, body: &Body) -> fmt::Result {
    writeln!(f, "LAYOUT_ASSERT_TYPE({name}, {}, {});", body.size, body.align)?;
    body.declared().try_for_each(|(Member { name: member, offset, .. }, declared)| {
        writeln!(f, "LAYOUT_ASSERT_MEMBER({name}, {member}, {offset}, {});", declared.size())
    })
}

fn write_zeroing(f: &mut Formatter<'_>, defined: &Defined, body: &Body) -> fmt::Result {
    let Defined { name, zero_value, zero_bytes, .. } = defined;
    writeln!(f, "LAYOUT_FUNCTION void {zero_bytes}(LAYOUT_ADDRESS_SPACE unsigned char *at) {{")?;
    if !body.has_padding() {
        writeln!(f, "    (void)at;")?;
    } else if body.cases.is_empty() {
        body.declared().try_for_each(|(member, declared)| zero_member(f, member, declared))?;
    } else {
        body.cases.iter().try_for_each(|case| zero_case(f, case, body.size))?;
    }
    writeln!(f, "}}")?;
    writeln!(f, "LAYOUT_FUNCTION void {zero_value}(LAYOUT_ADDRESS_SPACE {name} *value) {{")?;
    writeln!(f, "    {zero_bytes}(LAYOUT_BYTES_OF(value));\n}}")
}

fn zero_member(f: &mut Formatter<'_>, member: &Member, declared: &CType) -> fmt::Result {
    let (offset, count, stride) = (member.offset, declared.count(), declared.element_size);
    match &declared.zeroed_by {
        None if member.is_padding => writeln!(f, "    layout_zero(at + {offset}, {count});"),
        None => Ok(()),
        Some(zero) if count == 1 => writeln!(f, "    {zero}(at + {offset});"),
        Some(zero) => {
            writeln!(
                f,
                "    for (size_t i = 0; i < {count}; i++) {zero}(at + {offset} + i * {stride});"
            )
        }
    }
}

/// Zeroing never changes the tag, so at most one case applies.
fn zero_case(f: &mut Formatter<'_>, case: &Case, size: usize) -> fmt::Result {
    write!(f, "    if (")?;
    for (index, bytes) in case.tag_bytes.chunks(8).enumerate() {
        let word = bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
        let and = if index == 0 { "" } else { " && " };
        write!(f, "{and}layout_word(at + {}, {}) == {word}u", 8 * index, bytes.len())?;
    }
    let tag_size = case.tag_bytes.len();
    match &case.zeroed_by {
        Some(zero) => writeln!(f, ") {zero}(at);"),
        None => writeln!(
            f,
            ") layout_zero(at + {tag_size}, {}); /* {} */",
            size - tag_size,
            case.variant
        ),
    }
}
