//! Scratch directories, and files as other programs write them.

use std::fmt::{Debug, Display};
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use layout_runtime::file::{Checkpoint, Durability, Images, Result};
use tempfile::TempDir;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The names in the directory, sorted.
    pub fn list(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> PathBuf {
        fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }

    pub fn checkpoint(
        &self,
        name: &str,
        fill: impl FnOnce(&mut Checkpoint) -> Result<()>,
    ) -> PathBuf {
        let mut checkpoint = Checkpoint::create(self.path(name)).unwrap();
        fill(&mut checkpoint).unwrap();
        checkpoint.commit_with(Durability::Unsynced).unwrap();
        self.path(name)
    }

    pub fn zip(
        &self,
        name: &str,
        method: CompressionMethod,
        comment: &str,
        members: &[Member],
    ) -> PathBuf {
        let mut zip = ZipWriter::new(File::create(self.path(name)).unwrap());
        zip.set_comment(comment).unwrap();
        for (name, bytes) in members {
            zip.start_file(name, SimpleFileOptions::default().compression_method(method)).unwrap();
            zip.write_all(bytes).unwrap();
        }
        zip.finish().unwrap();
        self.path(name)
    }
}

/// A Python that has NumPy.
pub fn python() -> Command {
    Command::new(std::env::var_os("PYTHON").unwrap_or("python3".into()))
}

pub type Member = (String, Vec<u8>);

/// The members of an archive, read and verified by the zip crate alone.
pub fn unzip(path: &Path) -> Vec<Member> {
    let mut zip = ZipArchive::new(File::open(path).unwrap()).unwrap();
    zip.validate_header_consistency().unwrap();
    let member = |index| {
        let (mut member, mut bytes) = (zip.by_index(index).unwrap(), Vec::new());
        member.read_to_end(&mut bytes).unwrap();
        (member.name().unwrap().into_owned(), bytes)
    };
    (0..ZipArchive::new(File::open(path).unwrap()).unwrap().len()).map(member).collect()
}

/// A `.npy` file of format 2.0 with exactly this header text.
pub fn encode_npy_with_header(header: &str, data: &[u8]) -> Vec<u8> {
    [b"\x93NUMPY\x02\x00", &(header.len() as u32).to_le_bytes()[..], header.as_bytes(), data]
        .concat()
}

pub fn encode_npy(descr: &str, fortran: bool, shape: &[usize], data: &[u8]) -> Vec<u8> {
    let fortran = if fortran { "True" } else { "False" };
    let shape: String = shape.iter().map(|len| format!("{len},")).collect();
    encode_npy_with_header(
        &format!("{{'descr': {descr}, 'fortran_order': {fortran}, 'shape': ({shape})}}\n"),
        data,
    )
}

pub fn collect_images(mut images: Images<'_>) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while let Some(chunk) = images.next_chunk()? {
        bytes.extend_from_slice(chunk.bytes);
    }
    Ok(bytes)
}

#[track_caller]
pub fn assert_fails<T: Debug>(result: Result<T, impl Display>, phrases: &[&str]) {
    let message = result.unwrap_err().to_string();
    for phrase in phrases {
        assert!(message.contains(phrase), "{phrase:?} is not in: {message}");
    }
}

/// The bytes that this thread has read with system calls so far; 0 except on Linux.
pub fn count_bytes_read() -> u64 {
    if !cfg!(target_os = "linux") {
        return 0;
    }
    let counters = fs::read_to_string("/proc/thread-self/io").unwrap();
    counters.split_whitespace().nth(1).unwrap().parse().unwrap()
}

/// A file or directory of the reference data, which is beside the repository.
pub fn get_reference_path(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/reference").join(name);
    assert!(path.exists(), "the reference data {} is missing", path.display());
    path
}
