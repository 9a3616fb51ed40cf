//! A record as a picture: rows of 16 bytes, divided into fields and padding.

mod grid;
mod svg;
mod text;

pub(crate) use svg::write_svg;
pub(crate) use text::write_text;
