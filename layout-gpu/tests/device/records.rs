//! Record operations give the host's bytes and the host's errors.

use layout_gpu::kernel::{Operation, RecordKernel};
use layout_gpu::{DeviceMemory, DeviceMemoryMut, Error};
use layout_runtime::{Buffer, Datatype, convert, inspect};

use crate::fixtures::*;
use crate::support::*;

/// Runs every operation on `count` records, in buffers that are misaligned by `misalignment`.
pub(crate) fn check_valid_records<T: Datatype>(count: usize, misalignment: usize) {
    let context = |operation| format!("{operation} of {count} records at offset {misalignment}");
    let dirty = generate_images(T::LAYOUT, count, count as u64);
    let host: Buffer<T> = layout_runtime::from_image(&dirty).unwrap();
    let (packed, columns) = (layout_runtime::pack(&host), convert::split(&host));
    let new_output = |len| Guarded::new(&generate_bytes(len, 1), misalignment);

    let input = Guarded::new(&dirty, misalignment);
    let input_bytes = input.view();
    let records = input_bytes.view_as::<T>().unwrap();
    DEVICE.check(&records).unwrap();
    assert_bytes_eq(
        DEVICE.download(&records).unwrap().as_bytes(),
        host.as_bytes(),
        &context("download"),
    );
    let uploaded = DEVICE.upload(&host).unwrap();
    assert_bytes_eq(&download_bytes(&uploaded), host.as_bytes(), &context("upload"));
    assert!(DEVICE.bits_eq(&records, &uploaded).unwrap(), "{}", context("bits_eq"));

    let mut zeroed = Guarded::new(&dirty, misalignment);
    DEVICE.zero_padding(&mut zeroed.view_mut().view_as_mut::<T>().unwrap()).unwrap();
    zeroed.assert_holds(host.as_bytes(), &context("zero_padding"));

    let mut message = new_output(packed.len());
    assert_eq!(DEVICE.pack_into(&records, &mut message.view_mut()).unwrap(), packed.len());
    message.assert_holds(&packed, &context("pack_into"));
    assert_bytes_eq(&download_bytes(&DEVICE.pack(&records).unwrap()), &packed, &context("pack"));

    let mut output = new_output(dirty.len());
    DEVICE
        .unpack_into(&message.view(), &mut output.view_mut().view_as_mut::<T>().unwrap())
        .unwrap();
    output.assert_holds(host.as_bytes(), &context("unpack_into"));
    let unpacked = DEVICE.unpack::<T>(&message.view()).unwrap();
    assert_bytes_eq(&download_bytes(&unpacked), host.as_bytes(), &context("unpack"));

    let mut outputs: Vec<_> = columns.iter().map(|column| new_output(column.len())).collect();
    DEVICE
        .split_into(&records, &mut outputs.iter_mut().map(Guarded::view_mut).collect::<Vec<_>>())
        .unwrap();
    for (output, column) in outputs.iter().zip(&columns) {
        output.assert_holds(column, &context("split_into"));
    }
    let mut output = new_output(dirty.len());
    let inputs: Vec<_> = outputs.iter().map(Guarded::view).collect();
    DEVICE.join_into(&inputs, &mut output.view_mut().view_as_mut::<T>().unwrap()).unwrap();
    output.assert_holds(host.as_bytes(), &context("join_into"));
    let joined = DEVICE.join::<T>(&DEVICE.split(&records).unwrap()).unwrap();
    assert_bytes_eq(&download_bytes(&joined), host.as_bytes(), &context("join"));
    input.assert_holds(&dirty, &context("reading"));
}

/// Overwrites two random bytes. Most trials leave the records valid, and some make two invalid.
fn corrupt(bytes: &mut [u8], seed: u64) {
    for random in generate_bytes(16, seed).as_chunks::<8>().0 {
        let random = u64::from_le_bytes(*random);
        bytes[(random >> 8) as usize % bytes.len()] = random as u8;
    }
}

fn get_record_error<R>(result: Result<R, Error>) -> Option<layout_runtime::Error> {
    result.err().map(|error| match error {
        Error::Record(error) => error,
        other => panic!("unexpected error: {other}"),
    })
}

/// Corrupts each form of `count` records, and returns how many of those the host rejected.
pub(crate) fn check_corrupted_records<T: Datatype>(count: usize, seed: u64) -> usize {
    let host = generate_records::<T>(count, seed);
    let mut output = DEVICE.upload(&host).unwrap();
    let assert_output = |output: &_, expected: &Result<Buffer<T>, _>| {
        assert_bytes_eq(
            &download_bytes(output),
            expected.as_ref().unwrap_or(&host).as_bytes(),
            "output",
        );
    };

    let mut images = host.as_bytes().to_vec();
    corrupt(&mut images, seed);
    let bytes = DEVICE.upload(&images).unwrap();
    let records = bytes.view_as::<T>().unwrap();
    let image_error = layout_runtime::check_image::<T>(&images).err();
    assert_eq!(get_record_error(DEVICE.check(&records)), image_error, "seed {seed}");
    assert_eq!(get_record_error(DEVICE.download(&records)), image_error, "seed {seed}");
    let difference = inspect::differences(T::LAYOUT, host.as_bytes(), &images).unwrap().next();
    assert_eq!(DEVICE.diff(&output, &records).unwrap(), difference, "seed {seed}");

    let mut packed = layout_runtime::pack(&host);
    corrupt(&mut packed, seed);
    let (message, unpacked) =
        (DEVICE.upload(&packed).unwrap(), layout_runtime::unpack::<T>(&packed));
    let expected = unpacked.as_ref().err().cloned();
    assert_eq!(get_record_error(DEVICE.unpack::<T>(&message)), expected, "seed {seed}");
    assert_eq!(
        get_record_error(DEVICE.unpack_into(&message, &mut output)),
        expected,
        "seed {seed}"
    );
    assert_output(&output, &unpacked);

    DEVICE.upload_into(&host, &mut output).unwrap();
    let mut columns: Vec<_> = convert::split(&host).into_iter().map(Buffer::into_vec).collect();
    let index = seed as usize % columns.len();
    if !columns[index].is_empty() {
        corrupt(&mut columns[index], seed);
    }
    let joined = convert::join::<T>(&columns);
    let inputs: Vec<_> = columns.iter().map(|column| DEVICE.upload(column).unwrap()).collect();
    let expected = joined.as_ref().err().cloned();
    assert_eq!(get_record_error(DEVICE.join::<T>(&inputs)), expected, "seed {seed}");
    assert_eq!(get_record_error(DEVICE.join_into(&inputs, &mut output)), expected, "seed {seed}");
    assert_output(&output, &joined);

    [image_error.is_some(), unpacked.is_err(), joined.is_err()].into_iter().map(usize::from).sum()
}

macro_rules! test_records {
    ($($name:ident: $record:ty,)*) => {$(
        mod $name {
            use super::*;

            /// More than two tiles, and not a whole number of them.
            const COUNT: usize = 40_000 / size_of::<$record>() + 3;

            #[test]
            fn valid_records_match_the_host() {
                for (count, misalignment) in [(0, 0), (1, 0), (COUNT, 0), (COUNT, 1), (33, 4)] {
                    check_valid_records::<$record>(count, misalignment);
                }
            }

            #[test]
            fn corrupted_records_match_the_host() {
                let error_count: usize =
                    (0..40).map(|seed| check_corrupted_records::<$record>(COUNT, seed)).sum();
                assert_eq!(error_count > 0, <$record>::LAYOUT.has_invalid_patterns());
            }
        }
    )*};
}

test_records! {
    hit: Hit,
    particle: Particle,
    shape: Shape,
    odd: Odd,
    mixed: Mixed,
    large: Large,
    many_columns: ManyColumns,
}

#[test]
fn every_boundary_of_a_check_matches_the_host() {
    for code in [0, 0xD7FF, 0xD800, 0xDFFF, 0xE000, 0x10_FFFF, 0x11_0000, u32::MAX] {
        let codes = DEVICE.upload(&[code]).unwrap();
        let result = DEVICE.check(&codes.view_as::<char>().unwrap());
        assert_eq!(result.is_ok(), char::from_u32(code).is_some(), "{code:#x}");
    }
    for value in [0, 1, 1 << 64, u128::MAX] {
        let values = DEVICE.upload(&[value]).unwrap();
        let result = DEVICE.check(&values.view_as::<std::num::NonZero<u128>>().unwrap());
        assert_eq!(result.is_ok(), value != 0, "{value:#x}");
    }
}

#[test]
fn an_invalid_tag_exposes_no_stale_bytes_and_loses_no_payload() {
    fn check<T: Datatype>() {
        let invalid = vec![0xEE; size_of::<T>()];
        let mut bytes = DEVICE.upload(&invalid).unwrap();
        DEVICE.zero_padding(&mut bytes.view_as_mut::<T>().unwrap()).unwrap();
        assert_eq!(download_bytes(&bytes), invalid);
        let mut output = DEVICE.upload(&vec![0x55_u8; T::PACKED_SIZE]).unwrap();
        DEVICE.pack_into(&bytes.view_as::<T>().unwrap(), &mut output).unwrap();
        assert!(download_bytes(&output).iter().all(|byte| [0, 0xEE].contains(byte)));
        assert!(matches!(DEVICE.unpack::<T>(&output), Err(Error::Record(_))));
    }
    check::<Shape>();
    check::<[Shape; 50]>();
}

#[test]
fn validators_run_when_values_reach_the_host() {
    let packed = DEVICE.upload(&layout_runtime::pack(&[1_u32, 2, 9, 3])).unwrap();
    let intervals = DEVICE.unpack::<Interval>(&packed).unwrap();
    let error = get_record_error(intervals.download()).unwrap();
    assert_eq!(Err(error), layout_runtime::unpack::<Interval>(&download_bytes(&packed)).map(drop));

    let mut output = [Interval { start: 7, end: 7 }; 2];
    assert!(DEVICE.download_into(&intervals, &mut output).is_err());
    assert_eq!(output[0].start, 7);
}

#[test]
fn transfers_span_several_staging_chunks() {
    let host = generate_records::<Hit>(1_100_000, 0);
    let records = DEVICE.upload(&host).unwrap();
    assert_bytes_eq(records.download().unwrap().as_bytes(), host.as_bytes(), "download");
    let mut output = vec![host[0]; host.len()];
    DEVICE.download_into(&records, &mut output).unwrap();
    assert!(layout_runtime::bits_eq(&output, &host));

    let mut flags = vec![1_u8; 9 << 20];
    flags[8 << 20] = 2;
    let flags = DEVICE.upload(&flags).unwrap();
    let error = get_record_error(DEVICE.download(&flags.view_as::<bool>().unwrap()));
    assert_eq!(error.unwrap().record(), 8 << 20);
}

#[test]
fn records_of_size_zero_keep_their_count() {
    let mut records = DEVICE.upload(&[[0_u32; 0]; 5]).unwrap();
    let packed = DEVICE.pack(&records).unwrap();
    assert!(packed.is_empty());
    DEVICE.unpack_into(&packed, &mut records).unwrap();
    assert_eq!(records.download().unwrap().len(), 5);
}

#[test]
fn a_difference_in_length_matches_the_host() {
    let host = generate_records::<Hit>(5, 0);
    let records = DEVICE.upload(&host).unwrap();
    let shorter = records.view(..3).unwrap();
    assert_eq!(DEVICE.diff(&records, &shorter).unwrap(), layout_runtime::diff(&host, &host[..3]));
    assert!(!DEVICE.bits_eq(&records, &shorter).unwrap());
}

#[test]
fn threads_share_a_device() {
    std::thread::scope(|scope| {
        for seed in 0..4 {
            scope.spawn(move || check_corrupted_records::<Particle>(500, seed));
        }
    });
}

#[test]
fn names_never_reach_kernel_source() {
    for operation in
        [Operation::Pack, Operation::CheckAndUnpack, Operation::Split, Operation::CheckAndJoin]
    {
        let [kernel] = &RecordKernel::generate::<Hostile>(operation).unwrap()[..] else { panic!() };
        assert!(!kernel.source().contains("injected") && !kernel.source().contains("Hostile"));
    }
}
