//! Opens and closes a file on all ranks.

use std::ffi::OsStr;
use std::fs::{self, File, OpenOptions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{self, Path, PathBuf};

use layout_runtime::file::{Durability, close_file, get_shared_write_flags, sync_file};

use crate::agreement::CallSignature;
use crate::comm::Comm;
use crate::error::{Error, Result, ensure};

/// How often the ranks try to open a path that other saves keep replacing.
const MAX_OPEN_ATTEMPTS: usize = 100;

/// Collective: returns the absolute path, which is the same on every rank.
pub(crate) fn agree_on_path(comm: &Comm, call: &'static str, path: &Path) -> Result<PathBuf> {
    let absolute = path::absolute(path);
    let signature = CallSignature::new(call).with("the path", absolute.as_ref().ok());
    comm.agree_on(signature, absolute.map_err(Into::into))
}

/// Collective: opens the file at `path`. All ranks get the same one, even during a save to `path`.
pub(crate) fn open_on_all_ranks(comm: &Comm, path: &Path, is_writable: bool) -> Result<File> {
    let open = || {
        // Opening a FIFO would block.
        ensure!(fs::metadata(path)?.is_file(), "not a regular file");
        let flags = if is_writable { get_shared_write_flags(path)? } else { 0 };
        let file =
            OpenOptions::new().read(true).write(is_writable).custom_flags(flags).open(path)?;
        Ok((file.metadata()?.ino(), file))
    };
    let open_same_file = || {
        let opened = open();
        let inode = opened.as_ref().map(|(inode, _)| *inode).ok();
        let signature = CallSignature::new("open").with("which file the path names", inode);
        comm.agree_on(signature, opened).map(|(_, file)| file)
    };
    let mut attempts = std::iter::repeat_with(open_same_file).take(MAX_OPEN_ATTEMPTS - 1);
    let decided = attempts.find(|outcome| !matches!(outcome, Err(Error::Disagreement { .. })));
    decided.unwrap_or_else(open_same_file)
}

/// Collective: opens for writing the temporary file that rank 0 has created, and passes as `path`.
pub(crate) fn open_temporary_on_all_ranks(comm: &Comm, path: Option<&Path>) -> Result<File> {
    open_on_all_ranks(comm, &broadcast_path(comm, path)?, true)
}

/// Collective: returns the `path` of rank 0.
pub(crate) fn broadcast_path(comm: &Comm, path: Option<&Path>) -> Result<PathBuf> {
    let bytes = comm.broadcast(0, path.map_or(&[], |path| path.as_os_str().as_bytes()))?;
    Ok(OsStr::from_bytes(&bytes).into())
}

/// Collective: flushes if `durability` requires it, and closes. Each node has its own cache, so
/// every rank must do both.
pub(crate) fn close_on_all_ranks(comm: &Comm, file: File, durability: Durability) -> Result<()> {
    let flushed = if durability == Durability::Synced { sync_file(&file) } else { Ok(()) };
    comm.agree(flushed.and(close_file(file)))
}
