//! Borrowing bytes as records.

use layout_runtime::{self as layout, Align64, Cause, Datatype, view};

use crate::fixtures::{Deep, Event, Hit, Optionals, Particle};
use crate::for_each_kernel;
use crate::oracle::Sample;

/// Copies `bytes` to an address that is aligned for any fixture, and passes the copy to `test`.
fn with_aligned_copy(bytes: &[u8], test: impl FnOnce(&mut [u8])) {
    let mut memory = vec![0; bytes.len() + 64];
    let start = memory.as_ptr().addr().wrapping_neg() % 64;
    let copy = &mut memory[start..][..bytes.len()];
    copy.copy_from_slice(bytes);
    test(copy);
}

fn check_against_oracle<T: Datatype>() {
    for count in [1, if cfg!(miri) { 4 } else { 50 }] {
        let sample = Sample::new(T::LAYOUT, count, 7);
        for_each_kernel(|kernel| {
            with_aligned_copy(&sample.fill_free_padding(0xBE), |bytes| {
                let records = view::<T>(bytes).unwrap();
                assert_eq!((records.as_ptr().cast(), records.len()), (bytes.as_ptr(), count));
                assert!(layout::pack(records) == sample.packed, "{kernel}");

                let stride = if cfg!(miri) { 13 } else { 1 };
                for &position in sample.required_zeros.iter().step_by(stride) {
                    bytes[position] = 1;
                    let error = view::<T>(bytes).err().expect("a required zero is missing");
                    let (record, offset) = (position / size_of::<T>(), position % size_of::<T>());
                    assert_eq!(error.record(), record, "{kernel}");
                    assert_eq!(*error.cause(), Cause::DirtyPadding { offset, byte: 1 });
                    bytes[position] = 0;
                }

                let value = sample.checked.last().expect("a type with invalid bit patterns");
                bytes[value.image_offset..][..value.invalid.len()].copy_from_slice(&value.invalid);
                let error = view::<T>(bytes).err().expect("an invalid value");
                assert_eq!((error.record(), error.field()), (value.record, &*value.path));
            });
        });
    }
}

#[test]
fn values_and_required_zeros_are_checked() {
    check_against_oracle::<Particle>();
    check_against_oracle::<Event>();
    check_against_oracle::<Optionals>();
    // The first has no check per byte, and the second is not flat.
    check_against_oracle::<(Option<u128>, char)>();
    check_against_oracle::<Deep<Deep<Option<u32>>>>();
}

#[test]
fn misaligned_bytes_are_an_error() {
    with_aligned_copy(&[0; 128], |bytes| {
        let error = view::<Hit>(&bytes[2..14]).unwrap_err();
        assert_eq!(*error.cause(), Cause::Misaligned { align: 4, offset: 2 });
        assert!(view::<Align64<u8>>(&bytes[32..96]).is_err());
        assert_eq!(view::<Hit>(&bytes[2..2]).unwrap(), []);
        assert_eq!(view::<Hit>(&bytes[4..16]).unwrap(), [Hit::default()]);
        assert_eq!(view::<Hit>(&bytes[..13]).unwrap_err().record(), 1);
    });
}

#[test]
fn validators_run() {
    use layout::FixedString;

    assert_eq!(view::<FixedString<2>>(b"abc\0").unwrap(), ["ab", "c"]);
    assert_eq!(view::<FixedString<2>>(b"ab\xFF\0").unwrap_err().record(), 1);
}
