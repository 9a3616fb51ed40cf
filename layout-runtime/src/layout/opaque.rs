//! State whose members are not described.

use alloc::vec::Vec;
use core::ops::Range;

use super::primitive::ByteOrder;
use super::storage::{List, Name, name_as_str};

/// State that is kept verbatim, but for its declared holes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Opaque {
    name: Name,
    holes: List<Range<usize>>,
    order: ByteOrder,
}

impl Opaque {
    /// Opaque state in a constant layout. The holes ascend and do not overlap.
    pub const fn new(name: &'static str, holes: &'static [Range<usize>]) -> Self {
        Self { name: Name::Borrowed(name), holes: List::Static(holes), order: ByteOrder::NATIVE }
    }

    /// Opaque state in a layout built at run time.
    pub fn owned(name: impl Into<Name>, holes: Vec<Range<usize>>, order: ByteOrder) -> Self {
        Self { name: name.into(), holes: List::Owned(holes), order }
    }

    /// The declared name: the only distinction between two states of one size.
    pub const fn name(&self) -> &str {
        name_as_str(&self.name)
    }

    /// The bytes that count as padding.
    #[inline(always)]
    pub const fn holes(&self) -> &[Range<usize>] {
        self.holes.get()
    }

    /// The byte order of the machine that the state comes from. It cannot be converted.
    pub const fn order(&self) -> ByteOrder {
        self.order
    }
}
