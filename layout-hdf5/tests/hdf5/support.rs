//! The records and files that the tests share.

use std::marker::PhantomData;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Command;

use half::{bf16, f16};
use layout_hdf5::hdf5::{File, Group};
use layout_runtime::{Align8, Datatype};
use num_complex::Complex;
use tempfile::TempDir;

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub(crate) struct Hit {
    pub alive: bool,
    pub energy: f64,
    pub id: u32,
}

pub(crate) fn create_hit(id: u32) -> Hit {
    Hit { alive: id.is_multiple_of(3), energy: f64::from(id) / 2.0, id }
}

pub(crate) fn create_hits(ids: impl IntoIterator<Item = u32>) -> Vec<Hit> {
    ids.into_iter().map(create_hit).collect()
}

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(i16)]
pub(crate) enum Species {
    Ion = 5,
    Electron = -1,
}

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub(crate) enum Slot {
    Empty,
    Full(u16),
}

/// Every kind of field, in whatever order the compiler likes.
#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Everything {
    pub flag: bool,
    pub letter: char,
    pub species: Species,
    pub slot: Slot,
    pub half: f16,
    pub brain: bf16,
    pub wide: i128,
    pub wave: Complex<f32>,
    pub matrix: [[i16; 3]; 2],
    pub hits: [Hit; 2],
    pub aligned: Align8<u8>,
    pub slots: [Align8<u16>; 2],
    pub größe: (u8, u64),
    // SAFETY: an array of integers has no padding and no invalid patterns.
    #[layout(unsafe(opaque(name = "lcg/1")))]
    pub state: [u32; 2],
    pub marker: PhantomData<f32>,
    pub none: [f64; 0],
}

pub(crate) const EVERYTHING: Everything = Everything {
    flag: true,
    letter: 'λ',
    species: Species::Electron,
    slot: Slot::Full(513),
    half: f16::from_f32_const(1.5),
    brain: bf16::ONE,
    wide: -2,
    wave: Complex::new(1.0, -2.0),
    matrix: [[1, 2, 3], [4, 5, -6]],
    hits: [Hit { alive: true, energy: 0.5, id: 1 }, Hit { alive: false, energy: 1.5, id: 2 }],
    aligned: Align8(7),
    slots: [Align8(8), Align8(9)],
    größe: (10, u64::MAX),
    state: [11, 12],
    marker: PhantomData,
    none: [],
};

pub(crate) const TEST_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/hdf5");

/// Returns the standard output of `command`, which must succeed.
pub(crate) fn run_command(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Calls a function of `peer.py`.
pub(crate) fn run_python(function: &str, path: &Path) {
    let mut command = Command::new(std::env::var_os("PYTHON").unwrap_or("python3".into()));
    run_command(command.arg(format!("{TEST_DIRECTORY}/peer.py")).arg(function).arg(path));
}

/// A new file in a directory of its own.
pub(crate) struct TestFile {
    file: File,
    directory: TempDir,
}

impl TestFile {
    pub(crate) fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        Self { file: File::create(directory.path().join("test.h5")).unwrap(), directory }
    }

    /// Closes the file, which lasts as long as the directory.
    pub(crate) fn close(self) -> (TempDir, PathBuf) {
        let path = self.file.filename().into();
        self.file.close().unwrap();
        (self.directory, path)
    }
}

impl Deref for TestFile {
    type Target = Group;

    fn deref(&self) -> &Group {
        &self.file
    }
}
