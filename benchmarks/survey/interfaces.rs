//! Builds and runs the program that times conversion, columns, files, the command, HDF5 and messages.

use std::ffi::OsString;
use std::process::Command;
use std::{env, io};

use layout_benchmarks::interfaces::{COMMAND, MESSAGES, RAW, SCALING_SIZES};
use layout_benchmarks::{LOOP, Package, succeeded, survey};

use crate::Survey;

const COMMAND_MANIFEST: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../layout-cli/Cargo.toml");

/// Chooses the sizes that show scaling, without the peers, or else all the others.
pub fn arguments(is_scaling: bool) -> Vec<OsString> {
    let sizes = SCALING_SIZES.map(|(name, _)| name).join(",");
    match is_scaling {
        true => vec![sizes.into(), "--skip".into(), format!("{LOOP},{RAW}").into()],
        false => vec!["--skip".into(), sizes.into()],
    }
}

pub fn run(survey: &Survey) -> io::Result<()> {
    let features = [
        ("hdf5", cfg!(feature = "hdf5")),
        ("mpi", cfg!(feature = "mpi")),
        ("rayon", cfg!(feature = "rayon")),
    ];
    let features: Vec<&str> = features.iter().filter(|(_, is_on)| *is_on).map(|it| it.0).collect();
    let dependencies = format!(
        "layout-benchmarks = {{ path = 'BENCHMARKS', features = {features:?} }}\n\
         layout-runtime = {{ path = 'BENCHMARKS/../layout-runtime' }}"
    );
    let name = format!("interfaces-{}", survey.seed);
    let package = Package::create(&name, &dependencies)?;
    package.write("src/main.rs", &source(survey))?;
    eprintln!("building {name} and the command");
    package.cargo(&["build", "--release"])?;
    package.cargo(&["build", "--release", "--manifest-path", COMMAND_MANIFEST])?;
    if !survey.is_timed {
        return Ok(());
    }

    let (program, arguments) = (package.program("release", &name), &survey.bench_arguments);
    let layout = package.program("release", "layout");
    let mut alone = Command::new(&program);
    // An MPI built on UCX would otherwise hook the allocator's system calls.
    alone.args(arguments).env(COMMAND, layout).env("UCX_MEM_EVENTS", "no");
    succeeded(&name, alone.status()?)?;
    if cfg!(feature = "mpi") {
        let mut ranks = Command::new(env::var_os("MPIEXEC").unwrap_or("mpiexec".into()));
        ranks.args(["-n", "2"]).arg(program).args(arguments).env(MESSAGES, "1");
        succeeded("mpiexec", ranks.status()?)?;
    }
    Ok(())
}

fn source(&Survey { seed, count, typed, .. }: &Survey) -> String {
    let (mut items, mut subjects) = (String::new(), String::new());
    for index in 0..count {
        let (source, field) = survey::with_successor(seed, index);
        let typed = match index < typed {
            true => format!(".typed::<S{index}, N{index}, F{index}>({field:?})"),
            false => String::new(),
        };
        let subject = format!("Subject::new::<S{index}, N{index}>(\"S{index}\"){typed}");
        items += &format!("{source}\n");
        subjects += &format!("{subject},\n");
    }
    format!(
        "#![allow(unused)]\n\
         use std::mem::offset_of;\n\
         use layout_benchmarks::interfaces::{{self, Subject, loops::*}};\n\
         use layout_benchmarks::{{Counting, enum_loops, struct_loops}};\n\
         use layout_runtime::Datatype;\n\n\
         #[global_allocator]\n\
         static ALLOCATOR: Counting = Counting;\n\n\
         {items}\
         fn main() {{ interfaces::time({seed}, &[\n{subjects}]); }}\n"
    )
}
