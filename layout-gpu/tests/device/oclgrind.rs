//! A sample that is small enough for Oclgrind, which logs races and out-of-bounds accesses.

use crate::fixtures::{Hit, Large, Particle};
use crate::items::check_sample_types;
use crate::records::{check_corrupted_records, check_valid_records};
use crate::support::DEVICE;

fn assert_is_oclgrind() {
    assert!(DEVICE.name().contains("Oclgrind"), "the device is {}", DEVICE.name());
}

#[test]
#[ignore = "needs Oclgrind"]
fn record_kernels_run() {
    assert_is_oclgrind();
    check_valid_records::<Hit>(45, 1);
    check_valid_records::<Particle>(515, 0);
    check_valid_records::<Large>(2, 0);
    check_corrupted_records::<Particle>(2, 0);
}

#[test]
#[ignore = "needs Oclgrind"]
fn item_kernels_run() {
    assert_is_oclgrind();
    check_sample_types();
}
