//! A Cargo package of generated programs.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::{env, fs, io};

const BENCHMARKS: &str = env!("CARGO_MANIFEST_DIR");

/// A package under the target folder, with the dependency versions of the benchmarks.
pub struct Package {
    folder: PathBuf,
    target: PathBuf,
}

impl Package {
    /// `dependencies` are lines of a manifest, in which `BENCHMARKS` stands for that folder.
    /// What the benchmarks have compiled already is reused.
    pub fn create(name: &str, dependencies: &str) -> io::Result<Self> {
        let program = env::current_exe()?;
        let target = program.ancestors().nth(2).expect("a program in a target folder").to_owned();
        let package = Self { folder: target.join("generated").join(name), target };
        let dependencies = dependencies.replace("BENCHMARKS", BENCHMARKS);
        let heading = format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n\n[workspace]");
        package.write("Cargo.toml", &format!("{heading}\n\n[dependencies]\n{dependencies}\n"))?;
        fs::copy(Path::new(BENCHMARKS).join("Cargo.lock"), package.folder.join("Cargo.lock"))?;
        Ok(package)
    }

    /// Builds into a target folder of its own, which can be cleaned.
    pub fn isolated(self) -> Self {
        Self { target: self.folder.join("target"), ..self }
    }

    /// Writes a file, unless it is up to date: Cargo goes by the time of the last change.
    pub fn write(&self, path: &str, text: &str) -> io::Result<()> {
        let path = self.folder.join(path);
        if fs::read_to_string(&path).is_ok_and(|old| old == text) {
            return Ok(());
        }
        fs::create_dir_all(path.parent().expect("a file in the package"))?;
        fs::write(path, text)
    }

    /// Runs Cargo in the package.
    pub fn cargo(&self, arguments: &[&str]) -> io::Result<()> {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(&self.folder).env("CARGO_TARGET_DIR", &self.target);
        succeeded("cargo", cargo.arg("--quiet").args(arguments).status()?)
    }

    /// Where Cargo puts a program, for a `profile` of `debug` or `release`.
    pub fn program(&self, profile: &str, name: &str) -> PathBuf {
        self.target.join(profile).join(name)
    }
}

/// Turns the failure of `program` into an error.
pub fn succeeded(program: &str, status: ExitStatus) -> io::Result<()> {
    status.success().then_some(()).ok_or_else(|| io::Error::other(format!("{program}: {status}")))
}
