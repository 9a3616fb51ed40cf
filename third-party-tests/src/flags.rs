//! The recipe for bitflags.

use layout_runtime::{Datatype, unpack};

use crate::support::assert_stored_as;

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(transparent)]
#[layout(validate = Self::has_only_known_bits)]
pub struct Flags(u8);

bitflags::bitflags! {
    impl Flags: u8 {
        const CHARGED = 1;
        const ESCAPED = 1 << 1;
    }
}

impl Flags {
    fn has_only_known_bits(&self) -> bool {
        Self::from_bits(self.0).is_some()
    }
}

#[test]
fn flags_are_their_integer() {
    assert_stored_as(Flags::CHARGED | Flags::ESCAPED, 3_u8);
    assert!(unpack::<Flags>(&[4]).is_err());
}
