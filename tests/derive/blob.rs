//! Access to a blob's bytes.

use std::hash::{BuildHasher, RandomState};

use layout_runtime::{Align64, Blob, BlobKind, Datatype};

use crate::types::Lcg;

struct Line;

impl BlobKind for Line {
    const NAME: &str = "line/1";
    type Align = Align64<()>;
}

#[test]
fn a_blob_starts_zeroed_and_aligned() {
    let blob = Blob::<Line, 128>::default();
    assert_eq!(blob.as_bytes(), &[0; 128]);
    assert_eq!(blob.as_ptr().addr() % 64, 0);
    assert_eq!(Blob::<Line, 128>::LAYOUT.align(), 64);
}

#[test]
fn padding_that_c_copies_in_is_never_seen() {
    #[repr(C)]
    struct State(u16, u32, u32, std::mem::MaybeUninit<u32>);

    let mut blob = Blob::<Lcg, 16>::from_bytes([0xBE; 16]);
    let state = State(0x0101, 0x0202_0202, 0x0303_0303, std::mem::MaybeUninit::uninit());
    // SAFETY: the blob has the size and alignment of `State`, whose gaps are its holes.
    unsafe { blob.as_mut_ptr().cast::<State>().write(state) };
    let expected = [1, 1, 0, 0, 2, 2, 2, 2, 3, 3, 3, 3, 0, 0, 0, 0];
    assert_eq!(blob.to_bytes(), expected);
    assert_eq!(blob.bytes_mut(), &expected);
}

#[test]
fn holes_do_not_count_in_equality_or_hashing() {
    let clean = Blob::<Lcg, 16>::zeroed();
    let mut other = clean;
    other.bytes_mut()[2] = 9;
    let hasher = RandomState::new();
    assert_eq!((clean, hasher.hash_one(clean)), (other, hasher.hash_one(other)));
    other.bytes_mut()[4] = 9;
    assert_ne!(clean, other);
}
