//! `Duration`, whose private fields are located during constant evaluation.

use core::mem::MaybeUninit;
use core::time::Duration;

use super::constructors::structure;
use super::contract::{Datatype, Visitor};
use crate::layout::{Field, Fields, Layout, OrderedFields};

const NANOS_PER_SECOND: u32 = 1_000_000_000;

/// Values with distinct non-zero bytes, so that finding one also verifies its width and byte order.
const SECS_MARKER: u64 = 0x0102_0304_0506_0708;
const NANOS_MARKER: u32 = 0x090A_0B0C;

/// The offsets of the seconds and of the nanoseconds.
const OFFSETS: (usize, usize) = find_offsets();

// SAFETY: `find_offsets` verifies both fields against a real value. The only invalid values are
// nanoseconds out of range, which `validate_bytes` refuses before a `Duration` exists.
unsafe impl Datatype for Duration {
    const LAYOUT: &'static Layout = &structure::<Self>(
        "Duration",
        Fields::new(
            const {
                &OrderedFields::new([
                    Field::new("secs", OFFSETS.0, u64::LAYOUT),
                    Field::new("nanos", OFFSETS.1, u32::LAYOUT),
                ])
            },
        ),
    )
    .validated();
    const HAS_CONSTANT_DEFAULT: bool = true;

    #[inline(always)]
    fn visit(visitor: &mut impl Visitor) {
        visitor.field::<u64>(0);
        visitor.field::<u32>(1);
        visitor.validate_bytes::<Self, _>(validate_nanos);
    }
}

#[inline]
fn validate_nanos(image: &[u8]) -> Result<(), &'static str> {
    match image[OFFSETS.1..].first_chunk() {
        Some(&nanos) if u32::from_ne_bytes(nanos) < NANOS_PER_SECOND => Ok(()),
        _ => Err("`nanos` must be less than 1000000000"),
    }
}

/// Writes the markers at each pair of offsets, since reading a real value could meet its padding.
const fn find_offsets() -> (usize, usize) {
    const SIZE: usize = size_of::<Duration>();
    const { assert!(matches!(SIZE, 12 | 16), "`Duration` has an unexpected size") };
    let candidates = [(0, 8), (SIZE - 8, 0)];
    let mut index = 0;
    while index < candidates.len() {
        let (secs, nanos) = candidates[index];
        let mut value = MaybeUninit::<Duration>::zeroed();
        let start = value.as_mut_ptr().cast::<u8>();
        // SAFETY: both writes end within the `SIZE` bytes of `value`. Each half of `SECS_MARKER`,
        // like `NANOS_MARKER` and zero, is less than a second, so the value is valid either way.
        let value = unsafe {
            start.add(secs).cast::<u64>().write_unaligned(SECS_MARKER);
            start.add(nanos).cast::<u32>().write_unaligned(NANOS_MARKER);
            value.assume_init()
        };
        if value.as_secs() == SECS_MARKER && value.subsec_nanos() == NANOS_MARKER {
            return (secs, nanos);
        }
        index += 1;
    }
    panic!("`Duration` has an unexpected layout")
}
