//! The memory and the kernels that plans are run on.

use std::sync::Mutex;

use layout_runtime::Kernel;

/// What memory holds before an unpack, so that a write to a hole shows.
pub const HOLE: u8 = 0xBE;

/// Bytes with no short period.
pub fn noise(len: usize) -> Vec<u8> {
    (0..len as u32).map(|index| (index.wrapping_mul(2_654_435_761) >> 24) as u8).collect()
}

pub fn on_every_kernel(mut test: impl FnMut(Kernel)) {
    // The choice holds for the whole process, so only one test makes it at a time.
    static KERNEL_LOCK: Mutex<()> = Mutex::new(());
    let _guard = KERNEL_LOCK.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    for kernel in Kernel::supported() {
        kernel.activate();
        test(kernel);
    }
}
