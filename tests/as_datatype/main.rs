//! `AsDatatype` and its derive, through the operations that take it.

mod fields;
mod generics;
mod operations;
mod schemas;
mod support;
