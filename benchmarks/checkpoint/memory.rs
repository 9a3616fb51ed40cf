//! The peak resident memory of this process, on Linux.

use std::fs;

/// By how many bytes the resident memory grew at most during `call`.
pub fn measure_peak_growth<R>(call: impl FnOnce() -> R) -> usize {
    fs::write("/proc/self/clear_refs", "5").expect("Linux resets the peak");
    let before = read_peak();
    let _result = call();
    read_peak().saturating_sub(before)
}

fn read_peak() -> usize {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    peak.trim().trim_end_matches(" kB").parse::<usize>().unwrap() << 10
}
