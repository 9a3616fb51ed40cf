//! `Type` and `Plan`, against answers recorded from MPI and against a naive type map.

mod bad_input;
mod cases;
mod enums;
mod fixtures;
mod generate;
mod json;
mod large;
mod naive;
mod queries;
mod random;
mod recorded;
mod rewrites;
mod typed;
mod validation;

use fixtures::{HOLE, noise, on_every_kernel};

/// Otherwise a run on ARM could pass with only the portable kernel tested.
#[test]
#[cfg(target_arch = "aarch64")]
fn neon_is_tested_and_preferred() {
    let mut tested = Vec::new();
    on_every_kernel(|_| tested.push(layout_runtime::Kernel::active().name()));
    assert_eq!(tested, ["neon", "portable"]);
}
