//! The counterparts of `unix.rs` for other platforms, on `std` alone.

use core::ops::Range;
use std::fs::{File, Metadata, OpenOptions};
use std::io;
use std::path::Path;
use std::string::String;

pub(super) fn check_writable(path: &Path) -> io::Result<()> {
    OpenOptions::new().write(true).open(path).map(drop)
}

pub(super) fn create_file(path: &Path, _is_private: bool, _is_shared: bool) -> io::Result<File> {
    File::create_new(path)
}

pub(super) fn inherit_permissions(file: &File, _old_path: &Path, old: &Metadata) {
    _ = file.set_permissions(old.permissions());
}

/// No save removes another's files on these platforms, so a name cannot change hands.
pub(super) fn is_file_at(_: &File, _: &Path) -> bool {
    true
}

pub(super) fn get_host_name() -> String {
    String::new()
}

pub(in crate::file) fn write_all_at(
    file: &File,
    mut offset: u64,
    mut bytes: &[u8],
) -> io::Result<()> {
    while !bytes.is_empty() {
        match std::os::windows::fs::FileExt::seek_write(file, bytes, offset)? {
            0 => return Err(io::ErrorKind::WriteZero.into()),
            len => (offset, bytes) = (offset + len as u64, &bytes[len..]),
        }
    }
    Ok(())
}

pub(super) fn preallocate(_: &File, _: Range<u64>) -> io::Result<()> {
    Ok(())
}

/// Flushes `file` to the disk.
pub fn sync_file(file: &File) -> io::Result<()> {
    file.sync_all()
}

/// `std` cannot report an error from closing a file, so delayed errors are collected by a flush.
pub fn close_file(file: File) -> io::Result<()> {
    file.sync_all()
}

pub(super) fn sync_directory_of(_: &Path, _sibling: &File) -> io::Result<()> {
    Ok(())
}

#[cfg(feature = "checkpoint")]
pub(super) fn sync_directory_entry(_: &Path) -> io::Result<()> {
    Ok(())
}
