//! Runs every operation on the default device, and compares it with the host.

#[cfg(feature = "checkpoint")]
mod checkpoints;
#[cfg(feature = "cuda")]
mod cuda;
mod errors;
mod fixtures;
mod items;
#[cfg(feature = "cuda")]
mod nvrtc;
mod oclgrind;
#[cfg(feature = "opencl")]
mod opencl;
mod records;
mod support;
