//! The `layout` command.

#![forbid(unsafe_code)]

mod arguments;
mod arrays;
mod check;
mod diff;
mod export;
mod extras;
mod input;
mod json;
mod list;
mod map;
mod output;
mod scrub;
mod selection;
mod show;
mod status;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use layout_runtime::export::CHeader;

use arguments::{Command, Source};
use input::{Array, Input};
use output::Output;
use selection::Selection;
use status::{Result, Status};

fn run(command: Command, out: &mut Output) -> Result<Status> {
    let open = |source: &Source| Input::open(&source.file, &source.input_options);
    match command {
        Command::Ls { source } => {
            return list::list_arrays(&open(&source)?, &source.selection, out);
        }
        Command::Show { source, records, json, svg } => {
            let (file, selection) = (open(&source)?, &source.selection);
            if json {
                json::write(&file, selection, records, out)?;
            } else if svg {
                map::write_svg(&file, selection.open_arrays(&file), out)?;
            } else {
                show::write_summary(&file, out)?;
                let show =
                    |array: &Array, out: &mut _| show::write_array(&file, array, records, out);
                return Ok(selection.visit_arrays(&file, out, show));
            }
        }
        Command::Check { files, selection, input_options, listing } => {
            let statuses = files.iter().map(|path| {
                let status = Input::open(path, &input_options).and_then(|file| {
                    if files.len() > 1 {
                        writeln!(out, "{}:", arrays::format_path(&file))?;
                    }
                    check::check_file(&file, &selection, listing.limit, out)
                });
                status.unwrap_or_else(|error| out.report_error(&*error))
            });
            return Ok(statuses.max().unwrap_or(Status::CleanOrEqual));
        }
        Command::Diff { a, b, options, input_options, listing } => {
            let files = [&Input::open(&a, &input_options)?, &Input::open(&b, &input_options)?];
            return diff::compare_files(files, &options, listing.limit, out);
        }
        Command::Scrub { input, output, input_options } => {
            scrub::scrub_file(&Input::open(&input, &input_options)?, &output)?;
        }
        Command::Export { source, output } => {
            let file = open(&source)?;
            let mut arrays = source.selection.open_arrays(&file);
            let (Some(array), None) = (arrays.next(), arrays.next()) else {
                return Err(
                    "export takes one array: choose it with `-a NAME`; `layout ls` lists them"
                        .into(),
                );
            };
            export::export_array(&array?, &output)?;
        }
        Command::Header { source } => write_header(&open(&source)?, &source.selection, out)?,
        Command::Completions { shell } => {
            clap_complete::generate(shell, &mut Command::command(), "layout", out)
        }
    }
    Ok(Status::CleanOrEqual)
}

fn write_header(file: &Input, selection: &Selection, out: &mut Output) -> Result<()> {
    let mut header = CHeader::new();
    for array in selection.open_arrays(file) {
        let array = array?;
        match array.layout().name() {
            "" => header.add_as(&arrays::get_stem(file, array.name()), array.layout()),
            _ => header.add(array.layout()),
        };
    }
    Ok(write!(out, "{header}")?)
}

fn main() -> ExitCode {
    let mut out = Output::new();
    let status =
        run(Command::parse(), &mut out).and_then(|status| Ok(out.flush().map(|()| status)?));
    ExitCode::from(status.unwrap_or_else(|error| out.report_error(&*error)) as u8)
}
