#![doc = include_str!("manual.md")]
#![forbid(unsafe_code)]

mod buffers;
mod decode;
mod encode;
mod error;
mod mapping;

pub use decode::{Decoder, from_record_batch};
pub use encode::{Encoder, to_record_batch, to_schema};
pub use error::{Error, Result};
