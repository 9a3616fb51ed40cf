//! Saving steps, and finding the latest.

use core::fmt::Write;
use std::path::{Path, PathBuf};
use std::string::{String, ToString};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::vec::Vec;

use super::directory::{STEP_ATTRIBUTE, StepDirectory, is_damage, mark_step};
use super::pending::PendingSave;
use crate::file::checkpoint::{Checkpoint, Compression, SnapshotMemory};
use crate::file::error::{Error, Result, ensure, error};
use crate::file::progress::Progress;
use crate::file::reader::{Format, Reader};

/// Numbered checkpoints in a directory, of which the last few are kept.
///
/// An old file is removed only once a newer one is durable, and only if a store wrote it.
///
/// ```
/// use layout_runtime::file::CheckpointStore;
///
/// # let directory = tempfile::tempdir()?;
/// # let path = directory.path().join("run");
/// let store = CheckpointStore::open(&path)?.keep_last(2);
/// let (first_step, mut field) = match store.open_latest()? {
///     Some(latest) => (latest.step + 1, latest.reader.read_vec::<f64>("field")?),
///     None => (0, vec![0.0; 100]),
/// };
/// for step in first_step..5 {
///     field.iter_mut().for_each(|value| *value += 1.0);
///     store.save_async(step, |checkpoint| checkpoint.array("field", &field))?;
/// }
/// store.close()?;
///
/// assert_eq!(CheckpointStore::open(&path)?.steps()?, [3, 4]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct CheckpointStore {
    directory: StepDirectory,
    compression: Compression,
    progress: Progress,
    pending: Mutex<Option<PendingSave>>,
    /// Where a background save leaves its memory for the next.
    spare_memory: Arc<Mutex<SnapshotMemory>>,
}

/// The result of [`CheckpointStore::open_latest`].
#[derive(Debug)]
#[non_exhaustive]
pub struct LatestCheckpoint {
    /// The newest step whose file verifies.
    pub step: u64,
    /// That file.
    pub reader: Reader,
    /// Each newer step, newest first, with what is wrong with its file.
    pub skipped: Vec<(u64, Error)>,
}

impl CheckpointStore {
    /// Opens the store in `directory`, which is created if necessary. It keeps every step until
    /// [`keep_last`](Self::keep_last) is called.
    ///
    /// # Errors
    ///
    /// If the directory cannot be created.
    pub fn open(directory: impl AsRef<Path>) -> Result<Self> {
        let (compression, progress, pending, spare_memory) = Default::default();
        Ok(Self {
            directory: StepDirectory::open(directory.as_ref())?,
            compression,
            progress,
            pending,
            spare_memory,
        })
    }

    /// Makes each save remove earlier steps, so that `count` remain with its own. The step just
    /// saved always remains, and so do later ones.
    #[must_use]
    pub fn keep_last(mut self, count: usize) -> Self {
        self.directory.keep_count = count.max(1);
        self
    }

    /// Sets the compression that each checkpoint starts with.
    #[must_use]
    pub fn with_compression(self, compression: Compression) -> Self {
        Self { compression, ..self }
    }

    /// Calls `callback` with each further number of bytes of records that a save writes, or that
    /// the reader of [`open_latest`](Self::open_latest) reads. It runs on the thread that does so.
    #[must_use]
    pub fn on_progress(self, callback: impl Fn(u64) + Send + Sync + 'static) -> Self {
        Self { progress: Progress::new(callback), ..self }
    }

    /// The path of the file for `step`, whether or not it exists.
    pub fn path_of(&self, step: u64) -> PathBuf {
        self.directory.get_step_path(step)
    }

    /// The steps that have a file, in ascending order.
    ///
    /// # Errors
    ///
    /// If the directory cannot be listed.
    pub fn steps(&self) -> Result<Vec<u64>> {
        self.directory.list_steps()
    }

    /// Lets `write` fill the checkpoint of `step`, commits it, and removes old steps.
    ///
    /// # Errors
    ///
    /// That of `write` or of the commit; no step is removed then. If the previous background save
    /// failed and its handle has not said so, that error, and nothing is saved. Also if the path of
    /// `step` holds a valid file that no store wrote.
    pub fn save(&self, step: u64, write: impl FnOnce(&mut Checkpoint) -> Result<()>) -> Result<()> {
        self.wait_for_pending()?;
        let mut checkpoint = Checkpoint::create(self.directory.prepare_step(step)?)?;
        self.fill(&mut checkpoint, step, write)?;
        checkpoint.commit()?;
        self.directory.remove_old_steps(step)
    }

    /// [`save`](Self::save) that returns once `write` has copied the state, and writes the file on
    /// another thread. It first waits for the previous such save, so there is at most one copy.
    /// The store keeps the memory of that copy for the next.
    ///
    /// # Errors
    ///
    /// That of `write`, or of the previous background save as for [`save`](Self::save). All others,
    /// an invalid name included, come from [`PendingSave::wait`] or from this store's next call.
    pub fn save_async(
        &self,
        step: u64,
        write: impl FnOnce(&mut Checkpoint) -> Result<()>,
    ) -> Result<PendingSave> {
        self.wait_for_pending()?;
        let spare_memory = Arc::clone(&self.spare_memory);
        let memory = core::mem::take(&mut *lock(&spare_memory));
        let mut checkpoint = Checkpoint::for_snapshot(&self.path_of(step), memory);
        self.fill(&mut checkpoint, step, write)?;
        let (mut snapshot, directory) = (checkpoint.into_snapshot()?, self.directory.clone());
        // `write` or another thread may have started a save in the meantime.
        let mut pending = lock(&self.pending);
        pending.take().map_or(Ok(()), PendingSave::wait_for_unreported)?;
        let [own_handle, handle] = PendingSave::spawn(move || {
            snapshot.save(&directory.prepare_step(step)?)?;
            snapshot.memory.reset();
            *lock(&spare_memory) = snapshot.memory;
            directory.remove_old_steps(step)
        })?;
        *pending = Some(own_handle);
        Ok(handle)
    }

    /// Opens the newest step whose checksums all hold, which reads it once. `None` if there is no
    /// step.
    ///
    /// # Errors
    ///
    /// If there are steps and none verifies; if a file cannot be read for a reason other than
    /// damage, such as a missing permission; or that of the previous background save.
    pub fn open_latest(&self) -> Result<Option<LatestCheckpoint>> {
        self.wait_for_pending()?;
        let mut skipped = Vec::new();
        for step in self.steps()?.into_iter().rev() {
            let opened = Reader::open(self.path_of(step));
            match opened
                .and_then(|file| Self::check_step(&file, step).and(file.verify()).map(|()| file))
            {
                Ok(mut reader) => {
                    reader.progress = self.progress.clone();
                    return Ok(Some(LatestCheckpoint { step, reader, skipped }));
                }
                Err(error) if is_damage(&error) => skipped.push((step, error)),
                Err(error) => return Err(error),
            }
        }
        if skipped.is_empty() {
            return Ok(None);
        }
        let mut reasons = String::new();
        skipped.iter().for_each(|(_, error)| _ = write!(reasons, "; {error}"));
        Err(error!(Corrupt, "no checkpoint verifies{reasons}").in_file(self.directory.path()))
    }

    /// Waits for any background save.
    ///
    /// # Errors
    ///
    /// That of the save, unless its handle has returned it.
    pub fn close(self) -> Result<()> {
        self.wait_for_pending()
    }

    fn wait_for_pending(&self) -> Result<()> {
        let mut pending = lock(&self.pending);
        pending.take().map_or(Ok(()), PendingSave::wait_for_unreported)
    }

    fn fill(
        &self,
        checkpoint: &mut Checkpoint,
        step: u64,
        write: impl FnOnce(&mut Checkpoint) -> Result<()>,
    ) -> Result<()> {
        checkpoint.set_compression(self.compression);
        checkpoint.set_progress(self.progress.clone());
        write(checkpoint)?;
        Self::mark(checkpoint, step);
        Ok(())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The parts of a save and of `open_latest`, for a store whose files many processes write.
#[doc(hidden)]
impl CheckpointStore {
    /// Checks that `step` may be saved, and returns its path.
    pub fn prepare_step(&self, step: u64) -> Result<PathBuf> {
        self.directory.prepare_step(step)
    }

    /// Marks `checkpoint` as written by a store for `step`.
    pub fn mark(checkpoint: &mut Checkpoint, step: u64) {
        mark_step(checkpoint, step);
    }

    /// Applies `keep_last`, once `saved_step` is durable.
    pub fn remove_old_steps(&self, saved_step: u64) -> Result<()> {
        self.directory.remove_old_steps(saved_step)
    }

    /// Checks that `file` is a checkpoint, and not one of another step.
    pub fn check_step(file: &Reader, step: u64) -> Result<()> {
        let check = || {
            ensure!(file.format() == Format::Checkpoint, Unsupported, "it is not a checkpoint");
            let other = file.attributes().get(STEP_ATTRIBUTE).filter(|it| **it != step.to_string());
            other.map_or(Ok(()), |other| Err(error!(Unsupported, "it was saved as step {other}")))
        };
        check().map_err(|error| error.in_file(file.path()))
    }

    /// Whether `open_latest` skips a file that gives `error`.
    pub fn is_damage(error: &Error) -> bool {
        is_damage(error)
    }
}
