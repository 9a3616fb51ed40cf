//! Compiles only if no dependency links `std`, whose panic handler would clash with this one.

#![no_std]

use layout_runtime::{Datatype, Error};

#[derive(Datatype)]
#[repr(u8)]
pub enum Reading {
    Missing,
    Level(f32),
}

#[derive(Datatype)]
pub struct Sample {
    #[layout(default)]
    pub is_valid: bool,
    pub reading: Reading,
}

pub fn copy(from: &[Sample], to: &mut [Sample]) -> Result<(), Error> {
    layout_runtime::unpack_into(&layout_runtime::pack(from), to)
}

#[panic_handler]
fn halt(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {}
}
