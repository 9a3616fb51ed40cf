//! `layout diff`.

mod common_layout;
mod files;
mod keys;
mod records;
mod tolerance;

pub(crate) use files::{DiffOptions, compare_files};
