//! The map as an SVG image.

use std::fmt::{self, Write as _};
use std::io::Write;

use console::truncate_str;
use html_escape::encode_text;
use layout_runtime::Layout;

use super::grid::{Cell, Map, ROW_BYTES, Row};
use crate::arrays;
use crate::input::{Array, Input};
use crate::status::Result;

// In pixels.
const BYTE_WIDTH: usize = 48;
const ROW_HEIGHT: usize = 28;
const BASELINE: usize = 18;
const CHARACTER_WIDTH: usize = 8;
const LEFT: usize = 72;
const MARGIN: usize = 16;
const WIDTH: usize = LEFT + ROW_BYTES * BYTE_WIDTH + MARGIN;

const COLOURS: [&str; 5] = ["#cfe3fa", "#d3efd0", "#fbf0c4", "#e4d7f5", "#c9ecea"];

const DEFINITIONS: &str = r##"<style>
text { font: 13px monospace; fill: #1c2128 } .dim { fill: #667080 } .title { font-weight: bold }
.offset { text-anchor: end } .cell { stroke: #fff; stroke-width: 2 }
</style>
<pattern id="padding" width="8" height="8" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
<rect width="8" height="8" fill="#fdeceb"/><rect width="3" height="8" fill="#f5b5b0"/>
</pattern>
<rect width="100%" height="100%" fill="#fff"/>"##;

/// Draws the arrays' records one below the other.
pub(crate) fn write_svg<'f>(
    file: &Input,
    arrays: impl Iterator<Item = Result<Array<'f>>>,
    out: &mut impl Write,
) -> Result<()> {
    let mut canvas = Canvas { shapes: String::new(), top: MARGIN / 2 };
    for array in arrays {
        let array = array?;
        canvas.record(&arrays::format_label(file, array.name()), array.layout())?;
    }
    let Canvas { shapes, top: height } = canvas;
    let size = format!(r#"width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}""#);
    Ok(writeln!(
        out,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" {size}>\n{DEFINITIONS}\n{shapes}</svg>"
    )?)
}

struct Canvas {
    shapes: String,
    /// Where the next row goes.
    top: usize,
}

impl Canvas {
    fn record(&mut self, label: &str, layout: &Layout) -> fmt::Result {
        let (size, padding) = (layout.size(), layout.padding());
        let at_least = if layout.has_data_enum() { "at least " } else { "" };
        let title = format!("{label}: {size} bytes, {at_least}{padding} of padding");
        self.text("title", LEFT, ROW_BYTES * BYTE_WIDTH, &title)?;
        self.top += ROW_HEIGHT;
        for column in 0..ROW_BYTES {
            self.text("dim", x_of(column) + 4, BYTE_WIDTH, &column.to_string())?;
        }
        self.top += ROW_HEIGHT;

        let map = Map::of(layout);
        for row in map.rows() {
            match row {
                Row::Ellipsis => self.text("dim offset", LEFT - 8, LEFT, ":")?,
                Row::Cells { offset, cells } => {
                    self.text("dim offset", LEFT - 8, LEFT, &offset.to_string())?;
                    cells.iter().try_for_each(|cell| self.cell(cell))?;
                    self.names(&cells)?;
                }
            }
            self.top += ROW_HEIGHT;
        }
        if let Some(remainder) = map.remainder(layout) {
            self.text("dim", LEFT, WIDTH, &remainder)?;
            self.top += ROW_HEIGHT;
        }
        self.top += MARGIN;
        Ok(())
    }

    fn cell(&mut self, Cell { columns, segment, .. }: &Cell) -> fmt::Result {
        let (fill, name) = match &segment.field {
            Some(field) => (COLOURS[field.number % COLOURS.len()], field.path.as_str()),
            None => ("url(#padding)", "padding"),
        };
        let (x, y, width) = (x_of(columns.start), self.top, columns.len() * BYTE_WIDTH);
        let location = format_args!(r#"x="{x}" y="{y}" width="{width}" height="{ROW_HEIGHT}""#);
        let title = format_args!("<title>{}: bytes {:?}</title>", encode_text(name), segment.bytes);
        writeln!(self.shapes, r#"<rect class="cell" {location} fill="{fill}">{title}</rect>"#)
    }

    /// A name may run on over the padding after its field.
    fn names(&mut self, cells: &[Cell]) -> fmt::Result {
        for (index, cell) in cells.iter().enumerate() {
            let Some(field) = &cell.segment.field else { continue };
            let padding = cells.get(index + 1).filter(|next| next.segment.field.is_none());
            let width = (padding.unwrap_or(cell).columns.end - cell.columns.start) * BYTE_WIDTH - 8;
            let class = if cell.is_first { "name" } else { "dim" };
            self.text(class, x_of(cell.columns.start) + 6, width, &field.path)?;
        }
        Ok(())
    }

    fn text(&mut self, class: &str, x: usize, width: usize, text: &str) -> fmt::Result {
        let (y, text) = (self.top + BASELINE, truncate_str(text, width / CHARACTER_WIDTH, "…"));
        writeln!(
            self.shapes,
            r#"<text class="{class}" x="{x}" y="{y}">{}</text>"#,
            encode_text(&text)
        )
    }
}

fn x_of(column: usize) -> usize {
    LEFT + column * BYTE_WIDTH
}
