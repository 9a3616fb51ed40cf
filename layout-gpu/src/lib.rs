//! Zeroes, packs, checks and checkpoints [`layout_runtime`] records in the memory of a CUDA or OpenCL
//! device. Kernels are generated for each layout, and give the same bytes and errors as the host.
//!
//! ```
//! use layout_gpu::Device;
//! use layout_runtime::Datatype;
//!
//! #[derive(Datatype, Clone, Copy)]
//! #[repr(C)]
//! struct Particle { alive: bool, position: [f64; 3] }
//!
//! let device = Device::open_default()?;
//! let particles = device.upload(&[Particle { alive: true, position: [0.5; 3] }; 1000])?;
//!
//! let packed = device.pack(&particles)?;
//! assert_eq!(packed.len(), 1000 * 25);
//!
//! let unpacked = device.unpack::<Particle>(&packed)?;
//! assert!(device.bits_eq(&particles, &unpacked)?);
//! assert!(unpacked.download()?[999].alive);
//! # Ok::<(), layout_gpu::Error>(())
//! ```
//!
//! | to | start at |
//! |---|---|
//! | open a device, or use your own stream or queue | [`Device`] |
//! | copy records to and from it | [`Device::upload`], [`DeviceBuffer`] |
//! | use your own buffers, or parts of one | [`DeviceMemory`] |
//! | zero, check and compare records | [`Device::zero_padding`], [`Device::check`], [`Device::diff`] |
//! | pack them, or split them into columns | [`Device::pack`], [`Device::split`] |
//! | move halos, strides and transposes | [`Device::commit`], [`DevicePlan`] |
//! | save and restore them | `Device::save` and `Device::load`, with the `checkpoint` feature |
//! | send them between ranks | `DeviceMessage`, with the `mpi` feature |
//! | get kernel source | [`kernel`] |
//!
//! The `cuda` and `opencl` features load their drivers at run time, so building needs only Rust.

mod buffer;
#[cfg(feature = "checkpoint")]
mod checkpoint;
mod columns;
mod device;
mod driver;
mod error;
pub mod kernel;
mod launch;
mod memory;
#[cfg(feature = "mpi")]
mod message;
mod plan;
mod records;
mod staging;

/// Runs the examples of the manual.
#[cfg(doctest)]
#[doc = include_str!("manual.md")]
struct Manual;

pub use buffer::DeviceBuffer;
#[cfg(feature = "cudarc")]
pub use cudarc;
pub use device::Device;
pub use error::{Error, Result};
pub use memory::{DeviceMemory, DeviceMemoryMut, DeviceSlice, DeviceSliceMut};
#[cfg(feature = "mpi")]
pub use message::DeviceMessage;
#[cfg(feature = "opencl")]
pub use opencl3;
pub use plan::DevicePlan;
