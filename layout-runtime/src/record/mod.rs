//! The public operations on slices of records. They are safe code over `exec::inline`.

mod byte_order;
mod chunks;
mod compare;
#[cfg(feature = "content-hash")]
mod content_hash;
mod dispatch;
mod hash;
mod slices;
#[cfg(feature = "std")]
mod stream;
mod view;

pub use compare::{__assert, bits_eq, diff, differences};
#[cfg(feature = "content-hash")]
pub use content_hash::content_hash;
pub use hash::{ByBits, hash_bits};
pub use slices::{
    check_image, from_image, from_image_into, from_image_strict, image, image_into, pack,
    pack_into, unpack, unpack_into, unpack_vec, zero_padding,
};
#[cfg(feature = "std")]
pub use stream::{
    ReadCause, ReadError, read_packed, read_packed_chunk, read_packed_into, write_image,
    write_packed,
};
pub use view::view;
