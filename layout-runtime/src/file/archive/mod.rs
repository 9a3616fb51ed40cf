//! Zip archives of `.npy` members, and the manifest that makes one a checkpoint.

mod columns;
pub(super) mod container;
mod directory;
mod extras;
pub(super) mod manifest;
mod rewrite;
mod zip_headers;

pub(super) use columns::is_dense_enough;
pub(super) use directory::Archive;
pub use extras::{Extra, ExtraKind};
