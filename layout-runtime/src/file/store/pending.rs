//! A save on a background thread, whose error cannot be lost.

use std::string::String;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use crate::file::error::{Error, Result};

/// A save that [`CheckpointStore::save_async`](super::CheckpointStore::save_async) has started.
///
/// It may be dropped: the store's next `save`, `save_async`, `open_latest` or `close` then reports
/// any error. If the store is dropped too, the last of the two waits for the save, and panics with
/// an error that nobody has received.
#[derive(Debug)]
pub struct PendingSave(Arc<Mutex<Job>>);

#[derive(Debug)]
struct Job {
    thread: Option<JoinHandle<Result<()>>>,
    error: Option<Error>,
    is_reported: bool,
}

impl PendingSave {
    /// Runs `save` on a new thread. Returns two handles to it.
    pub(super) fn spawn(save: impl FnOnce() -> Result<()> + Send + 'static) -> Result<[Self; 2]> {
        let thread = thread::Builder::new().name(String::from("checkpoint")).spawn(save)?;
        let job =
            Arc::new(Mutex::new(Job { thread: Some(thread), error: None, is_reported: false }));
        Ok([Self(Arc::clone(&job)), Self(job)])
    }

    /// Whether [`wait`](Self::wait) would return at once.
    pub fn is_finished(&self) -> bool {
        match self.0.try_lock() {
            Ok(job) => job.thread.as_ref().is_none_or(JoinHandle::is_finished),
            Err(_) => false,
        }
    }

    /// Waits until the checkpoint is durable.
    ///
    /// # Errors
    ///
    /// That of the save, even if the store has reported it already.
    pub fn wait(self) -> Result<()> {
        let mut job = self.join();
        job.is_reported = true;
        job.error.as_ref().map_or(Ok(()), |error| Err(error.duplicate()))
    }

    /// [`wait`](Self::wait), but an error is returned only if the other handle has not returned it.
    pub(super) fn wait_for_unreported(self) -> Result<()> {
        let is_reported = self.join().is_reported;
        if is_reported { Ok(()) } else { self.wait() }
    }

    fn join(&self) -> MutexGuard<'_, Job> {
        let mut job = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        job.join();
        job
    }
}

impl Job {
    fn join(&mut self) {
        if let Some(thread) = self.thread.take() {
            let panicked = |_| Err(std::io::Error::other("the background save panicked").into());
            self.error = thread.join().unwrap_or_else(panicked).err();
        }
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.join();
        if let Some(error) =
            self.error.as_ref().filter(|_| !self.is_reported && !thread::panicking())
        {
            panic!("a background save failed, and nothing waited for it: {error}");
        }
    }
}
