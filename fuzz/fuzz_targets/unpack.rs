//! Damaged bytes as derived records, against a byte-wise oracle, on every kernel.

#![no_main]

use std::assert_matches;

use layout_fuzz::fixtures::on_every_kernel;
use layout_fuzz::oracle::Sample;
use layout_fuzz::reading::Reading;
use layout_fuzz::record_fixtures::*;
use layout_fuzz::statistics::count_input;
use layout_runtime::{self as layout, Buffer, Cause, Datatype, Error};

/// Which type, how many records, how far off alignment, and bytes to overwrite.
type Input = (u8, u16, u8, Vec<(u16, u8)>);

const TYPES: [fn(&Input); 15] = [
    check::<Hit>,
    check::<Particle>,
    check::<Packed>,
    check::<Scattered>,
    check::<Checks>,
    check::<Event>,
    check::<Small>,
    check::<Nested>,
    check::<Track>,
    check::<HandWritten>,
    check::<Option<f64>>,
    check::<Optionals>,
    check::<Deep<Deep<Event>>>,
    check::<LargeEnum>,
    check::<(Aliased, Sparse, Option<u16>)>,
];

libfuzzer_sys::fuzz_target!(|input: Input| TYPES[usize::from(input.0) % TYPES.len()](&input));

fn check<T: Datatype>(&(_, count, misalignment, ref edits): &Input) {
    let count = usize::from(count) % (2 + 5000 / size_of::<T>());
    let sample = Sample::new(T::LAYOUT, count, misalignment.into());
    let (before, start) = (sample.fill_padding(0), usize::from(misalignment % 64));
    // Each ends where its allocation does, so that the sanitizer sees a read past the end.
    let [packed, image] = [&sample.packed, &sample.fill_free_padding(0xBE)].map(|valid| {
        let mut bytes = [&vec![0; start][..], valid].concat().into_boxed_slice();
        for &(offset, byte) in edits.iter().filter(|_| count > 0) {
            bytes[start + usize::from(offset) % valid.len()] = byte;
        }
        bytes
    });
    let (packed, image) = (&packed[start..], &image[start..]);
    let unpacked = Reading::of_packed(T::LAYOUT, packed);
    let read = Reading::of_image(T::LAYOUT, image);
    count_input(unpacked.is_ok());

    on_every_kernel(|_| {
        check_allocating(layout::unpack::<T>(packed), &unpacked);
        check_allocating(layout::from_image::<T>(image), &read);
        check_overwriting::<T>(&before, |records| layout::unpack_into(packed, records), &unpacked);
        check_overwriting::<T>(&before, |records| layout::from_image_into(image, records), &read);
        check_view::<T>(image, &read);
    });
    if let [_, cut @ ..] = packed {
        let error = layout::unpack::<T>(cut).err().unwrap();
        assert_matches!(error.cause(), Cause::WrongLength { .. });
    }
}

fn check_allocating<T: Datatype>(
    result: Result<Buffer<T>, Error>,
    expected: &Result<Reading, usize>,
) {
    assert_eq!(result.as_ref().err().map(Error::record).as_ref(), expected.as_ref().err());
    if let (Ok(records), Ok(expected)) = (result, expected) {
        assert!(records.as_bytes() == expected.image, "image");
        assert!(layout::pack(&records) == expected.packed, "packed again");
    }
}

/// `view` accepts only what `from_image` does, and its values have the same data.
fn check_view<T: Datatype>(image: &[u8], expected: &Result<Reading, usize>) {
    let mut memory = vec![0; image.len() + align_of::<T>()];
    let start = memory.as_ptr().addr().wrapping_neg() % align_of::<T>();
    let aligned = &mut memory[start..][..image.len()];
    aligned.copy_from_slice(image);
    match (layout::view::<T>(aligned), expected) {
        (Ok(records), Ok(expected)) => assert!(layout::pack(records) == expected.packed, "view"),
        (Ok(_), Err(record)) => panic!("`view` accepted the invalid record {record}"),
        (Err(error), Ok(_)) => assert_matches!(error.cause(), Cause::DirtyPadding { .. }),
        (Err(error), Err(record)) => assert_eq!(error.record(), *record),
    }
}

fn check_overwriting<T: Datatype>(
    before: &[u8],
    overwrite: impl FnOnce(&mut [T]) -> Result<(), Error>,
    expected: &Result<Reading, usize>,
) {
    // Other records than those in the input, so that an unwritten byte is detected.
    let mut before = before.to_vec();
    let shift = size_of::<T>().min(before.len());
    before.rotate_left(shift);
    let mut records = layout::from_image::<T>(&before).unwrap().into_vec();
    let failed_record = overwrite(&mut records).err().map(|error| error.record());
    assert_eq!(failed_record.as_ref(), expected.as_ref().err());
    let after = expected.as_ref().map_or(&before, |reading| &reading.image);
    assert!(layout::image(&records) == *after, "overwritten records");
}
