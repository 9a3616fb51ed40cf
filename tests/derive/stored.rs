//! Builds layouts at run time, as a file reader does.

use layout_runtime::Layout;
use layout_runtime::layout::{Field, Fields, Kind, Primitive, Scalar};

pub fn scalar(primitive: Primitive) -> Layout {
    Layout::scalar(Scalar::native(primitive))
}

pub fn record<const N: usize>(size: usize, fields: [(&'static str, usize, Layout); N]) -> Layout {
    let fields = fields.map(|(name, offset, layout)| Field::owned(name, offset, layout));
    Layout::owned("", size, 1, Kind::Struct(Fields::owned(fields.into()))).unwrap()
}

/// The fields of `Hit` in a record of `size` bytes.
pub fn hit(size: usize) -> Layout {
    let [kind, id, cell] = [Primitive::U8, Primitive::U32, Primitive::U16].map(scalar);
    record(size, [("kind", 0, kind), ("id", 4, id), ("cell", 8, cell)])
}
