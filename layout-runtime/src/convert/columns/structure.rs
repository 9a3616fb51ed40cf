//! Which parts of a layout are divided into columns, and which are leaves.

use crate::layout::{Array, Field, Kind, Layout, Primitive, Scalar};

/// A layout as the columns see it, with wrappers removed.
pub(super) enum Structure<'a> {
    Struct(&'a [Field]),
    Array(&'a Array),
    /// A scalar, an enum, an `Option`, opaque state, text or raw bytes.
    Leaf(&'a Layout),
}

impl<'a> Structure<'a> {
    pub(super) const fn of(layout: &'a Layout) -> Self {
        let layout = layout.erased();
        match layout.kind() {
            Kind::Struct(fields) => Self::Struct(fields.as_slice()),
            Kind::Array(array) if layout.logical_type().is_none() => match array.element().kind() {
                Kind::Scalar(Scalar { primitive: Primitive::Byte, .. }) => Self::Leaf(layout),
                _ => Self::Array(array),
            },
            _ => Self::Leaf(layout),
        }
    }
}
