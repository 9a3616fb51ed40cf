//! Unique temporary names, and the removal of temporary files that killed processes left.
//!
//! ```text
//! .NAME.HASH.SLOT.lock            locked while the save runs; contains "TOKEN HOST\n"
//! .NAME.HASH.SLOT.TOKEN.partial   the new file
//! ```
//!
//! `TOKEN` is random, because NFS clients cache names: a process on another host that opened a
//! reused name could reach the previous file. The lock file's name is predictable instead, so that a
//! save finds its predecessors without listing the directory, which may be large or unreadable.
//! `SLOT` is the lowest number that no running save to the same path holds.

use core::hash::BuildHasher;
use core::time::Duration;
use std::format;
use std::fs::{self, File, OpenOptions, TryLockError};
use std::hash::RandomState;
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::string::String;
use std::time::SystemTime;
use std::vec::Vec;

use super::platform;

/// Keeps temporary names within the usual 255 bytes. `HASH` distinguishes longer names.
const MAX_NAME_CHARS: usize = 24;

/// The search for abandoned files ends after this many consecutive unused slots.
const MAX_UNUSED_SLOTS: usize = 3;

/// Some cluster file systems keep locks per host, so there a free lock proves nothing. A file from
/// another host counts as abandoned only if it also has not been modified for this long.
const REMOTE_IDLE_TIMEOUT: Duration = Duration::from_secs(15 * 60);

/// A path that has never been used. Dropping this removes any file at it, and the lock file.
#[derive(Debug)]
pub(super) struct TemporaryName {
    path: PathBuf,
    lock_file: File,
    lock_path: PathBuf,
}

impl TemporaryName {
    /// Reserves a name beside `target`, and removes what killed saves to `target` left.
    pub(super) fn reserve(target: &Path) -> io::Result<Self> {
        let name = target.file_name().unwrap_or_default();
        let (hash, name) = (crc32fast::hash(name.as_encoded_bytes()), name.to_string_lossy());
        let mut lock_paths = (0_u64..).map(|slot| {
            target.with_file_name(format!(".{name:.MAX_NAME_CHARS$}.{hash:08x}.{slot}.lock"))
        });
        let (lock_file, lock_path) = loop {
            let lock_path = lock_paths.next().expect("the range is unbounded");
            if let Some(lock_file) = acquire_lock(&lock_path)? {
                break (lock_file, lock_path);
            }
        };
        let mut unused_count = 0;
        for other in lock_paths {
            let is_used = fs::symlink_metadata(&other).is_ok();
            unused_count = if is_used { 0 } else { unused_count + 1 };
            if is_used {
                remove_if_abandoned(&other);
            } else if unused_count == MAX_UNUSED_SLOTS {
                break;
            }
        }
        let token = RandomState::new().hash_one((std::process::id(), SystemTime::now()));
        let name = Self { path: get_temporary_path(&lock_path, token), lock_file, lock_path };
        let owner = format!("{token:016x} {}\n", platform::get_host_name());
        (&name.lock_file).write_all(owner.as_bytes())?;
        Ok(name)
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn lock_file(&self) -> &File {
        &self.lock_file
    }
}

impl Drop for TemporaryName {
    fn drop(&mut self) {
        // If the temporary file cannot be removed, the lock file stays for the next save to find.
        if remove_if_present(&self.path) && platform::is_file_at(&self.lock_file, &self.lock_path) {
            _ = fs::remove_file(&self.lock_path);
        }
    }
}

/// Removes what killed saves left in `directory`, for every target whose name starts with `prefix`.
#[cfg(feature = "checkpoint")]
pub(in crate::file) fn remove_abandoned_in(directory: &Path, prefix: &str) {
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        let name = entry.file_name().into_string().unwrap_or_default();
        let is_hash = |part: &str| part.len() == 8 && u32::from_str_radix(part, 16).is_ok();
        if let ["", stem, .., hash, slot, "lock"] = name.split('.').collect::<Vec<_>>()[..]
            && stem.starts_with(prefix)
            && is_hash(hash)
            && slot.parse::<u64>().is_ok()
        {
            remove_if_abandoned(&entry.path());
        }
    }
}

fn get_temporary_path(lock_path: &Path, token: u64) -> PathBuf {
    lock_path.with_extension(format!("{token:016x}.partial"))
}

/// Creates and locks `lock_path`, unless a running save holds it.
fn acquire_lock(lock_path: &Path) -> io::Result<Option<File>> {
    loop {
        match File::create_new(lock_path) {
            Ok(file) => {
                // Until it is locked, another save may remove it as abandoned. Where locking is not
                // supported, none does.
                let is_contended = matches!(file.try_lock(), Err(TryLockError::WouldBlock));
                let is_acquired = !is_contended && platform::is_file_at(&file, lock_path);
                return Ok(is_acquired.then_some(file));
            }
            Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
            Err(_) if remove_if_abandoned(lock_path) => {}
            Err(_) => return Ok(None),
        }
    }
}

/// Removes a lock file and its temporary file, unless their save may still be running. Returns
/// whether it did.
fn remove_if_abandoned(lock_path: &Path) -> bool {
    let remove = || {
        // Other platforms cannot tell whether an open file is still the one at its path.
        (cfg!(unix) && fs::symlink_metadata(lock_path).ok()?.is_file()).then_some(())?;
        let file = OpenOptions::new().read(true).write(true).open(lock_path).ok()?;
        file.try_lock().ok()?;
        platform::is_file_at(&file, lock_path).then_some(())?;
        let mut owner = Vec::new();
        (&file).take(1024).read_to_end(&mut owner).ok()?;
        let (paths, is_local) = match parse_owner(&String::from_utf8_lossy(&owner)) {
            Some((token, host)) => {
                ([get_temporary_path(lock_path, token)].into(), host == platform::get_host_name())
            }
            // The content was never written, was lost in a power cut, or is cached on another host.
            None => (list_temporary_files(lock_path), false),
        };
        let is_idle = |path: &Path| {
            let modified = fs::symlink_metadata(path).and_then(|metadata| metadata.modified());
            modified.map_or(true, |time| time.elapsed().is_ok_and(|age| age > REMOTE_IDLE_TIMEOUT))
        };
        (is_local || paths.iter().all(|path| is_idle(path))).then_some(())?;
        paths.iter().all(|path| remove_if_present(path)).then_some(())?;
        fs::remove_file(lock_path).ok()
    };
    remove().is_some()
}

/// The token and the host name in the content of a lock file.
fn parse_owner(content: &str) -> Option<(u64, &str)> {
    let (token, host) = content.strip_suffix('\n')?.split_once(' ')?;
    Some((u64::from_str_radix(token, 16).ok()?, host))
}

/// The temporary files that belong to `lock_path`, whatever their tokens.
fn list_temporary_files(lock_path: &Path) -> Vec<PathBuf> {
    let entries = lock_path.parent().and_then(|directory| fs::read_dir(directory).ok());
    let paths = entries.into_iter().flatten().filter_map(|entry| Some(entry.ok()?.path()));
    paths
        .filter(|path| path.extension().is_some_and(|extension| extension == "partial"))
        .filter(|path| path.with_extension("").with_extension("lock") == lock_path)
        .collect()
}

/// Returns whether no file is left at `path`.
fn remove_if_present(path: &Path) -> bool {
    fs::remove_file(path).map_or_else(|error| error.kind() == ErrorKind::NotFound, |()| true)
}
