//! Shows whether a run gets past the first check.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Counts one input, and now and then prints how many were accepted.
pub fn count_input(is_accepted: bool) {
    static ALL: AtomicU64 = AtomicU64::new(0);
    static ACCEPTED: AtomicU64 = AtomicU64::new(0);
    ACCEPTED.fetch_add(is_accepted.into(), Relaxed);
    let all = ALL.fetch_add(1, Relaxed) + 1;
    if all >= 1024 && all.is_power_of_two() {
        eprintln!("accepted {} of {all} inputs", ACCEPTED.load(Relaxed));
    }
}
