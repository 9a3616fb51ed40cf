//! [`Buffer`], the array whose bytes are always canonical.

mod editing;
mod storage;
mod traits;

pub use storage::{Buffer, OutOfMemory};
