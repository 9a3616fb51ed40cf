//! One run of a benchmark: which cases it wants, and what they measured.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio, exit};

use layout_runtime::Kernel;

use crate::options::{Options, USAGE};
use crate::package::succeeded;
use crate::report::Table;
use crate::{Case, Measurement, OURS, Ratios};

/// One run of a benchmark. It prints a row as each case ends.
pub struct Bench {
    pub(crate) options: Options,
    arguments: Vec<OsString>,
    /// Absent if another process prints the table.
    table: Option<Table>,
    measurements: Vec<Measurement>,
    /// For each case, the most memory that our call used besides its input and its result.
    pub(crate) extra_bytes: BTreeMap<String, usize>,
}

impl Bench {
    /// Reads the command line, and exits if it is wrong. `contenders` are the table's columns.
    pub fn from_args(contenders: &[&'static str]) -> Self {
        Self::new(contenders, env::args_os().skip(1).collect())
    }

    /// The same for what is left of a command line that has options of its own.
    pub fn new(contenders: &[&'static str], arguments: Vec<OsString>) -> Self {
        let mut bench = Self::without_table(arguments);
        println!("kernel: {}", Kernel::active().name());
        let columns = contenders.iter().copied().filter(|name| !bench.skips(name)).collect();
        bench.table = Some(Table::new(columns));
        bench
    }

    /// For a program that is run by [`delegate`](Self::delegate).
    pub fn delegated() -> Self {
        Self::without_table(env::args_os().skip(1).collect())
    }

    fn without_table(arguments: Vec<OsString>) -> Self {
        let options = Options::parse(lexopt::Parser::from_args(&arguments))
            .unwrap_or_else(|error| refuse(&format!("{error}\n\n{USAGE}")));
        if options.help {
            println!("{USAGE}");
            exit(0);
        }
        if let Some(name) = &options.kernel {
            kernel_named(name).activate();
        }
        Self {
            arguments,
            options,
            table: None,
            measurements: Vec::new(),
            extra_bytes: BTreeMap::new(),
        }
    }

    /// Runs `program` with this run's arguments, and records what it measures.
    pub fn delegate(&mut self, program: &Path) -> io::Result<()> {
        let mut child =
            Command::new(program).args(&self.arguments).stdout(Stdio::piped()).spawn()?;
        for line in BufReader::new(child.stdout.take().expect("a pipe")).lines() {
            let (line, columns) = (line?, self.table.as_ref().map_or(&[][..], Table::columns));
            match Measurement::from_line(&line, columns) {
                Some(measurement) => self.record(measurement),
                None => println!("{line}"),
            }
        }
        succeeded(&program.to_string_lossy(), child.wait()?)
    }

    /// Whether the command line asks for this case. Ask before making its buffers.
    pub fn wants(&self, case: &str, bytes: usize) -> bool {
        self.options.wants(case, bytes)
    }

    /// Whether the command line leaves out this contender.
    pub fn skips(&self, contender: &str) -> bool {
        self.options.skips(contender)
    }

    /// Where in a page a buffer that is read should start. By default, where `malloc` puts a large
    /// block: 16 bytes in, so that no wide vector is aligned.
    pub fn source_offset(&self) -> usize {
        self.options.offset
    }

    /// Where in a page a buffer that is written should start: half a page from the source, so that
    /// the processor does not mistake a load for one of the stores just before it.
    pub fn destination_offset(&self) -> usize {
        self.options.offset + 2048
    }

    /// Starts a case in which each call handles `bytes` bytes. The contenders share `state`;
    /// `reset` spoils their output before each is checked, so that none passes on another's work.
    pub fn case<'a, S>(
        &'a mut self,
        name: &str,
        bytes: usize,
        state: S,
        reset: impl Fn(&mut S) + 'a,
    ) -> Case<'a, S> {
        Case::new(self, name, bytes, state, Box::new(reset))
    }

    /// Adds a row to the table. [`Case::run`] calls this; so can a benchmark whose peer is timed
    /// in another process.
    pub fn record(&mut self, measurement: Measurement) {
        match &mut self.table {
            Some(table) => table.print_row(&measurement),
            None => println!("{}", measurement.to_line()),
        }
        self.measurements.push(measurement);
    }

    /// The cases so far, in order.
    pub(crate) fn measurements(&self) -> &[Measurement] {
        &self.measurements
    }

    /// Our speed over that of the fastest of `peers`, in the chosen cases that any of them ran.
    pub fn ratios(&self, peers: &[&str], choose: impl Fn(&Measurement) -> bool) -> Ratios {
        self.ratios_of(OURS, peers, choose)
    }

    /// The same for another of our contenders.
    pub fn ratios_of(
        &self,
        ours: &str,
        peers: &[&str],
        choose: impl Fn(&Measurement) -> bool,
    ) -> Ratios {
        Ratios::new(self.measurements.iter().filter(|case| choose(case)), ours, peers)
    }
}

fn kernel_named(name: &str) -> Kernel {
    Kernel::supported().find(|kernel| kernel.name() == name).unwrap_or_else(|| {
        let names: Vec<&str> = Kernel::supported().map(Kernel::name).collect();
        refuse(&format!("this machine has no kernel `{name}`; it has {}", names.join(", ")))
    })
}

fn refuse(message: &str) -> ! {
    eprintln!("error: {message}");
    exit(2)
}
