//! The map on a terminal. It reads without colour too.

use std::io::{self, Write};

use console::{Alignment, Style, measure_text_width, pad_str, style};
use layout_runtime::Layout;

use super::grid::{Cell, Map, ROW_BYTES, Row};

/// Characters for each byte.
const BYTE_WIDTH: usize = 4;

/// Pale backgrounds from the 256-colour palette, for black text on any theme.
const COLOURS: [u8; 5] = [153, 157, 229, 183, 116];

pub(crate) fn write_text(layout: &Layout, out: &mut impl Write) -> io::Result<()> {
    // A picture of one plain value says nothing.
    let map = Map::of(layout);
    if map.segments.len() < 2 {
        return Ok(());
    }
    let margin = map.end().to_string().len();
    let ruler: String = (0..ROW_BYTES).map(|column| format!("{column:<BYTE_WIDTH$}")).collect();
    writeln!(out, "\n{:margin$} {}", "", style(ruler.trim_end()).dim())?;
    for row in map.rows() {
        let Row::Cells { offset, cells } = row else {
            writeln!(out, "{:>margin$}", style(":").dim())?;
            continue;
        };
        write!(out, "{:>margin$} ", style(offset).dim())?;
        let mut cut_names = Vec::new();
        for cell in &cells {
            write_cell(cell, &mut cut_names, out)?;
        }
        if !cut_names.is_empty() {
            write!(out, " {}", style(cut_names.join(", ")).dim())?;
        }
        writeln!(out)?;
    }
    map.remainder(layout).map_or(Ok(()), |text| writeln!(out, "{text}"))
}

fn write_cell<'a>(
    cell: &Cell<'a>,
    cut_names: &mut Vec<&'a str>,
    out: &mut impl Write,
) -> io::Result<()> {
    let Some(field) = &cell.segment.field else {
        return write!(out, "{}", style(" .. ".repeat(cell.columns.len())).red());
    };
    let width = BYTE_WIDTH * cell.columns.len() - 2;
    let name = if cell.is_first { &field.path } else { "" };
    if measure_text_width(name) > width {
        cut_names.push(name);
    }
    let name = pad_str(name, width, Alignment::Left, Some("~"));
    let (open, close) =
        (if cell.is_first { '[' } else { ' ' }, if cell.is_last { ']' } else { ' ' });
    let colours = Style::new().color256(16).on_color256(COLOURS[field.number % COLOURS.len()]);
    write!(out, "{}", colours.apply_to(format_args!("{open}{name}{close}")))
}
