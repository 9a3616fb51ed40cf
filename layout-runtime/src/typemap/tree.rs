//! The tree of constructors, and the queries that need no traversal.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::mem;

use super::array::{ArrayOrder, Distribution};
use super::error::{self, TypeError};
use super::summary::{Summary, primitive_bit};
use crate::layout::{Layout, Primitive};
use crate::shared::Shared;

/// An MPI derived datatype: an ordered list of primitives, each at a displacement in bytes, with a
/// lower and an upper bound.
///
/// Cloning one copies a pointer. Types are equal when they were built by the same calls.
///
/// ```
/// use layout_runtime::Type;
///
/// let backwards = Type::vector(4, 1, -1, &Type::of::<i32>())?;
/// assert_eq!((backwards.size(), backwards.lb(), backwards.extent()), (16, -12, 16));
/// # Ok::<(), layout_runtime::TypeError>(())
/// ```
#[derive(Clone)]
pub struct Type(Shared<Node>);

#[derive(Clone)]
struct Node {
    constructor: Constructor,
    summary: Summary,
    name: Option<Box<str>>,
}

static PRIMITIVES: [Node; Primitive::ALL.len()] = {
    let mut nodes = [const { Node::from_primitive(Primitive::Byte) }; Primitive::ALL.len()];
    let mut rest = Primitive::ALL.as_slice();
    while let [primitive, later @ ..] = rest {
        // Constants cannot run the destructor that an assignment would.
        mem::forget(mem::replace(
            &mut nodes[*primitive as usize],
            Node::from_primitive(*primitive),
        ));
        rest = later;
    }
    nodes
};

impl Node {
    const fn from_primitive(primitive: Primitive) -> Self {
        let summary = Summary::from_primitive(primitive);
        Self { constructor: Constructor::Primitive(primitive), summary, name: None }
    }
}

impl Type {
    /// How deeply constructors may be nested.
    pub const MAX_DEPTH: usize = error::MAX_DEPTH;

    /// How many constructors and primitives a type may have when it is written out as a tree. The
    /// entries of an indexed list do not count, nor do repetitions.
    pub const MAX_PARTS: usize = error::MAX_PARTS;

    /// `summary` must be that of `constructor`.
    #[inline(always)]
    pub(super) fn from_parts(constructor: Constructor, summary: Summary) -> Self {
        Self(Shared::new(Node { constructor, summary, name: None }))
    }

    /// One value at displacement 0.
    pub fn primitive(primitive: Primitive) -> Self {
        Self(Shared::Static(&PRIMITIVES[primitive as usize]))
    }

    /// A byte of opaque state, which has no portable form.
    pub(super) fn opaque_byte() -> Self {
        let mut byte = Node::from_primitive(Primitive::Byte);
        byte.summary.has_opaque = true;
        Self(Shared::new(byte))
    }

    /// The same type with a name, which shows when it is printed. Earlier clones keep theirs.
    #[must_use]
    pub fn named(self, name: &str) -> Self {
        let node = match self.0 {
            Shared::Static(node) => node.clone(),
            Shared::Counted(node) => Arc::unwrap_or_clone(node),
        };
        Self(Shared::new(Node { name: Some(name.into()), ..node }))
    }

    /// The name given by [`named`](Self::named), or that of the struct it was made from.
    pub fn name(&self) -> Option<&str> {
        self.0.name.as_deref()
    }

    /// The constructor and its arguments.
    pub fn constructor(&self) -> &Constructor {
        &self.0.constructor
    }

    /// The bytes of data in one item, which is its packed size.
    #[inline]
    pub fn size(&self) -> usize {
        self.summary().size
    }

    /// The lower bound.
    #[inline]
    pub fn lb(&self) -> isize {
        self.summary().lb
    }

    /// The upper bound.
    #[inline]
    pub fn ub(&self) -> isize {
        self.lb() + self.extent()
    }

    /// The distance from one item to the next. It may be zero or negative.
    #[inline]
    pub fn extent(&self) -> isize {
        self.summary().extent
    }

    /// The displacement of the lowest byte of data, or 0 if there is none.
    #[inline]
    pub fn true_lb(&self) -> isize {
        self.summary().true_lb
    }

    /// The displacement just past the highest byte of data, or 0 if there is none.
    #[inline]
    pub fn true_ub(&self) -> isize {
        self.true_lb() + self.true_extent()
    }

    /// The distance from [`true_lb`](Self::true_lb) to [`true_ub`](Self::true_ub).
    #[inline]
    pub fn true_extent(&self) -> isize {
        self.summary().true_extent
    }

    /// The primitives in one item. A complex number is one.
    pub fn elements(&self) -> usize {
        self.summary().elements
    }

    /// Whether `primitive` is in the type map.
    pub fn contains(&self, primitive: Primitive) -> bool {
        self.summary().primitives & primitive_bit(primitive) != 0
    }

    /// Whether the bytes that the type selects are independent of the values in memory. It is
    /// `false` if the type contains an `Option` or an enum with data.
    #[inline]
    pub fn has_fixed_map(&self) -> bool {
        self.summary().max_record_size == 0
    }

    /// [`has_fixed_map`](Self::has_fixed_map) as a `Result`.
    #[doc(hidden)]
    #[inline]
    pub fn check_fixed_map(&self) -> Result<(), TypeError> {
        if self.has_fixed_map() { Ok(()) } else { Err(TypeError::DataEnum) }
    }

    pub(crate) fn as_primitive(&self) -> Option<Primitive> {
        match self.constructor() {
            Constructor::Primitive(primitive) => Some(*primitive),
            _ => None,
        }
    }

    pub(crate) fn has_opaque(&self) -> bool {
        self.summary().has_opaque
    }

    /// A key that is equal for all clones and differs from that of any other live type.
    pub(crate) fn identity(&self) -> usize {
        self.0.identity()
    }

    #[inline]
    pub(super) fn summary(&self) -> &Summary {
        &self.0.summary
    }
}

impl From<Primitive> for Type {
    fn from(primitive: Primitive) -> Self {
        Self::primitive(primitive)
    }
}

impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity() || self.constructor() == other.constructor()
    }
}

impl Eq for Type {}

/// How a [`Type`] was made: MPI's envelope and contents in one value.
///
/// Each variant holds the arguments of the function of [`Type`] that has its name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case", deny_unknown_fields)
)]
#[expect(missing_docs, reason = "the functions of `Type` explain their arguments")]
pub enum Constructor {
    Contiguous {
        count: usize,
        of: Type,
    },
    Vector {
        count: usize,
        block: usize,
        stride: isize,
        of: Type,
    },
    Hvector {
        count: usize,
        block: usize,
        stride: isize,
        of: Type,
    },
    Indexed {
        blocks: Vec<usize>,
        displacements: Vec<isize>,
        of: Type,
    },
    Hindexed {
        blocks: Vec<usize>,
        displacements: Vec<isize>,
        of: Type,
    },
    IndexedBlock {
        block: usize,
        displacements: Vec<isize>,
        of: Type,
    },
    HindexedBlock {
        block: usize,
        displacements: Vec<isize>,
        of: Type,
    },
    Struct {
        blocks: Vec<usize>,
        displacements: Vec<isize>,
        types: Vec<Type>,
    },
    Subarray {
        sizes: Vec<usize>,
        subsizes: Vec<usize>,
        starts: Vec<usize>,
        order: ArrayOrder,
        of: Type,
    },
    Darray {
        ranks: usize,
        rank: usize,
        sizes: Vec<usize>,
        distributions: Vec<Distribution>,
        arguments: Vec<Option<usize>>,
        grid: Vec<usize>,
        order: ArrayOrder,
        of: Type,
    },
    Resized {
        lb: isize,
        extent: isize,
        of: Type,
    },
    Dup {
        of: Type,
    },
    #[cfg_attr(feature = "serde", serde(skip))]
    Primitive(Primitive),
    /// One record of `layout`, which contains an `Option` or an enum with data, from [`Type::of`].
    #[cfg_attr(feature = "serde", serde(skip))]
    #[non_exhaustive]
    Record {
        layout: Box<Layout>,
    },
}

impl Constructor {
    /// The name, as in the JSON form: `"hvector"`, `"struct"`, `"f64"`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Primitive(primitive) => primitive.name(),
            Self::Record { .. } => "record",
            Self::Contiguous { .. } => "contiguous",
            Self::Vector { .. } => "vector",
            Self::Hvector { .. } => "hvector",
            Self::Indexed { .. } => "indexed",
            Self::Hindexed { .. } => "hindexed",
            Self::IndexedBlock { .. } => "indexed_block",
            Self::HindexedBlock { .. } => "hindexed_block",
            Self::Struct { .. } => "struct",
            Self::Subarray { .. } => "subarray",
            Self::Darray { .. } => "darray",
            Self::Resized { .. } => "resized",
            Self::Dup { .. } => "dup",
        }
    }

    /// The types among the arguments.
    #[inline(always)]
    pub fn children(&self) -> &[Type] {
        match self {
            Self::Primitive(_) | Self::Record { .. } => &[],
            Self::Struct { types, .. } => types,
            Self::Contiguous { of, .. }
            | Self::Vector { of, .. }
            | Self::Hvector { of, .. }
            | Self::Indexed { of, .. }
            | Self::Hindexed { of, .. }
            | Self::IndexedBlock { of, .. }
            | Self::HindexedBlock { of, .. }
            | Self::Subarray { of, .. }
            | Self::Darray { of, .. }
            | Self::Resized { of, .. }
            | Self::Dup { of } => core::slice::from_ref(of),
        }
    }
}
