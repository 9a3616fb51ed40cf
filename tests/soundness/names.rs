//! The type of a field means the same wherever the derive repeats it.

use std::marker::PhantomData;
use std::ops::Range;

use layout_runtime::{Blob, BlobKind, Datatype, pack_into};

/// Has another packed size if `T` comes to mean a visitor.
struct Shifty<T>(PhantomData<T>);

impl<T> BlobKind for Shifty<T> {
    const NAME: &str = "shifty/1";
    const HOLES: &[Range<usize>] = if size_of::<T>() == 0 { &[1..2, 2..100] } else { &[] };
    type Align = u8;
}

#[test]
fn a_type_named_like_a_generated_parameter() {
    struct __V;

    #[derive(Datatype)]
    #[repr(u8)]
    enum Record {
        Only(Blob<Shifty<__V>, 100>),
    }

    let mut memory = [9; 128];
    pack_into(&[Record::Only(Blob::from_bytes([1; 100]))], &mut memory[..2]).unwrap();
    assert_eq!(memory[..3], [0, 1, 9]);
}
