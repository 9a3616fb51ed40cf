//! The files of a store: their names, which of them it wrote, and their removal.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::string::ToString;
use std::vec::Vec;
use std::{format, fs, path};

use crate::file::checkpoint::Checkpoint;
use crate::file::error::{Cause, Error, Result, error};
use crate::file::reader::{Content, Reader};
use crate::file::replace::{create_directory, remove_abandoned_in};

const PREFIX: &str = "step-";

/// The attribute that holds the step. It marks a file as written by a store under its present name.
pub(super) const STEP_ATTRIBUTE: &str = "store.step";

#[derive(Clone, Debug)]
pub(super) struct StepDirectory {
    /// Absolute, so that a background save does not depend on the working directory.
    path: PathBuf,
    pub keep_count: usize,
}

impl StepDirectory {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let open = || {
            let path = path::absolute(path)?;
            create_directory(&path)?;
            Ok(Self { path, keep_count: usize::MAX })
        };
        open().map_err(|error: io::Error| Error::from(error).in_file(path))
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn get_step_path(&self, step: u64) -> PathBuf {
        self.path.join(format!("{PREFIX}{step:010}.npz"))
    }

    /// The steps that have a file, in ascending order.
    pub(super) fn list_steps(&self) -> Result<Vec<u64>> {
        let parse_step = |path: PathBuf| {
            let step = path.file_stem()?.to_str()?.strip_prefix(PREFIX)?.parse().ok()?;
            (path == self.get_step_path(step)).then_some(step)
        };
        let list = || fs::read_dir(&self.path)?.map(|entry| Ok(entry?.path())).collect();
        let paths: io::Result<Vec<PathBuf>> = list();
        let paths = paths.map_err(|error| Error::from(error).in_file(&self.path))?;
        let mut steps: Vec<u64> = paths.into_iter().filter_map(parse_step).collect();
        steps.sort_unstable();
        Ok(steps)
    }

    /// Makes sure that saving `step` destroys no file of unknown origin, and returns its path.
    pub(super) fn prepare_step(&self, step: u64) -> Result<PathBuf> {
        remove_abandoned_in(&self.path, PREFIX);
        let path = self.get_step_path(step);
        let prepare = || match Reader::open(&path) {
            Ok(file) if was_written_by_store(&file, step) => Ok(()),
            Ok(_) => {
                Err(error!(Request, "this store did not write the file, and will not replace it"))
            }
            Err(error) => match error.cause() {
                Cause::Io(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
                _ if is_damage(&error) => move_aside(&path),
                _ => Err(error),
            },
        };
        prepare().map_err(|error| error.in_file(&path))?;
        Ok(path)
    }

    /// Removes the store's files before `saved_step`, but for the newest that `keep_count` allows.
    /// The file of `saved_step` must be durable.
    pub(super) fn remove_old_steps(&self, saved_step: u64) -> Result<()> {
        if self.keep_count == usize::MAX {
            return Ok(());
        }
        let mut earlier_steps = self.list_steps()?;
        earlier_steps.retain(|&step| step < saved_step);
        if earlier_steps.len() < self.keep_count {
            return Ok(());
        }
        let own_paths = earlier_steps.into_iter().rev().filter_map(|step| {
            let path = self.get_step_path(step);
            Reader::open(&path).is_ok_and(|file| was_written_by_store(&file, step)).then_some(path)
        });
        own_paths.skip(self.keep_count - 1).try_for_each(|path| match fs::remove_file(&path) {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                let message =
                    format!("step {saved_step} was saved, but this file remains: {error}");
                Err(Error::from(io::Error::new(error.kind(), message)).in_file(&path))
            }
            _ => Ok(()),
        })
    }
}

pub(super) fn mark_step(checkpoint: &mut Checkpoint, step: u64) {
    checkpoint.attribute(STEP_ATTRIBUTE, step);
}

/// A renamed copy has another step, and a file that NumPy saved again lacks the archive's mark.
fn was_written_by_store(file: &Reader, step: u64) -> bool {
    matches!(&file.content, Content::Archive(archive) if archive.is_marked())
        && file.attributes().get(STEP_ATTRIBUTE) == Some(&step.to_string())
}

/// Whether `error` is a fault of the file, as opposed to one of this process, such as a missing
/// permission or exhausted memory.
pub(super) fn is_damage(error: &Error) -> bool {
    match error.cause() {
        #[cfg(unix)]
        Cause::Io(cause) => cause.raw_os_error() == Some(libc::EIO),
        Cause::Corrupt(_) | Cause::Unsupported(_) => true,
        _ => false,
    }
}

/// Renames a file that cannot be opened, so cannot be shown to be the store's own.
fn move_aside(path: &Path) -> Result<()> {
    let mut candidates =
        (1_u64..).map(|index| path.with_added_extension(format!("damaged{index}")));
    let unused = candidates.find(|candidate| fs::symlink_metadata(candidate).is_err());
    Ok(fs::rename(path, unused.expect("the range is unbounded"))?)
}
