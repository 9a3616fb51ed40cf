//! A pointer to an immutable node that several trees may share.

use alloc::sync::Arc;
use core::ops::Deref;

/// The most common leaves are static. They cost no allocation, and threads do not contend for their
/// reference counts.
pub(crate) enum Shared<T: 'static> {
    Static(&'static T),
    Counted(Arc<T>),
}

impl<T> Shared<T> {
    #[inline(always)]
    pub(crate) fn new(node: T) -> Self {
        Self::Counted(Arc::new(node))
    }

    /// A key that is equal for all clones and differs from that of any other live node.
    #[inline]
    pub(crate) fn identity(&self) -> usize {
        core::ptr::from_ref::<T>(self).addr()
    }
}

impl<T> Clone for Shared<T> {
    #[inline]
    fn clone(&self) -> Self {
        match self {
            Self::Static(node) => Self::Static(node),
            Self::Counted(node) => Self::Counted(node.clone()),
        }
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        match self {
            Self::Static(node) => node,
            Self::Counted(node) => node,
        }
    }
}
