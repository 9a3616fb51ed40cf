//! Runs large operations on several threads, with the `rayon` feature.
//!
//! ```text
//! caller:  spawn helpers; while a range is unclaimed: claim it, work; wait for running helpers
//! helper:  if the caller has not returned: while a range is unclaimed: claim it, work
//! ```
//!
//! The caller blocks while it waits. Rayon's `join` and `scope` would run other queued tasks on
//! the caller's stack instead, which deadlocks if they need a lock that the caller holds. The caller
//! never waits for a helper that has not started, so it also finishes when the pool is busy.

use core::ops::Range;

use super::tuning::UNCACHED_BYTES;

/// Whether [`for_each_range`] may use several threads for an operation on `byte_count` bytes.
#[inline(always)]
pub(crate) fn is_parallel(byte_count: usize) -> bool {
    cfg!(feature = "rayon") && byte_count >= UNCACHED_BYTES
}

/// Calls `work` with ranges that partition `0..count`, for items of `item_size` bytes.
///
/// Returns the error of the earliest range that fails. Later ranges may have been processed.
///
/// # Safety
///
/// `work` is safe to call concurrently, from any threads, with disjoint ranges.
#[inline(always)]
pub(crate) unsafe fn for_each_range<E: Send>(
    count: usize,
    #[cfg_attr(not(feature = "rayon"), expect(unused_variables))] item_size: usize,
    work: impl Fn(Range<usize>) -> Result<(), E>,
) -> Result<(), E> {
    cfg_select! {
        feature = "rayon" => pool::for_each_range(count, item_size, &pool::SharedWork(&work)),
        _ => work(0..count),
    }
}

/// The number of threads that [`for_each_task`] may use.
#[cfg(feature = "checkpoint")]
pub(crate) fn count_threads() -> usize {
    cfg_select! {
        // Rayon panics if its pool could not start.
        feature = "rayon" => std::panic::catch_unwind(rayon::current_num_threads).unwrap_or(1),
        _ => 1,
    }
}

/// Calls `work` on each of `tasks`, each of which is long enough to be worth a thread.
#[cfg(feature = "checkpoint")]
pub(crate) fn for_each_task<T: Send, E: Send>(
    tasks: &mut [T],
    work: impl Fn(&mut T) -> Result<(), E> + Sync,
) -> Result<(), E> {
    use std::sync::{Mutex, PoisonError};

    let tasks: alloc::vec::Vec<_> = tasks.iter_mut().map(Mutex::new).collect();
    let run_range = |range: Range<usize>| {
        let mut tasks = tasks[range].iter();
        tasks.try_for_each(|task| work(&mut task.lock().unwrap_or_else(PoisonError::into_inner)))
    };
    // SAFETY: `run_range` captures only `work` and the mutexes, which are `Sync`.
    unsafe { for_each_range(tasks.len(), usize::MAX, run_range) }
}

#[cfg(feature = "rayon")]
mod pool {
    use alloc::sync::Arc;
    use core::ops::Range;
    use core::panic::AssertUnwindSafe;
    use core::sync::atomic::{AtomicUsize, Ordering};
    use std::panic::{catch_unwind, resume_unwind};
    use std::sync::{Mutex, PoisonError, RwLock};

    use crate::kernel::tuning::{MIN_TASK_BYTES, TASKS_PER_THREAD};

    /// The closure given to [`super::for_each_range`]. It is `dyn` so that this module is not
    /// compiled again for each record type.
    pub(super) struct SharedWork<'a, E>(pub &'a dyn Fn(Range<usize>) -> Result<(), E>);

    impl<E> SharedWork<'_, E> {
        fn call(&self, range: Range<usize>) -> Result<(), E> {
            self.0(range)
        }
    }

    // SAFETY: the caller of `for_each_range` guarantees that the closure may be called concurrently
    // with disjoint ranges, and each range is claimed once.
    unsafe impl<E> Sync for SharedWork<'_, E> {}

    pub(super) fn for_each_range<E: Send>(
        count: usize,
        item_size: usize,
        work: &SharedWork<'_, E>,
    ) -> Result<(), E> {
        // Rayon panics if its pool could not start, and `Buffer` relies on zeroing never panicking.
        let thread_count = catch_unwind(rayon::current_num_threads).unwrap_or(1);
        if thread_count == 1 {
            return work.call(0..count);
        }
        let task_len = MIN_TASK_BYTES
            .div_ceil(item_size.max(1))
            .max(count.div_ceil(thread_count * TASKS_PER_THREAD));
        let task_count = count.div_ceil(task_len);

        let (next_task, first_error) = (AtomicUsize::new(0), Mutex::new(None));
        run_concurrently(thread_count.min(task_count), &|| {
            while let task = next_task.fetch_add(1, Ordering::Relaxed)
                && task < task_count
            {
                let start = task * task_len;
                if let Err(error) = work.call(start..start + task_len.min(count - start)) {
                    // Tasks are claimed in order, so this cancels only later ones.
                    next_task.store(task_count, Ordering::Relaxed);
                    let mut first = first_error.lock().unwrap_or_else(PoisonError::into_inner);
                    if first.as_ref().is_none_or(|&(failed_task, _)| task < failed_task) {
                        *first = Some((task, error));
                    }
                }
            }
        });
        let first_error = first_error.into_inner().unwrap_or_else(PoisonError::into_inner);
        first_error.map_or(Ok(()), |(_, error)| Err(error))
    }

    /// Calls `body` on this thread, and on up to `thread_count - 1` pool threads that become idle
    /// before that call ends. Returns when all calls have ended, and propagates a panic from any.
    fn run_concurrently(thread_count: usize, body: &(dyn Fn() + Sync)) {
        type Body<'a> = &'a (dyn Fn() + Sync);

        /// Revokes the helpers' reference, also when the caller unwinds.
        struct RevokeOnDrop(Arc<RwLock<Option<Body<'static>>>>);

        impl Drop for RevokeOnDrop {
            fn drop(&mut self) {
                *self.0.write().unwrap_or_else(PoisonError::into_inner) = None;
            }
        }

        let panic = Mutex::new(None);
        let helper_body = || {
            if let Err(payload) = catch_unwind(AssertUnwindSafe(body)) {
                *panic.lock().unwrap_or_else(PoisonError::into_inner) = Some(payload);
            }
        };
        // SAFETY: only the lifetime changes. Helpers use the reference only under a read lock, and
        // `shared` removes it under the write lock before `helper_body` goes out of scope.
        let erased = unsafe { core::mem::transmute::<Body<'_>, Body<'static>>(&helper_body) };
        let shared = RevokeOnDrop(Arc::new(RwLock::new(Some(erased))));
        for _ in 1..thread_count {
            let slot = Arc::clone(&shared.0);
            rayon::spawn(move || {
                if let Ok(guard) = slot.try_read()
                    && let Some(helper_body) = *guard
                {
                    helper_body();
                }
            });
        }
        body();
        drop(shared);
        if let Some(payload) = panic.into_inner().unwrap_or_else(PoisonError::into_inner) {
            resume_unwind(payload);
        }
    }
}
