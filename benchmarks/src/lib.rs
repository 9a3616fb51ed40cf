//! What the benchmarks share: options, timing, buffers, reports, contenders and generated inputs.
//!
//! ```no_run
//! use layout_benchmarks::{Bench, Goal, OURS, Placed};
//!
//! let mut bench = Bench::from_args(&[OURS, "loop"]);
//! if bench.wants("fill/4KiB", 4096) {
//!     let bytes = Placed::filled(0u8, 4096, bench.destination_offset());
//!     let is_filled = |bytes: &mut Placed<u8>, ()| bytes.iter().all(|&byte| byte == 1);
//!     let mut case = bench.case("fill/4KiB", 4096, bytes, |bytes| bytes.fill(0));
//!     case.add(OURS, |bytes| bytes.fill(1), is_filled);
//!     case.add("loop", |bytes| bytes.iter_mut().for_each(|byte| *byte = 1), is_filled);
//!     case.run();
//! }
//! let ratios = bench.ratios(&["loop"], |_| true);
//! ratios.print_worst("the loop");
//! Goal::print_all(&[Goal::new("the loop", ratios.geometric_mean(), 2.0, 1.0)]);
//! ```

#![warn(missing_docs)]

mod bench;
mod case;
pub mod datatypes;
mod heap;
pub mod interfaces;
pub mod mpi;
mod options;
mod package;
mod placed;
mod python;
#[cfg(feature = "mpi")]
pub mod ranks;
pub mod raw;
pub mod records;
mod report;
pub mod survey;

pub use bench::Bench;
pub use case::Case;
pub use heap::Counting;
pub use options::{passes_filters, run_command};
pub use package::{Package, succeeded};
pub use placed::Placed;
pub use python::Python;
pub use report::{Goal, LIMIT, LOOP, Measurement, OURS, Ratios};
