#![doc = include_str!("manual.md")]

mod arrays;
mod dtype;
mod error;
mod memory;
#[cfg(feature = "module")]
mod module;

pub use arrays::{from_numpy, into_numpy, zero_padding};
