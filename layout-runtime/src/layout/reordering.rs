//! What a better order of fields would save.

use alloc::vec::Vec;
use core::cmp::Reverse;

use super::{Field, Kind, Layout};

/// The fields of a struct in the order that leaves the least padding between them.
#[derive(Clone, Debug)]
pub struct Reordering<'a> {
    /// The fields by descending alignment.
    pub fields: Vec<&'a Field>,
    /// How many bytes smaller the struct would be.
    pub saving: usize,
}

impl Layout {
    /// The best order for a struct's own fields, if that would make it smaller. The types of the
    /// fields are taken as they are.
    pub fn reordering(&self) -> Option<Reordering<'_>> {
        let Kind::Struct(fields) = self.erased().kind() else { return None };
        let align = infer_align(self);
        let mut by_align: Vec<_> =
            fields.by_offset().map(|f| (infer_align(f.layout()).min(align), f)).collect();
        by_align.sort_by_key(|&(align, _)| Reverse(align));
        let end = by_align.iter().try_fold(0_usize, |end, (align, field)| {
            end.checked_next_multiple_of(*align)?.checked_add(field.size())
        })?;
        let saving = self.size.checked_sub(end.checked_next_multiple_of(align)?)?;
        let fields = by_align.into_iter().map(|(_, field)| field).collect();
        (saving > 0).then_some(Reordering { fields, saving })
    }
}

/// A file states no alignment, so there it is the largest that the fields' positions respect.
fn infer_align(layout: &Layout) -> usize {
    if layout.align() > 1 {
        return layout.align();
    }
    let max_align_of = |field: &Field| {
        let bits = infer_align(field.layout()) | field.offset() | layout.size;
        1 << bits.trailing_zeros()
    };
    match layout.erased().kind() {
        Kind::Scalar(scalar) => scalar.primitive.word_size(),
        Kind::Array(array) => infer_align(array.element()),
        Kind::Enum(description) => description.tag().size(),
        _ => layout.fields().iter().map(max_align_of).max().unwrap_or(1),
    }
}
