//! Standard output, error messages and progress bars.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, StdoutLock, Write};

use console::style;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::status::Status;

/// Standard output that discards everything once its reader has gone, so that
/// `layout check FILE | head` still ends with the status of the check.
pub(crate) struct Output {
    stdout: BufWriter<StdoutLock<'static>>,
    is_closed: bool,
}

impl Output {
    pub(crate) fn new() -> Self {
        Self { stdout: BufWriter::new(io::stdout().lock()), is_closed: false }
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.is_closed
    }

    /// Prints a finding at once, above the progress bar.
    pub(crate) fn print_finding(
        &mut self,
        progress: &ProgressBar,
        finding: impl Display,
    ) -> io::Result<()> {
        progress.suspend(|| writeln!(self, "{finding}").and_then(|()| self.flush()))
    }

    /// Prints an error after all that came before it.
    pub(crate) fn report_error(&mut self, error: &dyn Display) -> Status {
        // There is nowhere left to report that an error could not be reported.
        _ = self.flush();
        _ = writeln!(io::stderr(), "{} {error}", style("error:").for_stderr().red().bold());
        Status::Error
    }

    fn unless_closed(
        &mut self,
        act: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        if !self.is_closed {
            match act(&mut self.stdout) {
                Err(error) if error.kind() == ErrorKind::BrokenPipe => self.is_closed = true,
                result => return result,
            }
        }
        Ok(())
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.unless_closed(|stdout| stdout.write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.unless_closed(|stdout| stdout.flush())
    }
}

/// A bar that clears itself when dropped. It is hidden unless both outputs are a terminal.
pub(crate) fn create_progress_bar(total_bytes: u64) -> ProgressBar {
    if !io::stdout().is_terminal() {
        return ProgressBar::hidden();
    }
    let template = "{wide_bar} {binary_bytes} of {binary_total_bytes}, {eta} left";
    ProgressBar::new(total_bytes)
        .with_style(ProgressStyle::with_template(template).expect("a valid template"))
        .with_finish(ProgressFinish::AndClear)
}

/// `1 record`, `2 records`.
pub(crate) fn format_count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
