//! The command line, which is the same for every benchmark.

use std::io;
use std::process::ExitCode;
use std::time::Duration;

use lexopt::prelude::*;

pub(crate) const USAGE: &str = "\
Arguments: [FILTER]... [OPTION]...

A case is named by words, as in hit/pack/12KiB. It runs if it has a word from every FILTER:
`hit,magnet pack` packs two records at every size.

  --skip WORDS    leave out the cases and the contenders with any of these names
  --quick         a fifth of the time, and no case above 32 MiB
  --budget MS     milliseconds for each contender in each case [10]
  --offset BYTES  where buffers start within a cache line [16]
  --kernel NAME   use this instruction set instead of the best one
  --help          print this text";

const QUICK_MAX_BYTES: usize = 32 << 20;

#[derive(Debug)]
pub(crate) struct Options {
    filters: Vec<String>,
    skipped: Vec<String>,
    quick: bool,
    budget: Duration,
    pub offset: usize,
    pub kernel: Option<String>,
    pub help: bool,
}

impl Options {
    pub fn parse(mut parser: lexopt::Parser) -> Result<Self, lexopt::Error> {
        let mut options = Self {
            filters: Vec::new(),
            skipped: Vec::new(),
            quick: false,
            budget: Duration::from_millis(10),
            offset: 16,
            kernel: None,
            help: false,
        };
        while let Some(argument) = parser.next()? {
            match argument {
                Value(filter) => options.filters.push(filter.string()?),
                Long("skip") => {
                    options.skipped.extend(parser.value()?.string()?.split(',').map(String::from));
                }
                Long("quick") => options.quick = true,
                Long("budget") => options.budget = Duration::from_millis(parser.value()?.parse()?),
                Long("offset") => options.offset = parser.value()?.parse()?,
                Long("kernel") => options.kernel = Some(parser.value()?.string()?),
                Long("help") | Short('h') => options.help = true,
                _ => return Err(argument.unexpected()),
            }
        }
        Ok(options)
    }

    pub fn wants(&self, case: &str, bytes: usize) -> bool {
        passes_filters(case, &self.filters)
            && !case.split('/').any(|word| self.skips(word))
            && !(self.quick && bytes > QUICK_MAX_BYTES)
    }

    pub fn skips(&self, name: &str) -> bool {
        self.skipped.iter().any(|skipped| skipped == name)
    }

    pub fn budget(&self) -> Duration {
        if self.quick { self.budget / 5 } else { self.budget }
    }
}

/// Whether the name of `case` has a word from every one of `filters`.
pub fn passes_filters(case: &str, filters: &[String]) -> bool {
    let has = |word: &str| case.split('/').any(|own| own == word);
    filters.iter().all(|filter| filter.split(',').any(has))
}

/// The `main` of a benchmark that has a command line of its own.
pub fn run_command<C>(
    usage: &str,
    command: Result<C, lexopt::Error>,
    run: impl FnOnce(C) -> io::Result<()>,
) -> ExitCode {
    match command.map(run) {
        Ok(Ok(())) => return ExitCode::SUCCESS,
        Ok(Err(error)) => eprintln!("error: {error}"),
        Err(error) => eprintln!("error: {error}\n\n{usage}"),
    }
    ExitCode::FAILURE
}

#[cfg(test)]
mod tests {
    use super::*;

    fn options(line: &str) -> Options {
        Options::parse(lexopt::Parser::from_args(line.split_whitespace())).unwrap()
    }

    #[test]
    fn a_case_needs_a_whole_word_from_every_filter() {
        let options = options("hit,magnet pack --skip one");
        assert!(options.wants("magnet/pack/12KiB", 0));
        assert!(!options.wants("hit/unpack/12KiB", 0));
        assert!(!options.wants("rng/pack/12KiB", 0));
        assert!(!options.wants("hit/pack/one", 0));
    }

    #[test]
    fn a_quick_run_leaves_out_large_cases() {
        assert!(options("").wants("hit", 256 << 20));
        assert!(!options("--quick").wants("hit", 256 << 20));
    }
}
