//! Prints a layout as a table, one row for each field and each gap.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::{self, Display, Formatter};

use super::{Class, Entry, Enum, Escaped, Kind, Layout, Part, Reordering};

/// A table of the fields and the padding at every depth, with offsets from the start of the
/// outermost type, and what reordering would save.
impl Display for Layout {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}: {}, align {}", self.type_name(), Bytes(self.size), self.align())?;
        let mut table = Table::default();
        table.push_contents(self.erased(), Position::default());
        if table.rows.is_empty() && self.erased().size > 0 {
            table.push_value("(value)", self, Position::default());
        } else {
            table.push_wrapper_padding(self, Position::default());
        }
        write!(f, "{table}")?;
        write_totals(self, f)?;
        if table.advice.is_empty() && self.has_padding() && self.fields().len() > 1 {
            f.write_str("\nreordering saves nothing")?;
        }
        table.advice.iter().try_for_each(|line| write!(f, "\n{line}"))
    }
}

fn write_totals(layout: &Layout, f: &mut Formatter<'_>) -> fmt::Result {
    let (data, padding) = (Bytes(layout.packed_size()), layout.padding());
    match (layout.has_padding(), layout.has_data_enum()) {
        (false, _) => write!(f, "{data} of data, no padding"),
        (true, false) => write!(f, "{data} of data, {padding} of padding"),
        (true, true) => write!(f, "up to {data} of data, at least {padding} of padding"),
    }
}

/// How a struct could be made smaller.
fn format_advice(layout: &Layout) -> Option<String> {
    let Reordering { fields, saving } = layout.reordering()?;
    let (name, saving) = (layout.type_name(), Bytes(saving));
    if fields.is_sorted_by_key(|field| field.offset()) {
        return Some(format!("closing the gaps in {name} would save {saving}"));
    }
    let order: Vec<_> = fields.iter().map(|field| Escaped(field.name()).to_string()).collect();
    Some(format!("reordering {name} would save {saving}: {}", order.join(", ")))
}

struct Bytes(usize);

impl Display for Bytes {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.0, if self.0 == 1 { "byte" } else { "bytes" })
    }
}

/// Where a row's bytes start, and how far it is indented.
#[derive(Clone, Copy, Default)]
struct Position {
    offset: usize,
    depth: usize,
}

impl Position {
    fn advanced_by(self, bytes: usize) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }

    fn indented(self) -> Self {
        Self { depth: self.depth + 1, ..self }
    }

    fn label(self, text: impl Display) -> String {
        format!("{:indent$}{text}", "", indent = 2 * self.depth)
    }
}

#[derive(Default)]
struct Table {
    /// Offset, size, field and type.
    rows: Vec<[String; 4]>,
    /// A set, since one struct may appear many times.
    advice: BTreeSet<String>,
}

impl Table {
    fn push_row(&mut self, position: Position, size: usize, label: impl Display, ty: impl Display) {
        let offset = position.offset.to_string();
        self.rows.push([offset, size.to_string(), position.label(label), ty.to_string()]);
    }

    fn push_value(&mut self, label: impl Display, layout: &Layout, position: Position) {
        let inner = layout.erased();
        self.push_row(position, inner.size, label, layout.type_name());
        // The names of a plain enum's variants say nothing about the bytes around it.
        if !matches!(inner.kind(), Kind::Enum(_)) || inner.has_data_enum() || inner.has_padding() {
            self.push_contents(inner, position.indented());
        }
        self.push_wrapper_padding(layout, position);
    }

    fn push_wrapper_padding(&mut self, layout: &Layout, position: Position) {
        let end = layout.erased().size;
        if end < layout.size {
            self.push_row(position.advanced_by(end), layout.size - end, "(padding)", "");
        }
    }

    /// The rows for what is inside `layout`, which is not a wrapper.
    fn push_contents(&mut self, layout: &Layout, position: Position) {
        match layout.kind() {
            Kind::Struct(_) => {
                self.advice.extend(format_advice(layout));
                self.push_entries(layout.entries(), position);
            }
            Kind::Opaque(_) if layout.has_padding() => {
                self.push_entries(layout.entries(), position)
            }
            Kind::Enum(description) => self.push_variants(layout, description, position),
            Kind::Array(array) if array.count() > 0 && has_contents(array.element()) => {
                self.push_value("[0]", array.element(), position);
            }
            _ => {}
        }
    }

    fn push_variants(&mut self, layout: &Layout, description: &Enum, position: Position) {
        let tag = description.tag();
        self.push_row(position, tag.size(), "(tag)", tag);
        for (index, variant) in description.variants().iter().enumerate() {
            let (name, value) = (Escaped(variant.name()), variant.discriminant());
            let heading = match tag.primitive.class() {
                Class::Signed => position.label(format_args!("{name} = {value}")),
                _ => position.label(format_args!("{name} = {}", value.cast_unsigned())),
            };
            self.rows.push([String::new(), String::new(), heading, String::new()]);
            self.push_entries(layout.variant_entries(index), position.indented());
        }
    }

    fn push_entries<'a>(&mut self, entries: impl Iterator<Item = Entry<'a>>, position: Position) {
        for Entry { offset, size, part } in entries {
            let position = position.advanced_by(offset);
            match part {
                Part::Field(field) => {
                    self.push_value(Escaped(field.name()), field.layout(), position)
                }
                Part::Value(_) => self.push_row(position, size, "(state)", ""),
                Part::Padding => self.push_row(position, size, "(padding)", ""),
                Part::Tag(_) => {}
            }
        }
    }
}

/// Whether the first element of an array gets rows of its own.
fn has_contents(element: &Layout) -> bool {
    match element.erased().kind() {
        _ if element.has_padding() || element.has_data_enum() => true,
        Kind::Array(array) => has_contents(array.element()),
        _ => !element.fields().is_empty(),
    }
}

impl Display for Table {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.rows.is_empty() {
            return Ok(());
        }
        let heading = ["offset", "size", "field", "type"].map(String::from);
        let rows = || core::iter::once(&heading).chain(&self.rows);
        // One very long name does not push every type off the screen.
        let [offsets, sizes, fields] = [0, 1, 2]
            .map(|column| rows().map(|row| row[column].chars().count()).max().unwrap_or(0).min(60));
        for [offset, size, field, ty] in rows() {
            let line = format!("{offset:>offsets$}  {size:>sizes$}  {field:fields$}  {ty}");
            writeln!(f, "{}", line.trim_end())?;
        }
        Ok(())
    }
}
