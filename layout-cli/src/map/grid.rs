//! Divides a record into rows of cells, for the text and the SVG form of its map.

use std::ops::Range;

use layout_runtime::Layout;
use layout_runtime::layout::{Escaped, Kind, Part, path};

pub(super) const ROW_BYTES: usize = 16;

/// Past this many segments a picture says less than the table does.
const MAX_SEGMENTS: usize = 256;

/// Bytes that all belong to one field, or are all padding.
pub(super) struct Segment {
    pub bytes: Range<usize>,
    /// `None` for padding.
    pub field: Option<FieldLabel>,
}

pub(super) struct FieldLabel {
    /// Escaped.
    pub path: String,
    /// Counts the fields, so that neighbours get different colours.
    pub number: usize,
}

pub(super) enum Row<'a> {
    Cells {
        offset: usize,
        cells: Vec<Cell<'a>>,
    },
    /// Stands for rows that lie within one segment.
    Ellipsis,
}

/// The part of a segment that lies in one row.
pub(super) struct Cell<'a> {
    pub columns: Range<usize>,
    pub segment: &'a Segment,
    /// Whether this is the segment's beginning, and its end.
    pub is_first: bool,
    pub is_last: bool,
}

#[derive(Default)]
pub(super) struct Map {
    pub segments: Vec<Segment>,
    fields: usize,
    is_full: bool,
}

impl Map {
    pub(super) fn of(layout: &Layout) -> Self {
        let mut map = Self::default();
        map.add(layout, 0, "");
        map
    }

    pub(super) fn end(&self) -> usize {
        self.segments.last().map_or(0, |last| last.bytes.end)
    }

    /// What to say of the bytes that are not drawn.
    pub(super) fn remainder(&self, layout: &Layout) -> Option<String> {
        self.is_full.then(|| format!("bytes {}..{} are not drawn", self.end(), layout.size()))
    }

    fn add(&mut self, layout: &Layout, offset: usize, path: &str) {
        for entry in layout.entries() {
            if self.is_full {
                return;
            }
            let bytes = offset + entry.offset..offset + entry.offset + entry.size;
            match entry.part {
                _ if bytes.is_empty() => {}
                Part::Padding => self.push(bytes, None),
                Part::Field(field) => self.add(
                    field.layout(),
                    bytes.start,
                    &path::join(path, &Escaped(field.name()).to_string()),
                ),
                Part::Value(value) => self.add_value(value, bytes, path),
                Part::Tag(_) => self.push(bytes, Some(path)),
            }
        }
    }

    fn add_value(&mut self, layout: &Layout, bytes: Range<usize>, path: &str) {
        match layout.kind() {
            Kind::Array(array) if layout.has_padding() => {
                for (index, offset) in bytes.step_by(array.element().size()).enumerate() {
                    if self.is_full {
                        return;
                    }
                    self.add(
                        array.element(),
                        offset,
                        &path::join(path, &path::format_index(index)),
                    );
                }
            }
            Kind::Enum(description) if layout.size() > description.tag().size() => {
                let tag_end = bytes.start + description.tag().size();
                let (tag, rest) = (bytes.start..tag_end, tag_end..bytes.end);
                self.push(tag, Some(&path::join(path, "(tag)")));
                self.push(
                    rest,
                    layout.has_data_enum().then_some(&path::join(path, "(by variant)")),
                );
            }
            _ if path.is_empty() => self.push(bytes, Some("(value)")),
            _ => self.push(bytes, Some(path)),
        }
    }

    fn push(&mut self, bytes: Range<usize>, path: Option<&str>) {
        self.is_full |= self.segments.len() == MAX_SEGMENTS;
        match self.segments.last_mut() {
            _ if self.is_full => {}
            Some(last @ Segment { field: None, .. }) if path.is_none() => {
                last.bytes.end = bytes.end
            }
            _ => {
                let field = path.map(|path| FieldLabel { path: path.into(), number: self.fields });
                self.fields += usize::from(field.is_some());
                self.segments.push(Segment { bytes, field });
            }
        }
    }

    pub(super) fn rows(&self) -> Vec<Row<'_>> {
        let mut rows = Vec::new();
        for segment in &self.segments {
            let Range { mut start, end } = segment.bytes;
            while start < end {
                let is_first = start == segment.bytes.start;
                let whole_rows = (end - start - 1) / ROW_BYTES;
                if !is_first && whole_rows > 2 {
                    rows.push(Row::Ellipsis);
                    start += whole_rows * ROW_BYTES;
                }
                let (column, len) =
                    (start % ROW_BYTES, (end - start).min(ROW_BYTES - start % ROW_BYTES));
                let is_last = start + len == end;
                let cell = Cell { columns: column..column + len, segment, is_first, is_last };
                match rows.last_mut() {
                    Some(Row::Cells { cells, .. }) if column > 0 => cells.push(cell),
                    _ => rows.push(Row::Cells { offset: start, cells: vec![cell] }),
                }
                start += len;
            }
        }
        rows
    }
}
