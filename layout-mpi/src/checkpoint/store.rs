//! A directory of collective checkpoints. Rank 0 manages it, through the serial store.

use std::cell::{Cell, OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::{fmt, io};

use layout_runtime::file::{self, Cause, Durability, SnapshotMemory};
use mpi::Threading;
use mpi::environment::threading_support;

use super::output::ProgressCallback;
use super::writer::{Checkpoint, Parts};
use crate::agreement::CallSignature;
use crate::comm::Comm;
use crate::error::{Error, Result};
use crate::reader::Reader;
use crate::storage::{agree_on_path, broadcast_path};
use crate::sys::{Reduction, may_wait};

/// Numbered [`Checkpoint`]s in a directory, of which the last few are kept. The directory is that of
/// the [serial store](file::CheckpointStore), and either opens the other's.
///
/// An old file is removed only once a newer one is durable, and only if a store wrote it. Every
/// method that returns a `Result` is collective, and so is dropping the store.
///
/// ```
/// use layout_mpi::CheckpointStore;
///
/// # let universe = layout_mpi::mpi::initialize().unwrap();
/// # let comm = layout_mpi::Comm::new(&universe.world())?;
/// # let directory = tempfile::tempdir()?;
/// # let path = directory.path().join("run");
/// let store = CheckpointStore::open(&comm, &path)?.keep_last(2);
/// let (first_step, mut speeds) = match store.open_latest()? {
///     Some(latest) => (latest.step + 1, latest.reader.read_partition_vec::<f64>("speeds")?),
///     None => (0, vec![0.0; 100]),
/// };
/// for step in first_step..5 {
///     speeds.iter_mut().for_each(|speed| *speed += 1.0);
///     store.save(step, |checkpoint| checkpoint.array("speeds", &speeds))?;
/// }
/// assert_eq!(store.steps()?, [3, 4]);
/// # Ok::<(), layout_mpi::Error>(())
/// ```
///
/// # Errors
///
/// Those of the serial store and of [`Checkpoint`], on all ranks. If a background save has failed
/// and its handle has not said so, the next `save`, `save_async`, `poll`, `open_latest` or `close`
/// returns that error and does nothing else.
///
/// # Panics
///
/// If it is dropped with the error of a background save that no call has returned.
pub struct CheckpointStore<'c> {
    comm: &'c Comm,
    /// On rank 0 alone.
    serial: Option<file::CheckpointStore>,
    directory: PathBuf,
    progress: Option<ProgressCallback>,
    background: RefCell<Option<BackgroundSave>>,
    /// The memory of the last background save, for the next.
    spare_memory: Cell<SnapshotMemory>,
}

/// The result of [`CheckpointStore::open_latest`].
#[derive(Debug)]
#[non_exhaustive]
pub struct LatestCheckpoint<'c> {
    /// The newest step whose file verifies.
    pub step: u64,
    /// That file.
    pub reader: Reader<'c>,
    /// Each newer step, newest first, with what is wrong with its file.
    pub skipped: Vec<(u64, Error)>,
}

/// A save whose data a thread is writing. That thread makes no call of MPI.
struct BackgroundSave {
    step: u64,
    archive: Option<file::Checkpoint>,
    path: PathBuf,
    /// `Err` if no thread could be started.
    thread: io::Result<JoinHandle<io::Result<SnapshotMemory>>>,
    outcome: SharedOutcome,
}

/// Set once a save has ended. The store returns the error itself; this is its message.
type SharedOutcome = Rc<OnceCell<Result<(), String>>>;

/// A save that [`CheckpointStore::save_async`] has started. It may be dropped: the store then
/// commits the checkpoint, or reports the error.
#[derive(Debug)]
pub struct PendingSave<'s> {
    store: &'s CheckpointStore<'s>,
    outcome: SharedOutcome,
}

impl PendingSave<'_> {
    /// Collective: waits until the checkpoint is committed.
    ///
    /// # Errors
    ///
    /// That of the save, even if the store has reported it already.
    pub fn wait(self) -> Result<()> {
        match self.outcome.get() {
            Some(outcome) => Ok(outcome.clone().map_err(io::Error::other)?),
            None => self.store.finish_background_save(),
        }
    }
}

impl<'c> CheckpointStore<'c> {
    /// Opens the store in `directory`, which is created if necessary. It keeps every step until
    /// [`keep_last`](Self::keep_last) is called.
    pub fn open(comm: &'c Comm, directory: impl AsRef<Path>) -> Result<Self> {
        let directory = agree_on_path(comm, "CheckpointStore::open", directory.as_ref())?;
        let serial = comm.run_at_root(|| Ok(file::CheckpointStore::open(&directory)?));
        let serial = serial.map_err(|error| error.in_file(&directory))?;
        let (progress, background, spare_memory) = Default::default();
        Ok(Self { comm, serial, directory, progress, background, spare_memory })
    }

    /// Makes each save remove earlier steps, so that `count` remain with its own. Rank 0's `count`
    /// applies.
    #[must_use]
    pub fn keep_last(mut self, count: usize) -> Self {
        self.serial = self.serial.take().map(|serial| serial.keep_last(count));
        self
    }

    /// Calls `callback` with each further number of bytes that this rank writes in a save, or reads
    /// through the reader of [`open_latest`](Self::open_latest). It runs on the thread that does so.
    #[must_use]
    pub fn on_progress(mut self, callback: impl Fn(u64) + Send + Sync + 'static) -> Self {
        self.progress = Some(Arc::new(callback));
        self
    }

    /// The steps that have a file, in ascending order.
    pub fn steps(&self) -> Result<Vec<u64>> {
        let steps = self.run_at_root(CallSignature::new("steps"), file::CheckpointStore::steps)?;
        self.comm.broadcast_vec(0, &steps.unwrap_or_default())
    }

    /// Lets `write` fill the checkpoint of `step`, commits it, and removes old steps.
    pub fn save(
        &self,
        step: u64,
        write: impl FnOnce(&mut Checkpoint<'c>) -> Result<()>,
    ) -> Result<()> {
        let (path, Parts { archive, output }) = self.fill(step, false, write)?;
        let written = self.comm.agree(output.finish(Durability::Synced));
        written.and_then(|_| self.commit(step, archive)).map_err(|error| error.in_file(&path))
    }

    /// [`save`](Self::save) that returns once `write` has copied the state, and writes the data on
    /// another thread. It first waits for the previous such save, so there is at most one copy.
    /// The store keeps the memory of that copy for the next.
    ///
    /// Committing is collective, so it happens in a later call: [`poll`](Self::poll),
    /// [`PendingSave::wait`], the next save, or the end of the store.
    ///
    /// MPI must have been initialised with `Threading::Funneled` or above to allow a second thread.
    /// Otherwise this saves and commits before it returns.
    pub fn save_async(
        &self,
        step: u64,
        write: impl FnOnce(&mut Checkpoint<'c>) -> Result<()>,
    ) -> Result<PendingSave<'_>> {
        let (signature, outcome) = (CallSignature::new("save_async"), SharedOutcome::default());
        let is_single = threading_support() == Threading::Single;
        if self.comm.agree_with_max(signature, Ok(()), is_single.into())?.1 != 0 {
            self.save(step, write)?;
            return Ok(PendingSave { store: self, outcome: Rc::new(Ok(()).into()) });
        }
        let (path, Parts { archive, output }) = self.fill(step, true, write)?;
        // `write` may have started a save too.
        self.finish_background_save()?;
        let builder = thread::Builder::new().name("checkpoint".into());
        let thread = builder.spawn(move || output.finish(Durability::Synced));
        let save = BackgroundSave { step, archive, path, thread, outcome: outcome.clone() };
        self.background.replace(Some(save));
        Ok(PendingSave { store: self, outcome })
    }

    /// Commits the background save if every rank has written its data, without waiting for any that
    /// has not. Returns whether no save is in progress now. Call it once in each time step.
    pub fn poll(&self) -> Result<bool> {
        let is_running = (self.background.borrow().as_ref())
            .is_some_and(|save| save.thread.as_ref().is_ok_and(|thread| !thread.is_finished()));
        match self.comm.agree_with_max(CallSignature::new("poll"), Ok(()), is_running.into())?.1 {
            0 => self.finish_background_save().map(|()| true),
            _ => Ok(false),
        }
    }

    /// Opens the newest step whose checksums all hold; each rank verifies a part. `None` if there is
    /// no step. It is an error if there are steps and none verifies.
    pub fn open_latest(&self) -> Result<Option<LatestCheckpoint<'c>>> {
        self.finish_background_save()?;
        let mut skipped = Vec::new();
        for step in self.steps()?.into_iter().rev() {
            let path = self.get_step_path(step, |serial| Ok(serial.path_of(step)))?;
            match self.open_verified(&path, step) {
                Ok(reader) => {
                    let reader = match self.progress.clone() {
                        Some(report) => reader.on_progress(move |len| report(len)),
                        None => reader,
                    };
                    return Ok(Some(LatestCheckpoint { step, reader, skipped }));
                }
                Err(error) if self.is_damage(&error) => skipped.push((step, error)),
                Err(error) => return Err(error),
            }
        }
        if skipped.is_empty() {
            return Ok(None);
        }
        let reasons: Vec<_> = skipped.iter().map(|(_, error)| error.to_string()).collect();
        let cause = Cause::Corrupt(format!("no checkpoint verifies; {}", reasons.join("; ")));
        Err(Error::File(cause.into()).in_file(&self.directory))
    }

    /// Waits for any background save, and commits it.
    pub fn close(self) -> Result<()> {
        self.finish_background_save()
    }

    /// Returns the path of `step`, and its checkpoint after `write` has succeeded on every rank.
    fn fill(
        &self,
        step: u64,
        is_deferred: bool,
        write: impl FnOnce(&mut Checkpoint<'c>) -> Result<()>,
    ) -> Result<(PathBuf, Parts)> {
        self.finish_background_save()?;
        let path = self.get_step_path(step, |serial| serial.prepare_step(step))?;
        let memory = is_deferred.then(|| self.spare_memory.take());
        let checkpoint = Checkpoint::create_with(self.comm, &path, memory)?;
        let mut checkpoint = checkpoint.with_progress(self.progress.clone());
        let outcome = write(&mut checkpoint);
        checkpoint.end(outcome).map(|parts| (path, parts))
    }

    /// Commits the checkpoint of `step`, whose data every rank has flushed.
    fn commit(&self, step: u64, archive: Option<file::Checkpoint>) -> Result<()> {
        let commit = |(mut archive, serial): (file::Checkpoint, &file::CheckpointStore)| {
            file::CheckpointStore::mark(&mut archive, step);
            archive.commit()?;
            serial.remove_old_steps(step)
        };
        self.comm.agree(archive.zip(self.serial.as_ref()).map_or(Ok(()), commit))
    }

    fn finish_background_save(&self) -> Result<()> {
        let Some(BackgroundSave { step, archive, path, thread, outcome }) = self.background.take()
        else {
            return Ok(());
        };
        let panicked = |_| Err(io::Error::other("the background save panicked"));
        let written = thread.and_then(|thread| thread.join().unwrap_or_else(panicked));
        let written = written.map(|memory| self.spare_memory.set(memory));
        let result = self.comm.agree_at_end(("background save", step), written.map_err(Into::into));
        let result = result.and_then(|()| self.commit(step, archive));
        let result = result.map_err(|error| error.in_file(&path));
        outcome.get_or_init(|| result.as_ref().copied().map_err(Error::to_string));
        result
    }

    fn open_verified(&self, path: &Path, step: u64) -> Result<Reader<'c>> {
        let (reader, rank) = (Reader::open(self.comm, path)?, self.comm.rank());
        let verify = |file: &file::Reader| {
            file::CheckpointStore::check_step(file, step)?;
            file.arrays().try_for_each(|array| array?.verify_part(rank, self.comm.size()))?;
            if rank == 0 { file.verify_other_members() } else { Ok(()) }
        };
        self.comm.agree(verify(reader.local())).map_err(|error| error.in_file(path))?;
        Ok(reader)
    }

    /// Collective: whether each rank that failed found the file damaged. A missing permission, say,
    /// is no reason to resume from an older step.
    fn is_damage(&self, error: &Error) -> bool {
        let is_other_error = match error.cause() {
            Error::File(error) => !file::CheckpointStore::is_damage(error),
            Error::RemoteRank { .. } => false,
            _ => true,
        };
        self.comm.reduce_integers(Reduction::Max, [is_other_error.into()]) == [0]
    }

    fn get_step_path(
        &self,
        step: u64,
        get_path: impl FnOnce(&file::CheckpointStore) -> file::Result<PathBuf>,
    ) -> Result<PathBuf> {
        let path = self.run_at_root(CallSignature::new("step").with("the step", step), get_path)?;
        broadcast_path(self.comm, path.as_deref())
    }

    /// Runs `action` on rank 0, if the ranks agree on `signature` and on the store.
    fn run_at_root<R>(
        &self,
        signature: CallSignature,
        action: impl FnOnce(&file::CheckpointStore) -> file::Result<R>,
    ) -> Result<Option<R>> {
        self.comm.agree_on(signature.with("which store to use", &self.directory), Ok(()))?;
        let outcome = self.comm.agree(self.serial.as_ref().map(action).transpose());
        outcome.map_err(|error| error.in_file(&self.directory))
    }
}

impl Drop for CheckpointStore<'_> {
    fn drop(&mut self) {
        if may_wait() {
            if let Err(error) = self.finish_background_save() {
                panic!("a background save failed, and nothing waited for it: {error}");
            }
        } else if let Some(save) = self.background.take().filter(|_| !thread::panicking()) {
            panic!("MPI was finalised before step {} could be committed", save.step);
        }
    }
}

impl fmt::Debug for CheckpointStore<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CheckpointStore")
            .field("directory", &self.directory)
            .finish_non_exhaustive()
    }
}
