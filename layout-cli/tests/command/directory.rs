//! A directory of files to run the command in.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use layout_runtime::Datatype;
use layout_runtime::file::{Checkpoint, npy};

#[derive(Datatype, Clone, Copy)]
#[repr(C)]
pub(crate) struct Hit {
    pub kind: u8,
    pub id: u32,
    pub cell: u16,
}

pub(crate) fn hits(count: u32) -> Vec<Hit> {
    (0..count).map(|id| Hit { kind: 1, id, cell: 7 }).collect()
}

pub(crate) struct Directory(tempfile::TempDir);

pub(crate) struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Directory {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub(crate) fn npy<T: Datatype>(&self, name: &str, records: &[T]) {
        npy::save(self.path(name), records).unwrap();
    }

    /// A `.npy` file with any header and any bytes.
    pub(crate) fn raw_npy(&self, name: &str, descr: &str, rest: &str, data: &[u8]) {
        let header = format!("{{'descr': {descr}, {rest}}}\n");
        let length = (header.len() as u32).to_le_bytes();
        let file = [b"\x93NUMPY\x03\x00", &length[..], header.as_bytes(), data].concat();
        fs::write(self.path(name), file).unwrap();
    }

    pub(crate) fn checkpoint(&self, name: &str, fill: impl FnOnce(&mut Checkpoint)) {
        let mut checkpoint = Checkpoint::create(self.path(name)).unwrap();
        fill(&mut checkpoint);
        checkpoint.commit().unwrap();
    }

    /// Changes one byte of a `.npy` file of `count` hits.
    pub(crate) fn poke_hit(&self, name: &str, count: usize, record: usize, offset: usize) {
        let mut bytes = self.read(name);
        let at = bytes.len() - (count - record) * size_of::<Hit>() + offset;
        bytes[at] = 0xBE;
        fs::write(self.path(name), bytes).unwrap();
    }

    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_layout"));
        command.args(arguments).current_dir(&self.0).env_remove("CLICOLOR_FORCE");
        command
    }

    pub(crate) fn run(&self, arguments: &[&str]) -> Outcome {
        let output = self.command(arguments).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        Outcome { status: output.status.code().unwrap(), stdout, stderr }
    }

    /// The output of a command that must end with `status`, and print no error or progress.
    #[track_caller]
    pub(crate) fn expect(&self, status: i32, arguments: &[&str]) -> String {
        let outcome = self.run(arguments);
        assert_eq!(
            (outcome.status, &*outcome.stderr),
            (status, ""),
            "{arguments:?}\n{}",
            outcome.stdout
        );
        outcome.stdout
    }

    /// The message of a command that must fail.
    #[track_caller]
    pub(crate) fn expect_error(&self, arguments: &[&str]) -> String {
        let outcome = self.run(arguments);
        assert!(outcome.status == 2 && outcome.stderr.starts_with("error: "), "{arguments:?}");
        outcome.stderr
    }
}
