#![doc = include_str!("manual.md")]
#![no_std]

extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

mod buffer;
#[cfg(all(feature = "serde", feature = "std"))]
mod compatibility;
pub mod convert;
mod datatype;
mod error;
mod exec;
pub mod export;
#[cfg(feature = "npy")]
pub mod file;
pub mod inspect;
#[doc(hidden)]
pub mod ir;
mod kernel;
pub mod layout;
mod plan;
mod record;
mod repr;
mod shared;
mod typemap;

pub use buffer::{Buffer, OutOfMemory};
#[cfg(all(feature = "serde", feature = "std"))]
#[doc(hidden)]
pub use compatibility::__assert_compatible;
#[doc(hidden)]
pub use datatype::{__derive, Visitor};
pub use datatype::{
    Align2, Align4, Align8, Align16, Align32, Align64, Blob, BlobKind, Datatype, FixedString,
    FixedStringError, ValidationResult,
};
pub use error::{Cause, Error};
pub use ir::Segments;
pub use kernel::Kernel;
pub use layout::{ByteOrder, Form, Layout};
#[doc(hidden)]
pub use plan::TypeMap;
pub use plan::{Incoming, Outgoing, Plan, PlanError, pack_parts, unpack_parts};
#[doc(hidden)]
pub use record::__assert;
#[cfg(feature = "content-hash")]
pub use record::content_hash;
pub use record::{
    ByBits, bits_eq, check_image, diff, differences, from_image, from_image_into,
    from_image_strict, hash_bits, image, image_into, pack, pack_into, unpack, unpack_into,
    unpack_vec, view, zero_padding,
};
#[cfg(feature = "std")]
pub use record::{
    ReadCause, ReadError, read_packed, read_packed_chunk, read_packed_into, write_image,
    write_packed,
};
pub use repr::AsDatatype;
#[doc(hidden)]
pub use repr::{__blocks, __repr};
pub use typemap::{ArrayOrder, Constructor, Distribution, Type, TypeError};
