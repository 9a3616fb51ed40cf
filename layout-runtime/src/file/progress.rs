//! The callback that is told how far a save or a load has come.

use core::fmt;
use core::panic::AssertUnwindSafe;
use std::sync::Arc;

type Callback = dyn Fn(u64) + Send + Sync;

/// An optional callback that takes each further number of bytes of records.
#[derive(Default)]
pub(super) struct Progress(Option<AssertUnwindSafe<Arc<Callback>>>);

impl Progress {
    pub(super) fn new(callback: impl Fn(u64) + Send + Sync + 'static) -> Self {
        Self(Some(AssertUnwindSafe(Arc::new(callback))))
    }

    pub(super) fn report(&self, byte_count: usize) {
        if let Some(callback) = &self.0 {
            (callback.0)(byte_count as u64);
        }
    }
}

impl Clone for Progress {
    fn clone(&self) -> Self {
        Self(self.0.as_ref().map(|callback| AssertUnwindSafe(Arc::clone(callback))))
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Progress").finish_non_exhaustive()
    }
}
