//! Inputs large enough for prefetching, streaming stores and the `rayon` feature.

use layout_runtime::{self as layout, Datatype};

use crate::fixtures::{LargeFlat, Magnet};
use crate::for_each_kernel;
use crate::oracle::Sample;

fn check_against_oracle<T: Datatype>() {
    const DISTINCT_COUNT: usize = 37;
    let sample = Sample::new(T::LAYOUT, DISTINCT_COUNT, 5);
    let copy_count = (17 << 20) / sample.image.len();
    let [dirty, clean] = [0xBE, 0].map(|fill| sample.fill_padding(fill).repeat(copy_count));
    let packed = sample.packed.repeat(copy_count);
    for_each_kernel(|kernel| {
        let mut records = layout::from_image::<T>(&dirty).unwrap().into_vec();
        let mut output = vec![0xC5; packed.len() + 200];
        layout::pack_into(&records, &mut output[99..]).unwrap();
        assert!(output[99..][..packed.len()] == packed, "{kernel}");
        assert!(
            output[..99] == [0xC5; 99] && output[99 + packed.len()..] == [0xC5; 101],
            "{kernel}"
        );

        let unpacked = layout::unpack::<T>(&packed).unwrap();
        assert!(unpacked.as_bytes() == clean, "{kernel}");
        assert!(layout::bits_eq(&records, &unpacked), "{kernel}");
        let last = records.len() - 1;
        records.swap(last, last - 1);
        assert!(!layout::bits_eq(&records, &unpacked), "{kernel}");
        layout::unpack_into(&packed, &mut records).unwrap();
        assert!(layout::zero_padding(&mut records) == clean, "{kernel}");

        if let Some(fault) = sample.checked.last() {
            let mut invalid = packed.clone();
            // Each fault is earlier than those before it, and so is the one reported.
            for copy in [copy_count - 1, copy_count / 2, copy_count / 5] {
                invalid[copy * sample.packed.len() + fault.packed_offset] = fault.invalid[0];
                let record = (copy + 1) * DISTINCT_COUNT - 1;
                assert_eq!(layout::unpack::<T>(&invalid).err().map(|e| e.record()), Some(record));
                let error = layout::unpack_into(&invalid, &mut records).unwrap_err();
                assert_eq!(error.record(), record);
            }
            assert!(layout::bits_eq(&records, &unpacked), "{kernel}");
        }
    });
}

#[test]
fn magnets() {
    check_against_oracle::<Magnet>();
}

#[test]
fn checked_large_records() {
    check_against_oracle::<LargeFlat>();
}

#[test]
fn records_too_long_to_stage() {
    check_against_oracle::<[LargeFlat; 20]>();
}
