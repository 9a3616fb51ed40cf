//! Times the library on structs and datatypes that are generated from a seed.

mod chart;
mod interfaces;
mod programs;
mod summary;

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use layout_benchmarks::datatypes::IN_PIECES;
use layout_benchmarks::records::{EPSERDE, MEMCMP, MEMCPY, RUST_PEERS};
use layout_benchmarks::survey::Struct;
use layout_benchmarks::{Bench, LIMIT, LOOP, OURS, Package, mpi};
use lexopt::prelude::*;

const USAGE: &str = "\
Usage: survey --seed N [OPTION]... [-- ARGUMENT...]

  --seed N      chooses the structs and the datatypes
  --count K     how many of each [100]
  --only WHAT   `structs` or `datatypes`; or instead of those, `interfaces` or `scaling`
  --typed K     how many structs go through the interfaces that take a Rust type [20]
  --large       also time 256 MiB of each struct
  --chart FILE  draw the ratios of structs and datatypes as SVG
  --build-only  compile the generated programs, and time nothing

After `--` come the filters and options of every benchmark: see `survey --seed 1 -- --help`.";

/// Structs are compiled this many to a program, so that a longer survey reuses a shorter one's.
const BATCH: usize = 5;

struct Survey {
    seed: u64,
    count: usize,
    typed: usize,
    has_structs: bool,
    has_datatypes: bool,
    has_interfaces: bool,
    is_timed: bool,
    chart_path: Option<PathBuf>,
    bench_arguments: Vec<OsString>,
}

impl Survey {
    fn from_args() -> Result<Self, lexopt::Error> {
        let mut parser = lexopt::Parser::from_env();
        let (mut seed, mut count, mut typed, mut only) = (None, 100, 20, None);
        let (mut is_large, mut is_timed, mut bench_arguments) = (false, true, Vec::new());
        let mut chart_path = None;
        while let Some(argument) = parser.next()? {
            match argument {
                Long("seed") => seed = Some(parser.value()?.parse()?),
                Long("count") => count = parser.value()?.parse()?,
                Long("typed") => typed = parser.value()?.parse()?,
                Long("only") => only = Some(parser.value()?.string()?),
                Long("chart") => chart_path = Some(parser.value()?.into()),
                Long("large") => is_large = true,
                Long("build-only") => is_timed = false,
                Value(value) => bench_arguments.push(value),
                _ => return Err(argument.unexpected()),
            }
        }
        let (has_structs, has_datatypes) = match only.as_deref() {
            None => (true, true),
            Some("structs") => (true, false),
            Some("datatypes") => (false, true),
            Some("interfaces" | "scaling") => (false, false),
            Some(other) => return Err(format!("cannot survey `{other}`").into()),
        };
        if !is_large {
            bench_arguments.extend(["--skip".into(), "256MiB".into()]);
        }
        let has_interfaces = !has_structs && !has_datatypes;
        if has_interfaces {
            bench_arguments.extend(interfaces::arguments(only.as_deref() == Some("scaling")));
        }
        let seed = seed.ok_or("no --seed")?;
        Ok(Self {
            seed,
            count,
            typed,
            has_structs,
            has_datatypes,
            has_interfaces,
            is_timed,
            chart_path,
            bench_arguments,
        })
    }

    fn run(self) -> io::Result<()> {
        if self.has_interfaces {
            return interfaces::run(&self);
        }
        let Self { seed, count, .. } = self;
        let package = Package::create(&format!("survey-{seed}"), programs::DEPENDENCIES)?;
        let build = |name: String, source: String| -> io::Result<PathBuf> {
            eprintln!("building {name}");
            package.write(&format!("src/bin/{name}.rs"), &source)?;
            package.cargo(&["build", "--release", "--bin", &name])?;
            Ok(package.program("release", &name))
        };
        let struct_count = if self.has_structs { count } else { 0 };
        let structs: Vec<Struct> =
            (0..struct_count).map(|index| Struct::generate_with_all_kinds(seed, index)).collect();
        let mut for_structs = Vec::new();
        for (index, batch) in structs.chunks(BATCH).enumerate() {
            for_structs
                .push(build(format!("structs-{seed}-{index}"), programs::for_structs(batch))?);
        }
        let for_datatypes = (self.has_datatypes)
            .then(|| build(format!("datatypes-{seed}"), programs::for_datatypes(seed, count)))
            .transpose()?;
        if !self.is_timed {
            return Ok(());
        }

        let mut series = Vec::new();
        if self.has_structs {
            let columns = [&[OURS, MEMCPY, MEMCMP][..], &RUST_PEERS, &[EPSERDE]].concat();
            let mut bench = Bench::new(&columns, self.bench_arguments.clone());
            for_structs.iter().try_for_each(|program| bench.delegate(program))?;
            summary::of_structs(&bench, &structs);
            series.extend(summary::get_struct_series(&bench));
        }
        if let Some(program) = for_datatypes {
            let columns = [&[OURS, IN_PIECES, LOOP][..], &mpi::NAMES, &[LIMIT]].concat();
            let mut bench = Bench::new(&columns, self.bench_arguments);
            bench.delegate(&program)?;
            summary::of_datatypes(&bench, seed);
            series.extend(summary::get_datatype_series(&bench));
        }
        let Some(path) = self.chart_path else { return Ok(()) };
        chart::write_chart(&path, &series).map_err(io::Error::other)
    }
}

fn main() -> ExitCode {
    layout_benchmarks::run_command(USAGE, Survey::from_args(), Survey::run)
}
