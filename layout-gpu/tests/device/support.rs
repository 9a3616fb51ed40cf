//! The shared device, and seeded random data.

use std::sync::LazyLock;

use layout_gpu::{Device, DeviceBuffer, DeviceMemory};
use layout_runtime::layout::{Fields, Kind, Layout, Primitive};
use layout_runtime::{Buffer, Datatype};
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

pub(crate) static DEVICE: LazyLock<Device> = LazyLock::new(|| Device::open_default().unwrap());

pub(crate) fn generate_bytes(len: usize, seed: u64) -> Vec<u8> {
    let mut bytes = vec![0; len];
    Xoshiro256PlusPlus::seed_from_u64(seed).fill_bytes(&mut bytes);
    bytes
}

/// Returns the images of `count` valid records, with random bytes in their padding.
pub(crate) fn generate_images(layout: &Layout, count: usize, seed: u64) -> Vec<u8> {
    let mut images = generate_bytes(count * layout.size(), seed);
    images.chunks_mut(layout.size().max(1)).for_each(|image| make_valid(layout, image));
    images
}

pub(crate) fn generate_records<T: Datatype>(count: usize, seed: u64) -> Buffer<T> {
    layout_runtime::from_image(&generate_images(T::LAYOUT, count, seed)).unwrap()
}

fn make_valid(layout: &Layout, bytes: &mut [u8]) {
    match layout.kind() {
        Kind::Scalar(scalar) => match scalar.primitive {
            Primitive::Bool => bytes[0] &= 1,
            Primitive::Char => {
                let code = u32::from_ne_bytes(*bytes.first_chunk().unwrap()) % 0x11_0000;
                bytes[..4]
                    .copy_from_slice(&char::from_u32(code).map_or(0, u32::from).to_ne_bytes());
            }
            _ => bytes[0] |= u8::from(scalar.non_zero),
        },
        Kind::Array(array) => {
            let stride = array.element().size();
            (0..array.count()).for_each(|i| make_valid(array.element(), &mut bytes[i * stride..]));
        }
        Kind::Struct(fields) => make_fields_valid(fields, bytes),
        Kind::Wrapper(wrapper) => make_fields_valid(wrapper.fields(), bytes),
        Kind::Enum(description) => {
            let (variants, tag_size) = (description.variants(), description.tag().size());
            let variant = &variants[usize::from(bytes[0]) % variants.len()];
            bytes[..tag_size].copy_from_slice(&variant.discriminant().to_le_bytes()[..tag_size]);
            make_fields_valid(variant.fields(), bytes);
        }
        Kind::Opaque(_) => {}
    }
}

fn make_fields_valid(fields: &Fields, bytes: &mut [u8]) {
    fields.iter().for_each(|field| make_valid(field.layout(), &mut bytes[field.offset()..]));
}

/// Returns the bytes of `memory` as they are, padding included.
pub(crate) fn download_bytes(memory: &impl DeviceMemory) -> Vec<u8> {
    DEVICE.download(&memory.view_as::<u8>().unwrap()).unwrap().into_vec()
}

/// Device bytes at a chosen misalignment, between canaries that are checked on every read.
pub(crate) struct Guarded {
    buffer: DeviceBuffer<u8>,
    range: std::ops::Range<usize>,
}

impl Guarded {
    const CANARY: u8 = 0xCA;
    const MARGIN: usize = 32;

    pub(crate) fn new(bytes: &[u8], misalignment: usize) -> Self {
        let before = vec![Self::CANARY; Self::MARGIN + misalignment];
        let buffer = DEVICE.upload(&[&before, bytes, &[Self::CANARY; Self::MARGIN]].concat());
        Self { buffer: buffer.unwrap(), range: before.len()..before.len() + bytes.len() }
    }

    pub(crate) fn view(&self) -> layout_gpu::DeviceSlice<'_, u8> {
        self.buffer.view(self.range.clone()).unwrap()
    }

    pub(crate) fn view_mut(&mut self) -> layout_gpu::DeviceSliceMut<'_, u8> {
        layout_gpu::DeviceMemoryMut::view_mut(&mut self.buffer, self.range.clone()).unwrap()
    }

    #[track_caller]
    pub(crate) fn assert_holds(&self, expected: &[u8], context: &str) {
        let bytes = download_bytes(&self.buffer);
        let mut margins = bytes[..self.range.start].iter().chain(&bytes[self.range.end..]);
        assert!(margins.all(|&byte| byte == Self::CANARY), "{context}: a canary was overwritten");
        assert_bytes_eq(&bytes[self.range.clone()], expected, context);
    }
}

#[track_caller]
pub(crate) fn assert_bytes_eq(found: &[u8], expected: &[u8], context: &str) {
    assert_eq!(found.len(), expected.len(), "{context}: the lengths differ");
    if found != expected {
        let index = found.iter().zip(expected).position(|(left, right)| left != right);
        panic!("{context}: byte {index:?} differs");
    }
}
