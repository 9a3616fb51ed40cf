//! What can be sent or written, and where it can be received or read.

mod records;
mod region;
mod stream;

pub use records::Append;
pub(crate) use records::as_images;
pub use region::{Part, PartMut, Region};
pub use stream::{Destination, Format, Payload, Sink, Source};
pub(crate) use stream::{FnSink, FnSource, catch_panic, copy_locally};
