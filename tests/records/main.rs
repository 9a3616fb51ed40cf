//! The operations on derived records, on every kernel that the machine can run.

mod allocation;
mod buffer;
mod byte_order;
mod cases;
mod content_hash;
mod errors;
mod fixtures;
mod kernels;
mod large;
mod oracle;
mod reports;
mod streams;
mod view;

use std::sync::{Mutex, PoisonError};

use layout_runtime::Kernel;

/// Runs `test` with each kernel active in turn.
fn for_each_kernel(mut test: impl FnMut(Kernel)) {
    static KERNEL_LOCK: Mutex<()> = Mutex::new(());
    let _guard = KERNEL_LOCK.lock().unwrap_or_else(PoisonError::into_inner);
    for kernel in Kernel::supported() {
        kernel.activate();
        test(kernel);
    }
}
