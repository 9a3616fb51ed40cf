//! Parts of a description, borrowed from a constant or owned, and readable in `const` either way.

use alloc::borrow::Cow;
use alloc::vec::Vec;

/// The name of a type, field or variant.
pub type Name = Cow<'static, str>;

pub(super) const fn name_as_str(name: &Name) -> &str {
    match name {
        Cow::Borrowed(name) => name,
        Cow::Owned(name) => name.as_str(),
    }
}

/// `==`, which is not `const`.
pub(super) const fn str_eq(left: &str, right: &str) -> bool {
    let (mut left, mut right) = (left.as_bytes(), right.as_bytes());
    while let ([a, left_rest @ ..], [b, right_rest @ ..]) = (left, right)
        && *a == *b
    {
        (left, right) = (left_rest, right_rest);
    }
    left.is_empty() && right.is_empty()
}

/// `Cow<'static, [T]>`, which cannot be used for a `T` that contains it.
#[derive(Clone)]
pub(super) enum List<T: 'static> {
    Static(&'static [T]),
    Owned(Vec<T>),
}

impl<T> List<T> {
    #[inline(always)]
    pub(super) const fn get(&self) -> &[T] {
        match self {
            Self::Static(items) => items,
            Self::Owned(items) => items.as_slice(),
        }
    }
}

impl<T: PartialEq> PartialEq for List<T> {
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

impl<T: Eq> Eq for List<T> {}

impl<T: core::fmt::Debug> core::fmt::Debug for List<T> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        self.get().fmt(f)
    }
}
