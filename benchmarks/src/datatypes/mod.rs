//! The contenders that move a `Type`: this library, a loop and both MPIs.

#![expect(missing_docs, reason = "the names say it")]

mod contest;
mod limit;
mod native;

pub use contest::{Contest, Element, IN_PIECES, Message, Move};
pub use native::ints;
