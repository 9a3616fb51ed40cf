//! The mutually recursive types of a description. Their methods are in the files beside this one.

use super::logical::LogicalType;
use super::opaque::Opaque;
use super::primitive::Scalar;
use super::storage::{List, Name};

/// The description of a type: its size and, at every depth, its fields and its padding.
///
/// Every layout is well formed: its parts lie inside it and do not overlap. It says nothing about
/// any Rust type until [`Datatype`](crate::Datatype) attaches it to one.
///
/// ```
/// use layout_runtime::Datatype;
///
/// #[derive(Datatype)]
/// #[repr(C)]
/// struct Hit { kind: u8, id: u32 }
///
/// let layout = Hit::LAYOUT;
/// assert_eq!((layout.size(), layout.packed_size(), layout.padding()), (8, 5, 3));
/// assert_eq!(layout.field("id").map(|field| field.offset()), Some(4));
/// println!("{layout}"); // a table of the fields and the padding
/// ```
#[derive(Clone, Debug)]
pub struct Layout {
    pub(super) name: Name,
    pub(super) size: usize,
    pub(super) align: usize,
    pub(super) kind: Kind,
    pub(super) logical_type: Option<LogicalType>,
    pub(super) is_declared: bool,
    pub(super) summary: Summary,
}

/// The structure of a [`Layout`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    /// One number, `bool` or `char`.
    Scalar(Scalar),
    /// Elements of one layout, with no gaps.
    Array(Array),
    /// A struct or a tuple.
    Struct(Fields),
    /// A tag at offset 0, and the fields of the variant that it selects.
    Enum(Enum),
    /// One value at offset 0, and perhaps padding. Outside Rust only the value is seen.
    Wrapper(Wrapper),
    /// Bytes whose members are not described.
    Opaque(Opaque),
}

/// The element and the length of an array.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array {
    pub(super) element: Child,
    pub(super) count: usize,
}

/// The tag and the variants of an enum.
#[derive(Clone, Debug)]
pub struct Enum {
    pub(super) tag: Scalar,
    pub(super) variants: List<Variant>,
    pub(super) has_explicit_discriminants: bool,
    /// The end of the bytes after the tag that must be zero, or 0 if there are none.
    pub(super) required_zeros_end: usize,
}

/// One variant of an enum.
#[derive(Clone, Debug)]
pub struct Variant {
    pub(super) name: Name,
    pub(super) discriminant: i128,
    pub(super) fields: Fields,
    pub(super) aliases: &'static [&'static str],
}

/// `AlignN`, `Wrapping` or a `repr(transparent)` struct.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wrapper(pub(super) Fields);

/// The fields of a struct or variant. Dereferences to a slice in declaration order.
#[derive(Clone, Debug)]
pub struct Fields {
    pub(super) list: List<Field>,
    pub(super) padding_names: &'static [&'static str],
}

/// A named part of a struct or variant.
#[derive(Clone, Debug)]
pub struct Field {
    pub(super) name: Name,
    pub(super) offset: usize,
    pub(super) layout: Child,
    pub(super) aliases: &'static [&'static str],
    pub(super) default: Option<FieldDefault>,
    pub(super) allows_rounding: bool,
    /// For the field declared k-th, the index of the field that comes k-th in memory. Kept here
    /// because constant evaluation has nowhere else to put a list.
    pub(super) in_memory_order: usize,
    /// Where the field before this one in memory ends.
    pub(super) previous_end: usize,
}

/// The value of a [`Field`] that stored data lacks.
#[derive(Clone, Copy, Debug)]
pub struct FieldDefault {
    /// Evaluates the default, and writes its zero-padded image to a slice of the field's size.
    pub write: fn(&mut [u8]),
    /// Whether every evaluation gives the same image, so that one serves all records. Any other
    /// default is evaluated once per record, in order, on the calling thread.
    pub is_constant: bool,
}

/// Properties of a whole layout, computed once so that no query traverses the tree.
#[derive(Clone, Copy, Debug)]
pub(super) struct Summary {
    pub(super) packed_size: usize,
    pub(super) depth: usize,
    /// The flags of `summary.rs`, for anything at any depth.
    pub(super) contains: u8,
}

/// One nested layout.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Child(List<Layout>);

impl Child {
    pub(super) const fn borrowed(layout: &'static Layout) -> Self {
        Self(List::Static(core::slice::from_ref(layout)))
    }

    pub(super) fn owned(layout: Layout) -> Self {
        Self(List::Owned(alloc::vec![layout]))
    }

    #[inline(always)]
    pub(super) const fn get(&self) -> &Layout {
        &self.0.get()[0]
    }
}

impl Layout {
    /// How deeply structs, enums, arrays and wrappers may be nested.
    pub const MAX_DEPTH: usize = 64;
}

/// Layouts are equal when they give the same bytes the same field names and kinds. The names of
/// types, alignment and validators do not count.
impl PartialEq for Layout {
    fn eq(&self, other: &Self) -> bool {
        (self.size, &self.kind, &self.logical_type)
            == (other.size, &other.kind, &other.logical_type)
    }
}

impl Eq for Layout {}
