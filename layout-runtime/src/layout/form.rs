//! The two byte representations of a record.

use super::Layout;

/// The two forms that a record's bytes take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// As in memory, with padding.
    Image,
    /// In declaration order, with no gaps.
    Packed,
}

impl Form {
    /// Whichever of the two applies to this form.
    #[inline(always)]
    pub(crate) const fn pick(self, image: usize, packed: usize) -> usize {
        match self {
            Self::Image => image,
            Self::Packed => packed,
        }
    }

    /// The size of one record in this form.
    #[inline(always)]
    pub const fn size_of(self, layout: &Layout) -> usize {
        self.pick(layout.size(), layout.packed_size())
    }
}
