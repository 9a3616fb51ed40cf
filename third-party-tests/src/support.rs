use std::fmt::Debug;

use layout_runtime::{Datatype, from_image_strict, image, pack, unpack};

/// Asserts that `value` has the schema and the packed bytes of `expected`, and survives both forms.
#[track_caller]
pub fn assert_stored_as<T, Plain>(value: T, expected: Plain)
where
    T: Datatype + Copy + PartialEq + Debug,
    Plain: Datatype + Copy,
{
    assert_eq!(T::LAYOUT.schema_fingerprint(), Plain::LAYOUT.schema_fingerprint());
    // Enough records to reach the vector kernels.
    let values = [value; 67];
    assert_eq!(pack(&values), pack(&[expected; 67]));
    assert_eq!(*unpack::<T>(&pack(&values)).unwrap(), values);
    assert_eq!(*from_image_strict::<T>(&image(&values)).unwrap(), values);
}
