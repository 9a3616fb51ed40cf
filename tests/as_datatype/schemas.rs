//! A type has one schema under either derive.

use std::num::{NonZero, NonZeroU8};
use std::ops::Range;
use std::time::Duration;

use layout_runtime::convert::{Change, Matching, differences};
use layout_runtime::{Align8, AsDatatype, Datatype, FixedString};

use crate::support::get_layout;

/// Declares the items under each derive, and compares the layouts of each pair.
macro_rules! assert_same_schemas {
    ($($(#[$attribute:meta])* $keyword:ident $name:ident $body:tt $(;)?)*) => {
        #[allow(dead_code)]
        mod plain {
            use super::*;
            $(declare!(Datatype, $(#[$attribute])* $keyword $name $body);)*
        }
        #[allow(dead_code)]
        mod converted {
            use super::*;
            $(declare!(AsDatatype, $(#[$attribute])* $keyword $name $body);)*
        }
        $(assert_same_schema::<plain::$name, converted::$name>();)*
    };
}

macro_rules! declare {
    ($derive:ident, $(#[$attribute:meta])* struct $name:ident ($($fields:tt)*)) => {
        #[derive($derive)] $(#[$attribute])* pub(super) struct $name($($fields)*);
    };
    ($derive:ident, $(#[$attribute:meta])* $keyword:ident $name:ident $body:tt) => {
        #[derive($derive)] $(#[$attribute])* pub(super) $keyword $name $body
    };
}

fn assert_same_schema<Plain: Datatype, Converted: AsDatatype>() {
    let (plain, converted) = (Plain::LAYOUT, get_layout::<Converted>());
    assert_eq!(plain.name(), converted.name());
    assert_eq!(plain.schema_fingerprint(), converted.schema_fingerprint(), "{}", plain.name());
    for (stored, target) in [(plain, converted), (converted, plain)] {
        let table = differences(stored, target);
        assert!(table.are_allowed_by(Matching::Exact), "{table}");
        let is_position =
            |change: &Change| matches!(change, Change::Moved { .. } | Change::Padding { .. });
        assert!(table.iter().all(|row| is_position(row.change())), "{table}");
    }
}

#[test]
fn every_form_has_the_same_fingerprint() {
    assert_same_schemas! {
        enum Phase { Solid, Liquid, #[layout(rename = "Vapour")] Gas }
        enum Charge { Negative = -1, Large = 300 }
        #[repr(C)]
        enum Mode { Off, On }
        #[repr(C, i16)]
        enum Event { Idle = 4, Hit { energy: f32, cell: Option<u16> } = 9 }
        #[repr(transparent)]
        struct Meters(f64);
        struct Pair(u8, Meters);
        struct Particle {
            phase: Phase,
            events: [Event; 2],
            partner: Option<u32>,
            owner: Option<NonZero<u32>>,
            group: Option<NonZeroU8>,
            window: Range<u16>,
            age: Duration,
            label: FixedString<5>,
            nested: (Align8<u8>, (), [Option<f64>; 2]),
            #[layout(text)]
            code: [u8; 4],
            #[layout(unit = "kg")]
            mass: Option<f64>,
            #[layout(unit = "m")]
            position: [f32; 3],
            #[layout(datetime = "ms")]
            created: i64,
            #[layout(padding)]
            reserved: [u8; 3],
            #[layout(as = [u8; 4])]
            color: u32,
            // SAFETY: an integer has no padding and no invalid patterns.
            #[layout(unsafe(opaque(name = "lcg/1")))]
            state: u64,
        }
    }
}
