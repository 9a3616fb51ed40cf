//! A peer written in Python, in a process of its own that does a job on request.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

/// A script that answers each line of its input with one line.
pub struct Python {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Python {
    /// Runs `script` with `$PYTHON` or `python3`; `None` if there is no such program.
    pub fn start(script: &str) -> Option<Self> {
        let mut command = Command::new(std::env::var_os("PYTHON").unwrap_or("python3".into()));
        command.args(["-c", script]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().ok()?;
        let answers = BufReader::new(child.stdout.take()?);
        Some(Self { child, answers })
    }

    /// The answer to `line`; `None` if the script has ended, as it does when an import fails.
    pub fn ask(&mut self, line: &str) -> Option<String> {
        writeln!(self.child.stdin.as_mut()?, "{line}").ok()?;
        self.answers.by_ref().lines().next()?.ok()
    }
}

impl Drop for Python {
    fn drop(&mut self) {
        // `wait` closes the child's input, which ends it.
        let _ = self.child.wait();
    }
}
