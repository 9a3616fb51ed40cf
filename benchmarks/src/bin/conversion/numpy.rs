//! NumPy, in a process of its own that does a job on request.

use layout_benchmarks::Python;

pub struct NumPy {
    python: Python,
    pub version: String,
}

impl NumPy {
    /// Starts Python with the image of the particles; `None` without NumPy.
    pub fn start(pattern: &[u8]) -> Option<Self> {
        let mut python = Python::start(include_str!("peer.py"))?;
        let hex: String = pattern.iter().map(|byte| format!("{byte:02x}")).collect();
        Some(Self { version: python.ask(&hex)?, python })
    }

    /// Does `job` on `count` records, and returns the bytes of the last result.
    pub fn run(&mut self, job: &str, count: usize) -> Vec<u8> {
        let hex = self.python.ask(&format!("{job} {count}")).expect("NumPy answers");
        let byte = |at: usize| u8::from_str_radix(&hex[at..at + 2], 16).expect("hex digits");
        (0..hex.len()).step_by(2).map(byte).collect()
    }
}
