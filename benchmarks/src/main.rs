//! Runs every benchmark under `src/bin`, passing on the command line.

use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs, io};

const PACKAGE: &str = env!("CARGO_MANIFEST_DIR");

fn main() -> io::Result<ExitCode> {
    let mut areas = Vec::new();
    for entry in fs::read_dir(Path::new(PACKAGE).join("src/bin"))? {
        areas.extend(entry?.path().file_stem().map(ToOwned::to_owned));
    }
    areas.sort();

    let mut exit_code = ExitCode::SUCCESS;
    for area in areas {
        println!("\n== {} ==", area.display());
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(PACKAGE).args(["run", "--quiet", "--release", "--bin"]).arg(&area);
        if !cargo.arg("--").args(env::args_os().skip(1)).status()?.success() {
            eprintln!("error: the {} benchmark failed", area.display());
            exit_code = ExitCode::FAILURE;
        }
    }
    Ok(exit_code)
}
