//! Records to record batches.

mod encoder;
mod file;
mod leaves;
mod tree;

pub use encoder::{Encoder, to_record_batch, to_schema};
