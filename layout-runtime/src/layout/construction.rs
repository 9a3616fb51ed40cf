//! The constructors of [`Layout`].

use super::logical::LogicalType;
use super::primitive::Scalar;
use super::storage::Name;
use super::summary::{self, LayoutError};
use super::tree::{Array, Kind, Layout, Summary};

impl Layout {
    /// A constant layout. Scalars, arrays and tuples take an empty name.
    ///
    /// # Panics
    ///
    /// If the parts are inconsistent, which in a constant is a compile error.
    #[track_caller]
    pub const fn new(name: &'static str, size: usize, align: usize, kind: Kind) -> Self {
        match Summary::of(size, align, &kind) {
            Ok(summary) => Self {
                name: Name::Borrowed(name),
                size,
                align,
                kind,
                logical_type: None,
                is_declared: false,
                summary,
            },
            Err(error) => panic!("{}", error.message),
        }
    }

    /// A layout built at run time. If the alignment is unknown, pass 1 as `align`.
    ///
    /// ```
    /// use layout_runtime::layout::{Field, Fields, Kind, Layout, Primitive, Scalar};
    ///
    /// let id = Field::owned("id", 4, Layout::scalar(Scalar::native(Primitive::U32)));
    /// let kind = Kind::Struct(Fields::owned(vec![id]));
    /// assert_eq!(Layout::owned("Hit", 8, 4, kind.clone())?.padding(), 4);
    /// assert!(Layout::owned("Hit", 6, 4, kind).is_err());
    /// # Ok::<(), layout_runtime::layout::LayoutError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If parts overlap or exceed `size`, a name or discriminant is repeated, `align` is not a power
    /// of two, or the layout exceeds [`MAX_DEPTH`](Self::MAX_DEPTH) or `isize::MAX` bytes.
    pub fn owned(
        name: impl Into<Name>,
        size: usize,
        align: usize,
        kind: Kind,
    ) -> Result<Self, LayoutError> {
        let summary = Summary::of(size, align, &kind)?;
        summary::check_distinct(&kind)?;
        Ok(Self {
            name: name.into(),
            size,
            align,
            kind,
            logical_type: None,
            is_declared: false,
            summary,
        })
    }

    /// The layout of a scalar with its natural alignment.
    pub const fn scalar(scalar: Scalar) -> Self {
        Self::new("", scalar.size(), scalar.primitive.word_size(), Kind::Scalar(scalar))
    }

    /// The layout of `count` elements.
    ///
    /// # Errors
    ///
    /// If the array exceeds [`MAX_DEPTH`](Self::MAX_DEPTH) or `isize::MAX` bytes.
    pub fn array(element: Self, count: usize) -> Result<Self, LayoutError> {
        let (size, align) = (element.size.saturating_mul(count), element.align);
        Self::owned("", size, align, Kind::Array(Array::owned(element, count)))
    }

    /// Marks that values must pass a validator.
    #[doc(hidden)]
    pub const fn validated(mut self) -> Self {
        self.summary.contains |= summary::VALIDATOR;
        self
    }

    /// Sets what the values represent.
    pub fn with_logical_type(mut self, logical_type: LogicalType) -> Self {
        self.logical_type = Some(logical_type);
        self
    }

    /// [`with_logical_type`](Self::with_logical_type) for a constant layout that has none yet.
    pub(crate) const fn with_const_logical_type(mut self, logical_type: LogicalType) -> Self {
        // Constant evaluation cannot drop the previous value, which is `None`.
        core::mem::forget(self.logical_type.replace(logical_type));
        self
    }

    /// Marks a layout whose type comes from a Rust type or its stored description, as opposed to
    /// one inferred from a format with fewer kinds. A declared integer is known not to stand for a
    /// `bool`, a `char` or a tag.
    pub const fn declared(mut self) -> Self {
        self.is_declared = true;
        self
    }
}
