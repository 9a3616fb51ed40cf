//! The least that saving or loading a file can do.

use std::fs::{self, File};
use std::io::{self, Read, Write as _};
use std::path::Path;

use layout_runtime::Buffer;

/// One `write` to a new file.
#[derive(Clone, Copy)]
pub struct Write {
    /// Calls `fallocate` first, on Linux.
    pub allocates: bool,
    /// Writes under another name, as an atomic save must.
    pub renames: bool,
    /// Waits for the disk.
    pub syncs: bool,
}

impl Write {
    /// `path` is in the current folder.
    pub fn run(self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let first_path = if self.renames { Path::new("partial") } else { path };
        let mut file = File::create(first_path)?;
        #[cfg(target_os = "linux")]
        if self.allocates {
            let flags = rustix::fs::FallocateFlags::empty();
            rustix::fs::fallocate(&file, flags, 0, bytes.len() as u64)?;
        }
        file.write_all(bytes)?;
        if self.syncs {
            file.sync_all()?;
        }
        if self.renames {
            fs::rename(first_path, path)?;
            if self.syncs {
                File::open(".")?.sync_all()?;
            }
        }
        Ok(())
    }
}

/// `len` bytes that start as zeros, in huge pages if they are many, after `fill` has had them.
pub fn filled(len: usize, fill: impl FnOnce(&mut [u8])) -> Buffer<u8> {
    let mut bytes = Buffer::try_with_zeroed_capacity(len).expect("enough memory");
    let outcome = bytes.extend_with_image(len, |bytes| {
        fill(bytes);
        Ok::<(), layout_runtime::Error>(())
    });
    outcome.expect("any bytes are bytes");
    bytes
}

/// One `read` of a whole file into huge pages, which is what NumPy does.
pub fn read(path: &str) -> Buffer<u8> {
    let mut file = File::open(path).unwrap();
    filled(file.metadata().unwrap().len() as usize, |bytes| file.read_exact(bytes).unwrap())
}

/// Removes any file of this name. Replacing one would make ext4 flush its successor.
pub fn fresh(name: &str) -> &Path {
    _ = fs::remove_file(name);
    Path::new(name)
}
