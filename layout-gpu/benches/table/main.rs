//! Prints the speed of this crate on a CUDA device, beside a device copy and its peers.
//!
//! ```text
//! cargo bench -p layout-gpu [-- records | items]
//! ```
//!
//! `PYTHON` names an interpreter that has PyTorch; the default is `python3`.

mod items;
mod peers;
mod records;

use std::time::Instant;

use layout_gpu::Device;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The size of the records or the array in each case.
const SIZE: usize = 1 << 30;

fn main() -> Result<()> {
    let device = Device::open_cuda(0)?;
    println!("{}", device.name());
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with("--"));
    if filter.as_deref() != Some("items") {
        records::print_table(&device)?;
    }
    if filter.as_deref() != Some("records") {
        items::print_table(&device)?;
    }
    Ok(())
}

/// Returns the wall-clock seconds per call, host time included: the median of five batches of about
/// 10 ms. pytorch.py measures in the same way.
fn measure(device: &Device, mut call: impl FnMut() -> Result<()>) -> Result<f64> {
    let mut time_batch = |call_count: usize| -> Result<f64> {
        device.synchronize()?;
        let start = Instant::now();
        (0..call_count).try_for_each(|_| call())?;
        device.synchronize()?;
        Ok(start.elapsed().as_secs_f64() / call_count as f64)
    };
    let first = time_batch(1)?;
    // A peer this slow is never the best one, and repeating it would take minutes.
    let estimate = time_batch(1)?.min(first);
    if estimate > 0.05 {
        return Ok(estimate);
    }
    let mut times =
        (0..5).map(|_| time_batch((0.01 / estimate) as usize + 1)).collect::<Result<Vec<_>>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times[2])
}

fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}
