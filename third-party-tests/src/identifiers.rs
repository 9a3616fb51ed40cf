//! The feature `uuid`.

use uuid::Uuid;

use crate::support::assert_stored_as;

#[test]
fn a_uuid_is_its_big_endian_bytes() {
    let bits = 0x0011_2233_4455_6677_8899_AABB_CCDD_EEFF_u128;
    assert_stored_as(Uuid::from_u128(bits), bits.to_be_bytes());
    assert_stored_as(Some(Uuid::max()), Some([0xFF_u8; 16]));
}
