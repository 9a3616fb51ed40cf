//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser};
use clap_complete::Shell;

use crate::diff::DiffOptions;
use crate::input::InputOptions;
use crate::selection::Selection;

/// Shows, checks, compares, scrubs and exports the records of .npy, .npz, HDF5 and raw files.
#[derive(Parser)]
#[command(name = "layout", version)]
#[command(after_help = "Exit status: 0 clean or equal, 1 dirty or different, 2 an error.")]
pub(crate) enum Command {
    /// Print one line for each array: its name, shape, record type and size
    Ls {
        #[command(flatten)]
        source: Source,
    },
    /// Print each array's layout, byte map and first records
    Show {
        #[command(flatten)]
        source: Source,
        /// How many records of each array to print
        #[arg(short = 'n', long, default_value_t = 5, value_name = "N")]
        records: usize,
        /// Print JSON
        #[arg(long)]
        json: bool,
        /// Draw the byte maps as SVG
        #[arg(long, conflicts_with_all = ["json", "records"])]
        svg: bool,
    },
    /// Verify checksums and values, and look for padding that is not zero
    Check {
        /// The files to check
        #[arg(required = true)]
        files: Vec<PathBuf>,
        #[command(flatten)]
        selection: Selection,
        #[command(flatten)]
        input_options: InputOptions,
        #[command(flatten)]
        listing: Listing,
    },
    /// Compare layouts, then records, ignoring padding
    Diff {
        /// The first file
        a: PathBuf,
        /// The second file
        b: PathBuf,
        #[command(flatten)]
        options: DiffOptions,
        #[command(flatten)]
        input_options: InputOptions,
        #[command(flatten)]
        listing: Listing,
    },
    /// Copy a file with its padding set to zero
    Scrub {
        /// The file to read
        input: PathBuf,
        /// The file to write or replace; it may be INPUT
        output: PathBuf,
        #[command(flatten)]
        input_options: InputOptions,
    },
    /// Write one array as a Parquet or CSV table
    Export {
        #[command(flatten)]
        source: Source,
        /// The file to write or replace, ending in .parquet or .csv
        output: PathBuf,
    },
    /// Print a C header for each array's records
    Header {
        #[command(flatten)]
        source: Source,
    },
    /// Print the completion script for a shell
    Completions { shell: Shell },
}

/// One file, and the arrays to read from it.
#[derive(Args)]
pub(crate) struct Source {
    /// The file to read
    pub file: PathBuf,
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub input_options: InputOptions,
}

#[derive(Args)]
pub(crate) struct Listing {
    /// How many findings to list for each array; all are counted
    #[arg(short = 'n', long, default_value_t = 10, value_name = "N")]
    pub limit: usize,
}
