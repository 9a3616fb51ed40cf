//! The modules of `tests/records` that reach unsafe code and are small enough for Miri.

#[path = "../records/byte_order.rs"]
mod byte_order;
#[path = "../records/errors.rs"]
mod errors;
#[path = "../records/fixtures.rs"]
mod fixtures;
#[path = "../records/kernels.rs"]
mod kernels;
#[path = "../records/oracle.rs"]
mod oracle;
#[path = "../records/view.rs"]
mod view;

use layout_runtime::Kernel;

/// Runs `test` with each kernel active in turn. Miri runs one test at a time.
fn for_each_kernel(mut test: impl FnMut(Kernel)) {
    for kernel in Kernel::supported() {
        kernel.activate();
        test(kernel);
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn the_avx2_kernel_is_covered() {
    assert!(Kernel::supported().any(|kernel| kernel.name() == "avx2"));
}
