//! The executor for Rust types. Their ops are lowered during compilation, so it needs no set-up,
//! lock or allocation, and one record compiles to straight-line code.
//!
//! ```text
//! slices         safe entry points: slices to pointers
//! decode         checks, validators and moves in sequence
//! driver         inline code, a vector kernel or `uncached`, by size
//! uncached       streaming on all threads, compiled once for all types
//! moves          checks          validators
//! slice_kernels  calls of the vector kernels
//! steps          check_plan      constant plans, lowered from `ir::Op`s
//! tables         constant tables for the vector kernels
//! ```
//!
//! A type whose ops unroll to a short list is *flat*. Any other type is taken apart by
//! `Datatype::visit` until its parts are flat. Unoptimised builds skip all of this, and pass the
//! same ops to the interpreter in `exec::program`.

// The code after each `#[cfg(unoptimised)] return` is unreachable, so it is never monomorphised.
#![cfg_attr(unoptimised, allow(unreachable_code, unused_variables))]

mod check_plan;
mod checks;
mod cursor;
mod decode;
mod driver;
mod interpreted;
mod moves;
mod operation;
mod slice_kernels;
mod slices;
mod steps;
mod tables;
#[cfg(all(test, not(unoptimised)))]
mod tests;
mod uncached;
mod validators;

pub(crate) use operation::{Decode, Encode, FromSwapped, Image, Pack, ToSwapped, Unpack};
pub(crate) use slices::{
    as_encoded, check_records, compare_records, copy_to_uninit, decode_into, decode_to_uninit,
    decode_value, encode_into, encode_to_uninit, encode_to_vec, fill_uninit, view_records,
    write_value, zero_bytes, zero_padding,
};
