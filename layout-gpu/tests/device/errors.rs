//! Bad input gets an error that names the cause, and changes nothing.

use layout_gpu::{Device, DeviceMemory, Error};
use layout_runtime::{PlanError, Type};

use crate::fixtures::{Hit, Particle};
use crate::support::*;

#[track_caller]
fn assert_message<R: std::fmt::Debug>(result: Result<R, Error>, expected: &str) {
    assert_eq!(result.unwrap_err().to_string(), expected);
}

#[test]
fn wrong_lengths_are_errors() {
    let host = generate_records::<Hit>(3, 0);
    let mut records = DEVICE.upload(&host).unwrap();
    let mut short = DEVICE.upload(&[9_u8; 20]).unwrap();
    assert_message(DEVICE.pack_into(&records, &mut short), "`output` has 20 bytes; expected 21");
    assert_message(DEVICE.unpack::<Hit>(&short), "`packed` has 20 bytes; expected 21");
    assert_message(DEVICE.unpack_into(&short, &mut records), "`packed` has 20 bytes; expected 21");
    assert_message(
        DEVICE.upload_into(&host[..2], &mut records),
        "`output` has 36 bytes; expected 24",
    );
    assert_message(short.view_as::<Hit>(), "`buffer` has 20 bytes; expected 24");
    assert_message(short.view(5..21), "range 5..21 is out of bounds for a buffer of 20 records");

    let mut columns = DEVICE.split(&records).unwrap();
    assert_message(DEVICE.join::<Hit>(&columns[..2]), "2 column buffers were given; expected 3");
    columns.swap(1, 2);
    assert_message(DEVICE.join_into(&columns, &mut records), "column 1 has 6 bytes; expected 12");
    assert_message(DEVICE.split_into(&records, &mut columns), "column 1 has 6 bytes; expected 12");
    assert_eq!(download_bytes(&short), [9; 20]);
    assert_eq!(download_bytes(&records), host.as_bytes());
}

#[test]
fn bad_items_are_errors() {
    let mut memory = DEVICE.upload(&[1.0_f64; 8]).unwrap();
    let mut packed = DEVICE.upload(&[0_u8; 24]).unwrap();
    let commit =
        |stride| DEVICE.commit(&Type::vector(3, 1, stride, &Type::of::<f64>()).unwrap()).unwrap();
    assert!(matches!(
        commit(3).pack(&memory, 2, 1),
        Err(Error::Plan(PlanError::OutOfBounds { .. }))
    ));
    assert!(matches!(
        commit(3).pack(&memory, 0, usize::MAX),
        Err(Error::Plan(PlanError::Overflow { .. }))
    ));
    let overlapping = commit(0).unpack_into(&packed, &mut memory, 0, 1);
    assert!(matches!(overlapping, Err(Error::Plan(PlanError::Overlap { .. }))));
    assert_message(
        commit(1).pack_into(&memory, 0, 2, &mut packed),
        "`output` has 24 bytes; expected 48",
    );
    assert_message(
        commit(1).unpack_into(&packed, &mut memory, 0, 2),
        "`packed` has 24 bytes; expected 48",
    );
    assert_eq!(*memory.download().unwrap(), [1.0; 8]);

    let particles = DEVICE.allocate_zeroed::<Particle>(2).unwrap();
    assert!(matches!(
        commit(1).pack(&particles, 0, 1),
        Err(Error::Plan(PlanError::NotData { .. }))
    ));
}

#[test]
fn exhausted_device_memory_is_an_error() {
    assert_message(
        DEVICE.allocate_zeroed::<u8>(1 << 50),
        "cannot allocate 1125899906842624 bytes of device memory",
    );
    assert!(matches!(DEVICE.allocate_zeroed::<u64>(usize::MAX), Err(Error::OutOfMemory { .. })));
    assert_eq!(*DEVICE.allocate_zeroed::<u64>(2).unwrap().download().unwrap(), [0, 0]);
}

#[test]
fn a_missing_device_is_an_error() {
    #[cfg(feature = "cuda")]
    assert!(matches!(Device::open_cuda(1 << 32), Err(Error::NoDevice { .. })));
    #[cfg(feature = "opencl")]
    assert!(matches!(Device::open_opencl(1 << 32), Err(Error::NoDevice { .. })));
}
