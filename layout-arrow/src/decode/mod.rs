//! Record batches to records.

mod decoder;
mod leaves;
mod source;
mod stored;
mod tree;

pub use decoder::{Decoder, from_record_batch};
