//! Checkpoints of device buffers are the files that the host writes.

use std::fs;

use layout_gpu::{DeviceMemory, DeviceMemoryMut, Error};
use layout_runtime::Datatype;
use layout_runtime::file::{Checkpoint, Reader};

use crate::fixtures::Particle;
use crate::support::*;

/// More than two staging chunks.
const COUNT: usize = 300_000;

#[test]
fn files_equal_the_hosts_and_load_back() {
    let directory = tempfile::tempdir().unwrap();
    let [device_path, host_path] =
        ["device.npz", "host.npz"].map(|name| directory.path().join(name));
    let dirty = generate_images(Particle::LAYOUT, COUNT, 0);
    let (host, bytes) =
        (layout_runtime::from_image::<Particle>(&dirty).unwrap(), DEVICE.upload(&dirty).unwrap());
    let grid = [1.0_f64, 2.0, 3.0, 4.0, 5.0, 6.0];

    let mut checkpoint = Checkpoint::create(&device_path).unwrap();
    DEVICE.save(&mut checkpoint, "particles", &bytes.view_as::<Particle>().unwrap()).unwrap();
    DEVICE.save_shaped(&mut checkpoint, "grid", &DEVICE.upload(&grid).unwrap(), &[2, 3]).unwrap();
    DEVICE.save(&mut checkpoint, "empty", &DEVICE.upload::<u32>(&[]).unwrap()).unwrap();
    checkpoint.commit().unwrap();
    let mut checkpoint = Checkpoint::create(&host_path).unwrap();
    checkpoint.array("particles", &host[..]).unwrap();
    checkpoint.shaped("grid", &grid, &[2, 3]).unwrap();
    checkpoint.array::<u32>("empty", &[]).unwrap();
    checkpoint.commit().unwrap();
    assert_bytes_eq(&fs::read(&device_path).unwrap(), &fs::read(&host_path).unwrap(), "file");

    let reader = Reader::open(&device_path).unwrap();
    let particles = reader.array("particles").unwrap();
    let mut loaded = DEVICE.load::<Particle>(&particles).unwrap();
    assert_bytes_eq(&download_bytes(&loaded), host.as_bytes(), "load");
    let too_short = DEVICE.load_into(&particles, &mut loaded.view_mut(1..).unwrap());
    assert!(matches!(too_short, Err(Error::Length { .. })));
    let rows = DEVICE.load::<[f64; 3]>(&reader.array("grid").unwrap()).unwrap();
    assert_eq!(rows.download().unwrap().as_flattened(), grid);
    assert!(DEVICE.load::<u32>(&reader.array("empty").unwrap()).unwrap().is_empty());
}

#[test]
fn an_invalid_value_keeps_the_previous_file() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("state.npz");
    fs::write(&path, "previous").unwrap();
    let mut images = generate_images(Particle::LAYOUT, COUNT, 0);
    images[(COUNT - 1) * size_of::<Particle>()] = 2;
    let bytes = DEVICE.upload(&images).unwrap();

    let mut checkpoint = Checkpoint::create(&path).unwrap();
    let result = DEVICE.save(&mut checkpoint, "particles", &bytes.view_as::<Particle>().unwrap());
    assert!(
        matches!(&result, Err(Error::Record(error)) if error.record() == COUNT - 1),
        "{result:?}"
    );
    assert!(checkpoint.commit().is_err());
    assert_eq!(fs::read(&path).unwrap(), b"previous");
}

#[test]
fn a_damaged_file_is_an_error() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("state.npz");
    let mut checkpoint = Checkpoint::create(&path).unwrap();
    checkpoint.array("values", &vec![7_u64; 1 << 20]).unwrap();
    checkpoint.commit().unwrap();
    let mut bytes = fs::read(&path).unwrap();
    bytes[7 << 20] ^= 1;
    fs::write(&path, bytes).unwrap();

    let reader = Reader::open(&path).unwrap();
    assert!(matches!(DEVICE.load::<u64>(&reader.array("values").unwrap()), Err(Error::File(_))));
}
