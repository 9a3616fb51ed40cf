//! What derived structs cost to build, beside serde's and zerocopy's derives.

mod programs;

use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Instant;
use std::{fs, io};

use layout_benchmarks::survey::Struct;
use layout_benchmarks::{Package, succeeded};
use lexopt::prelude::*;

use programs::{BARE, Contender, OURS, SERDE, ZEROCOPY};

const USAGE: &str = "\
Usage: build-cost [FILTER]... [--count K] [--seed N]

A row is named by words, as in ours/debug/used. It runs if it has a word from every FILTER.

  --count K  how many structs [200]
  --seed N   chooses them [1]";

/// serde implements its traits for no longer arrays.
const LONGEST_ARRAY: usize = 32;

/// Each profile's folder, and its name to Cargo.
const PROFILES: [(&str, &str); 2] = [("debug", "dev"), ("release", "release")];

struct Costs {
    filters: Vec<String>,
    structs: Vec<Struct>,
}

/// One program of a contender.
struct Row {
    name: String,
    source: String,
    /// The struct to edit before building again.
    edited: String,
    is_run: bool,
}

impl Costs {
    fn from_args() -> Result<Self, lexopt::Error> {
        let (mut parser, mut filters, mut count, mut seed) =
            (lexopt::Parser::from_env(), Vec::new(), 200, 1);
        while let Some(argument) = parser.next()? {
            match argument {
                Long("count") => count = parser.value()?.parse::<std::num::NonZero<usize>>()?.get(),
                Long("seed") => seed = parser.value()?.parse()?,
                Value(filter) => filters.push(filter.string()?),
                _ => return Err(argument.unexpected()),
            }
        }
        let structs =
            (0..count).map(|index| Struct::generate(seed, index, LONGEST_ARRAY)).collect();
        Ok(Self { filters, structs })
    }

    fn wants(&self, name: &str) -> bool {
        layout_benchmarks::passes_filters(name, &self.filters)
    }

    fn run(&self) -> io::Result<()> {
        let types: usize = self.structs.iter().map(|it| it.items.len()).sum();
        println!("{} structs; {types} types with their parts\n", self.structs.len());
        print_row("", ["clean s", "edited s", "size KiB", "run ms"].map(String::from));
        for contender in [BARE, OURS, SERDE, ZEROCOPY] {
            PROFILES.into_iter().try_for_each(|profile| self.measure(&contender, profile))?;
        }
        Ok(())
    }

    fn rows(&self, contender: &Contender, prefix: &str) -> Vec<Row> {
        let mut rows = Vec::new();
        for (word, is_run) in [("derived", false), ("used", true)] {
            if !is_run || contender.has_round_trip() {
                let (source, edited) =
                    (contender.program(&self.structs, is_run), self.structs[0].name.clone());
                rows.push(Row { name: format!("{prefix}/many/{word}"), source, edited, is_run });
            }
            if contender.name == OURS.name {
                let source = contender.program_with_huge_struct(is_run);
                rows.push(Row {
                    name: format!("{prefix}/huge/{word}"),
                    source,
                    edited: "Run".into(),
                    is_run,
                });
            }
        }
        rows.retain(|row| self.wants(&row.name));
        rows
    }

    fn measure(&self, contender: &Contender, (folder, profile): (&str, &str)) -> io::Result<()> {
        let prefix = format!("{}/{folder}", contender.name);
        let (rows, dependencies) =
            (self.rows(contender, &prefix), format!("{prefix}/dependencies"));
        let times_dependencies = self.wants(&dependencies) && !contender.dependencies.is_empty();
        if rows.is_empty() && !times_dependencies {
            return Ok(());
        }
        let name = format!("cost-{}", contender.name);
        let package = Package::create(&name, contender.dependencies)?.isolated();
        let build = |source: &str| {
            package.write("src/main.rs", source)?;
            seconds(|| package.cargo(&["build", "--profile", profile]))
        };
        let empty = "fn main() {}\n";
        package.write("src/main.rs", empty)?;
        package.cargo(&["fetch"])?;
        if times_dependencies {
            package.cargo(&["clean", "--profile", profile])?;
        }
        let first = build(empty)?;
        if times_dependencies {
            print_row(&dependencies, [format!("{first:.2}"), "-".into(), "-".into(), "-".into()]);
        }
        for Row { name: row, source, edited, is_run } in rows {
            package.cargo(&["clean", "--profile", profile, "--package", &name])?;
            let (clean, program) = (build(&source)?, package.program(folder, &name));
            let size = stripped_size(&program)? >> 10;
            let run = if is_run { format!("{:.1}", 1e3 * best_run(&program)?) } else { "-".into() };
            // Cargo builds incrementally in debug only.
            let again = match folder {
                "debug" => format!("{:.2}", build(&programs::edited(&source, &edited))?),
                _ => "-".into(),
            };
            print_row(&row, [format!("{clean:.2}"), again, size.to_string(), run]);
        }
        Ok(())
    }
}

fn print_row(name: &str, cells: [String; 4]) {
    println!("{name:<32}{}", cells.map(|cell| format!("{cell:>10}")).concat());
}

fn seconds(job: impl FnOnce() -> io::Result<()>) -> io::Result<f64> {
    let start = Instant::now();
    job().map(|()| start.elapsed().as_secs_f64())
}

fn best_run(program: &Path) -> io::Result<f64> {
    let run = || seconds(|| succeeded("the round trip", Command::new(program).status()?));
    Ok(run()?.min(run()?))
}

fn stripped_size(program: &Path) -> io::Result<u64> {
    let stripped = program.with_extension("stripped");
    succeeded("strip", Command::new("strip").arg("-o").args([&stripped, program]).status()?)?;
    Ok(fs::metadata(stripped)?.len())
}

fn main() -> ExitCode {
    layout_benchmarks::run_command(USAGE, Costs::from_args(), |costs| costs.run())
}
