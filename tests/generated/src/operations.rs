//! Runs every typed operation on every kernel, and compares the results with the oracle's.

use std::hash::Hasher;

use layout_runtime::layout::ByteOrder;
use layout_runtime::{self as layout, Buffer, Kernel};

use crate::oracle::{Expected, Oracle};
use crate::rng::Rng;

const SWAPPED: ByteOrder =
    if cfg!(target_endian = "little") { ByteOrder::Big } else { ByteOrder::Little };

/// Checks one record, a few that are moved inline, and enough for several groups of vectors.
pub fn check_type<T: Oracle>() {
    assert_eq!(T::PACKED_SIZE, T::PACKED_LEN, "{}", std::any::type_name::<T>());
    for_each_case(std::any::type_name::<T>(), size_of::<T>(), check_records::<T>);
}

fn for_each_case(type_name: &str, size: usize, check: fn(&Case, &mut Rng)) {
    let mut rng = Rng::new(size as u64);
    for kernel in Kernel::supported() {
        kernel.activate();
        for count in [1, 3, 2 + 300 / size, 5 + 5000 / size] {
            check(&Case { name: format!("{count} of {type_name} on {kernel}"), count }, &mut rng);
        }
    }
}

struct Case {
    name: String,
    count: usize,
}

/// These are not generic, which keeps the harness's share of the build time small.
impl Case {
    #[inline(never)]
    fn require(&self, operation: &str, is_correct: bool) {
        assert!(is_correct, "`{operation}` is wrong for {}", self.name);
    }

    #[inline(never)]
    fn compare(&self, operation: &str, actual: &[u8], expected: &[u8]) {
        self.require(operation, actual == expected);
    }
}

/// Records the bytes that it is given.
struct RecordingHasher(Vec<u8>);

impl Hasher for RecordingHasher {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend(bytes);
    }

    fn finish(&self) -> u64 {
        self.0.len() as u64
    }
}

/// Overwrites `records` with `image`.
///
/// # Safety
///
/// `image` holds valid values.
unsafe fn overwrite<T>(records: &mut [T], image: &[u8]) {
    assert_eq!(size_of_val(records), image.len());
    // SAFETY: both slices have `image.len()` bytes, and the caller guarantees the values.
    unsafe { records.as_mut_ptr().cast::<u8>().copy_from(image.as_ptr(), image.len()) };
}

/// Random records with `0xBE` in their padding, and their expected bytes.
#[inline(never)]
fn generate_records<T: Oracle>(count: usize, rng: &mut Rng) -> (Vec<T>, Expected) {
    let (mut records, mut expected) = (Vec::new(), Expected::new(count * size_of::<T>()));
    for index in 0..count {
        records.push_mut(T::generate(rng)).describe(index * size_of::<T>(), &mut expected);
    }
    // SAFETY: the image is that of `records`, but for bytes that may hold anything.
    unsafe { overwrite(&mut records, &expected.fill_padding(0xBE)) };
    (records, expected)
}

fn check_records<T: Oracle>(case: &Case, rng: &mut Rng) {
    let (mut records, expected) = generate_records::<T>(case.count, rng);
    let (mut others, others_expected) = generate_records::<T>(case.count, rng);
    let Expected { image, packed, leaves, .. } = &expected;

    case.compare("pack", &layout::pack(&records), packed);
    case.compare("image", &layout::image(&records), image);
    let mut output = Vec::new();
    case.require("write_packed", layout::write_packed(&records, &mut output).is_ok());
    case.compare("write_packed", &output, packed);
    let mut hasher = RecordingHasher(Vec::new());
    layout::hash_bits(&records, &mut hasher);
    case.compare("hash_bits", &hasher.0[size_of::<usize>()..], packed);
    let swapped = expected.swap_packed();
    case.compare("ByteOrder::pack", &SWAPPED.pack(&records), &swapped);

    let decode = |operation, result: Option<Buffer<T>>| {
        case.compare(operation, result.unwrap_or_default().as_bytes(), image);
    };
    decode("unpack", layout::unpack(packed).ok());
    decode("from_image", layout::from_image(&expected.fill_padding(0x11)).ok());
    decode("read_packed", layout::read_packed(packed.as_slice()).ok());
    decode("ByteOrder::unpack", SWAPPED.unpack(&swapped).ok());
    let pushed: Buffer<T> = records.iter().copied().collect();
    case.compare("push", pushed.as_bytes(), image);
    let viewed = layout::view::<T>(pushed.as_bytes());
    case.require("view", viewed.is_ok_and(|viewed| viewed.len() == case.count));

    // `others` first equals `records` but for its padding, and then differs in its last record.
    let (mut others_image, last) = (expected.fill_padding(0x11), image.len() - size_of::<T>());
    for last_record in [&image[last..], &others_expected.image[last..]] {
        others_image[last..].copy_from_slice(last_record);
        // SAFETY: each record of the image is one of `records` or of the original `others`.
        unsafe { overwrite(&mut others, &others_image) };
        let is_equal = layout::bits_eq(&records, &others);
        case.require("bits_eq", is_equal == (*last_record == image[last..]));
    }
    // SAFETY: the image is that of the original `others`.
    unsafe { overwrite(&mut others, &others_expected.fill_padding(0x11)) };

    // The valid message comes last, and each other one has one invalid scalar.
    let checked: Vec<_> = leaves.iter().filter(|leaf| leaf.invalid_fill.is_some()).collect();
    let faults = (0..8.min(checked.len())).map(|_| Some(rng.choose(&checked)));
    for fault in faults.chain([None]) {
        let mut message = packed.clone();
        fault.inspect(|leaf| message[leaf.packed.clone()].fill(leaf.invalid_fill.unwrap()));
        let failed_record = layout::unpack_into(&message, &mut others).err().map(|e| e.record());
        let expected_record = fault.map(|leaf| leaf.image.start / size_of::<T>());
        case.require("unpack_into", failed_record == expected_record);
    }
    case.compare("unpack_into", layout::zero_padding(&mut others), image);
    case.compare("zero_padding", layout::zero_padding(&mut records), image);
}
