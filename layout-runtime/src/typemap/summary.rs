//! The properties of a type that are computed once, so that no query walks the tree.

use crate::layout::{Layout, Primitive};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Summary {
    pub size: usize,
    pub elements: usize,
    pub lb: isize,
    pub extent: isize,
    pub true_lb: isize,
    pub true_extent: isize,
    /// Whether `lb` and `extent` come from bound markers.
    pub has_markers: bool,
    /// Whether some bytes are opaque state.
    pub has_opaque: bool,
    /// The [`primitive_bit`] of each primitive in the map.
    pub primitives: u32,
    /// The logarithm of the largest alignment among them.
    pub align_log2: u8,
    /// The size in memory of the largest `Record` leaf, or 0 if there is none.
    pub max_record_size: usize,
    pub depth: usize,
    pub part_count: usize,
}

pub(super) const fn primitive_bit(primitive: Primitive) -> u32 {
    1 << primitive as u32
}

impl Summary {
    pub(super) const fn from_primitive(primitive: Primitive) -> Self {
        let size = primitive.size();
        Self {
            size,
            elements: 1,
            lb: 0,
            extent: size as isize,
            true_lb: 0,
            true_extent: size as isize,
            has_markers: false,
            has_opaque: false,
            primitives: primitive_bit(primitive),
            align_log2: primitive.word_size().ilog2() as u8,
            max_record_size: 0,
            depth: 0,
            part_count: 1,
        }
    }

    pub(super) fn from_record(layout: &Layout) -> Self {
        Self {
            size: layout.packed_size(),
            elements: usize::from(layout.packed_size() > 0),
            extent: layout.size() as isize,
            true_extent: layout.size() as isize,
            has_markers: true,
            has_opaque: layout.has_opaque(),
            max_record_size: layout.size(),
            ..Self::default()
        }
    }
}
