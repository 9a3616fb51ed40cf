//! Kernel source, generated from the IR. One text compiles as both CUDA C and OpenCL C 1.2.
//!
//! A [`Device`](crate::Device) generates, compiles and caches its kernels itself. This module is
//! for building them into a pipeline of your own.
//!
//! ```
//! use layout_gpu::kernel::{Operation, RecordKernel};
//!
//! let kernels = RecordKernel::generate::<(u8, f64)>(Operation::Pack)?;
//! assert!(kernels[0].source().contains(layout_gpu::kernel::ENTRY_POINT));
//! assert_eq!(kernels[0].buffer_indices().collect::<Vec<_>>(), [0, 1]);
//! # Ok::<(), layout_gpu::Error>(())
//! ```

mod code;
pub(crate) mod items;
pub(crate) mod records;

pub use records::{Operation, RecordKernel};

#[cfg(feature = "cudarc")]
pub use crate::driver::nvrtc::compile_cubin;

/// The name of the kernel function in every generated source.
pub const ENTRY_POINT: &str = "layout_kernel";
