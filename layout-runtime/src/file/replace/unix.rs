//! The system calls of a replacement that `std` lacks, on Unix.

use core::ffi::{CStr, c_int};
use core::ops::Range;
use std::fs::{self, File, Metadata, OpenOptions, Permissions};
use std::io::{self, ErrorKind};
use std::os::fd::{AsRawFd, IntoRawFd};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::Path;
use std::string::String;

pub(super) fn check_writable(path: &Path) -> io::Result<()> {
    Ok(rustix::fs::access(path, rustix::fs::Access::WRITE_OK)?)
}

/// The successor of a file is created private, until it has that file's group and permissions.
pub(super) fn create_file(path: &Path, is_private: bool, is_shared: bool) -> io::Result<File> {
    let mode = if is_private { 0o600 } else { 0o666 };
    let flags = if is_shared { get_shared_write_flags(path.parent().unwrap_or(path))? } else { 0 };
    OpenOptions::new()
        .read(true)
        .write(true)
        .create_new(true)
        .mode(mode)
        .custom_flags(flags)
        .open(path)
}

/// The flags of `open` with which several hosts can write to disjoint ranges of one file, on the
/// file system of the existing `path`.
///
/// Without `O_DSYNC`, Linux's NFS client extends a write to its whole cached page
/// (`nfs_can_extend_write`), which overwrites the bytes that another host wrote to that page.
pub fn get_shared_write_flags(path: &Path) -> io::Result<c_int> {
    let is_nfs = cfg_select! {
        target_os = "linux" => rustix::fs::statfs(path)?.f_type == rustix::fs::NFS_SUPER_MAGIC,
        _ => path.metadata().map(|_| false)?,
    };
    Ok(if is_nfs { libc::O_DSYNC } else { 0 })
}

/// Copies as much as the user and the file system allow, and never grants another group access.
pub(super) fn inherit_permissions(file: &File, old_path: &Path, old: &Metadata) {
    let has_group = fchown(file, Some(old.uid()), Some(old.gid()))
        .or_else(|_| fchown(file, None, Some(old.gid())))
        .is_ok();
    let mut mode = old.mode();
    if !(has_group && copy_access_list(file, old_path)) {
        // The group keeps only the permissions that all other users have.
        mode &= !0o070 | (mode & 0o007) << 3;
    }
    _ = file.set_permissions(Permissions::from_mode(mode));
}

/// Returns whether `file` now has the POSIX ACL of `old_path`, or neither has one. With an ACL, the
/// group bits of a mode are its mask, and must not be given to the owning group.
#[cfg(target_os = "linux")]
fn copy_access_list(file: &File, old_path: &Path) -> bool {
    use rustix::fs::{XattrFlags, fremovexattr, fsetxattr, getxattr};
    use rustix::io::Errno;

    const NAME: &str = "system.posix_acl_access";
    let copy = || {
        let mut list = std::vec![0_u8; getxattr(old_path, NAME, &mut [0_u8; 0])?];
        let len = getxattr(old_path, NAME, &mut list[..])?;
        fsetxattr(file, NAME, &list[..len], XattrFlags::empty())
    };
    match copy() {
        Ok(()) | Err(Errno::NOTSUP) => true,
        // The new file may have one from its directory's default.
        Err(Errno::NODATA) => matches!(fremovexattr(file, NAME), Ok(()) | Err(Errno::NODATA)),
        Err(_) => false,
    }
}

#[cfg(not(target_os = "linux"))]
fn copy_access_list(_: &File, _: &Path) -> bool {
    true
}

pub(super) fn is_file_at(file: &File, path: &Path) -> bool {
    let identity = |found: io::Result<Metadata>| found.ok().map(|it| (it.dev(), it.ino()));
    identity(file.metadata()).is_some_and(|own| Some(own) == identity(fs::symlink_metadata(path)))
}

pub(super) fn get_host_name() -> String {
    let mut name = [0_u8; 257];
    // SAFETY: `name` is writable for the 256 bytes passed. Its last byte stays a terminator.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len() - 1) };
    CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into()
}

pub(in crate::file) fn write_all_at(file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
    file.write_all_at(bytes, offset)
}

#[cfg(target_os = "linux")]
pub(super) fn preallocate(file: &File, range: Range<u64>) -> io::Result<()> {
    if range.is_empty() {
        return Ok(());
    }
    let (start, len) = (range.start as i64, (range.end - range.start) as i64);
    // SAFETY: the call takes no pointer, and `file` keeps the descriptor open.
    ignore_unsupported(retry(|| unsafe { libc::fallocate64(file.as_raw_fd(), 0, start, len) }))
}

#[cfg(not(target_os = "linux"))]
pub(super) fn preallocate(_: &File, _: Range<u64>) -> io::Result<()> {
    Ok(())
}

/// Flushes `file` to the disk.
///
/// On macOS `sync_all` is `F_FULLFSYNC`, which SMB and other file systems refuse. They have `fsync`.
pub fn sync_file(file: &File) -> io::Result<()> {
    match file.sync_all() {
        // SAFETY: the call takes no pointer, and `file` keeps the descriptor open.
        Err(error) if is_unsupported(&error) => retry(|| unsafe { libc::fsync(file.as_raw_fd()) }),
        result => result,
    }
}

/// Closes `file`, and returns the error that dropping it would discard.
pub fn close_file(file: File) -> io::Result<()> {
    // SAFETY: `into_raw_fd` transfers ownership of the descriptor, so it is closed exactly once.
    match unsafe { libc::close(file.into_raw_fd()) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// Makes the directory entry of `path` durable. `sibling` is an open file on its file system.
pub(super) fn sync_directory_of(path: &Path, sibling: &File) -> io::Result<()> {
    match File::open(path.parent().unwrap_or(path)) {
        // Some network file systems cannot flush a directory.
        Ok(directory) => ignore_unsupported(sync_file(&directory)),
        // A directory of mode 0733 is writable, but cannot be opened.
        #[cfg(target_os = "linux")]
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            Ok(rustix::fs::syncfs(sibling)?)
        }
        #[cfg(not(target_os = "linux"))]
        Err(error) if error.kind() == ErrorKind::PermissionDenied => sync_file(sibling),
        Err(error) => Err(error),
    }
}

/// Makes the entry of the new directory `path` durable.
#[cfg(feature = "checkpoint")]
pub(super) fn sync_directory_entry(path: &Path) -> io::Result<()> {
    sync_directory_of(path, &File::open(path)?)
}

/// Repeats a system call until no signal interrupts it.
fn retry(mut call: impl FnMut() -> c_int) -> io::Result<()> {
    while call() != 0 {
        let error = io::Error::last_os_error();
        if error.kind() != ErrorKind::Interrupted {
            return Err(error);
        }
    }
    Ok(())
}

fn is_unsupported(error: &io::Error) -> bool {
    let codes = [libc::ENOTSUP, libc::EOPNOTSUPP, libc::ENOSYS, libc::ENOTTY, libc::EINVAL];
    error.raw_os_error().is_some_and(|code| codes.contains(&code))
}

fn ignore_unsupported(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if is_unsupported(&error) { Ok(()) } else { Err(error) })
}
