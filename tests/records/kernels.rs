//! Tests every operation against the oracle, at every length around a vector and every
//! misalignment.

use std::mem::MaybeUninit;

use layout_runtime::{self as layout, Buffer, Datatype, inspect};

use crate::fixtures::*;
use crate::for_each_kernel;
use crate::oracle::Sample;

const CANARY: u8 = 0xC5;
const MARGIN: usize = 128;

/// Bytes at a chosen distance from a cache line, between canaries.
struct GuardedBytes {
    memory: Vec<u8>,
    start: usize,
    len: usize,
}

impl GuardedBytes {
    fn new(bytes: &[u8], misalignment: usize) -> Self {
        let mut memory = vec![CANARY; bytes.len() + 3 * MARGIN];
        let start = MARGIN + memory.as_ptr().align_offset(64) + misalignment;
        memory[start..][..bytes.len()].copy_from_slice(bytes);
        Self { memory, start, len: bytes.len() }
    }

    fn as_bytes(&mut self) -> &mut [u8] {
        &mut self.memory[self.start..][..self.len]
    }

    /// The bytes must be an aligned image of valid records.
    fn as_records<T: Datatype>(&mut self) -> &mut [T] {
        let (start, len) = (self.as_bytes().as_mut_ptr().cast::<T>(), self.len / size_of::<T>());
        assert!(start.is_aligned());
        // SAFETY: `start` is aligned and holds `len` valid records from the oracle. The library writes
        // only initialised bytes to them.
        unsafe { std::slice::from_raw_parts_mut(start, len) }
    }

    #[track_caller]
    fn assert_contents(&mut self, expected: &[u8], case: &str) {
        assert!(self.as_bytes() == expected, "{case}: wrong bytes");
        assert!(
            self.memory[self.start - MARGIN..self.start] == [CANARY; MARGIN],
            "{case}: underrun"
        );
        assert!(
            self.memory[self.start + self.len..][..MARGIN] == [CANARY; MARGIN],
            "{case}: overrun"
        );
    }
}

/// The records in an allocation of their exact size, with padding that was never written: what
/// Miri and valgrind need to detect an out-of-bounds access or a leaked byte.
pub fn create_with_uninit_padding<T: Datatype>(sample: &Sample) -> Box<[T]> {
    let mut records = Box::<[T]>::new_uninit_slice(sample.image.len() / size_of::<T>());
    let bytes = records.as_mut_ptr().cast::<MaybeUninit<u8>>();
    let mut image = sample.image.clone();
    sample.required_zeros.iter().for_each(|&offset| image[offset] = Some(0));
    for (offset, byte) in image.into_iter().enumerate() {
        if let Some(byte) = byte {
            // SAFETY: `bytes` is writable for the length of the image, and `offset` is less.
            unsafe { bytes.add(offset).write(MaybeUninit::new(byte)) };
        }
    }
    // SAFETY: every data byte and required zero of the records has been written. Fields marked as
    // padding are `MaybeUninit`.
    unsafe { records.assume_init() }
}

fn check_into_operations<T: Datatype>(sample: &Sample, misalignment: usize, case: &str) {
    let (packed, clean) = (&sample.packed, &sample.fill_padding(0));
    let aligned = misalignment * align_of::<T>() % 64;
    let [mut first, mut second] = [0xBE, 0x11].map(|fill| sample.fill_free_padding(fill));
    for dirty in [&first, &second] {
        let mut records = GuardedBytes::new(dirty, aligned);
        let mut out = GuardedBytes::new(&vec![0x0A; packed.len()], misalignment);
        assert_eq!(layout::pack_into(records.as_records::<T>(), out.as_bytes()), Ok(packed.len()));
        out.assert_contents(packed, case);

        let mut image = GuardedBytes::new(&vec![0x0A; clean.len()], misalignment);
        assert_eq!(
            layout::image_into(records.as_records::<T>(), image.as_bytes()),
            Ok(clean.len())
        );
        image.assert_contents(clean, case);

        assert!(layout::zero_padding(records.as_records::<T>()) == clean, "{case}");
        records.assert_contents(clean, case);
    }

    // The destination holds other records, so that an unwritten byte is detected.
    first.rotate_left(size_of::<T>().min(clean.len()));
    let mut records = GuardedBytes::new(&first, aligned);
    layout::unpack_into(
        GuardedBytes::new(packed, misalignment).as_bytes(),
        records.as_records::<T>(),
    )
    .unwrap();
    records.assert_contents(clean, case);

    let mut records = GuardedBytes::new(&first, aligned);
    let mut image = GuardedBytes::new(&second, misalignment);
    layout::from_image_into(image.as_bytes(), records.as_records::<T>()).unwrap();
    records.assert_contents(clean, case);
    assert!(
        layout::bits_eq(records.as_records::<T>(), GuardedBytes::new(&second, 0).as_records()),
        "{case}"
    );

    inspect::scrub(T::LAYOUT, &mut second).unwrap();
    assert!(second == *clean, "{case}");
}

fn check_allocating_operations<T: Datatype>(sample: &Sample, case: &str) {
    let (clean, mut records) = (sample.fill_padding(0), create_with_uninit_padding::<T>(sample));
    assert!(layout::pack(&records) == sample.packed, "{case}");
    assert!(layout::image(&records) == clean, "{case}");
    let unpacked = layout::unpack::<T>(&sample.packed.clone()).unwrap();
    assert!(unpacked.as_bytes() == clean, "{case}");
    assert!(
        layout::from_image::<T>(&sample.fill_padding(7)).unwrap().as_bytes() == clean,
        "{case}"
    );
    assert!(layout::bits_eq(&records, &unpacked), "{case}");
    assert!(layout::zero_padding(&mut records) == clean, "{case}");

    let values = create_with_uninit_padding::<T>(sample);
    assert!(values.into_iter().collect::<Buffer<T>>().as_bytes() == clean, "{case}");
}

fn check_flipped_bit<T: Datatype>(sample: &mut Sample, case: &str) {
    let mut image = sample.fill_free_padding(0xBE);
    let records = layout::from_image::<T>(&image).unwrap();
    let offset = sample.choose_below(image.len());
    image[offset] ^= 1;
    if !sample.required_zeros.contains(&offset) && layout::check_image::<T>(&image).is_ok() {
        let (mut changed, is_data) = (GuardedBytes::new(&image, 0), sample.image[offset].is_some());
        assert_eq!(
            layout::bits_eq(&records, changed.as_records()),
            !is_data,
            "{case}, byte {offset}"
        );
        let found =
            layout::diff(&records, changed.as_records()).map(|difference| difference.record);
        assert_eq!(found, is_data.then_some(offset / size_of::<T>()), "{case}, byte {offset}");
    }
}

fn check_invalid_value<T: Datatype>(sample: &mut Sample, case: &str) {
    let chosen = sample.choose_below(sample.checked.len());
    let (invalid_value, before) = (&sample.checked[chosen], sample.fill_free_padding(0xBE));
    let (mut packed, mut image) = (sample.packed.clone(), before.clone());
    packed[invalid_value.packed_offset..][..invalid_value.invalid.len()]
        .copy_from_slice(&invalid_value.invalid);
    image[invalid_value.image_offset..][..invalid_value.invalid.len()]
        .copy_from_slice(&invalid_value.invalid);
    let mut records = GuardedBytes::new(&before, 0);
    let errors = [
        layout::unpack::<T>(&packed).err(),
        layout::unpack_into(&packed, records.as_records::<T>()).err(),
        layout::from_image::<T>(&image).err(),
        layout::from_image_into(&image, records.as_records::<T>()).err(),
        inspect::check(T::LAYOUT, &image).err(),
    ];
    for error in errors {
        let error =
            error.unwrap_or_else(|| panic!("{case}: `{}` was accepted", invalid_value.path));
        assert_eq!(
            (error.record(), error.field()),
            (invalid_value.record, &*invalid_value.path),
            "{case}"
        );
    }
    records.assert_contents(&before, case);
}

/// The record counts and misalignments to test for records of `size` bytes.
fn list_cases(size: usize) -> Vec<(usize, usize)> {
    if cfg!(miri) {
        // One record, and enough for a vector kernel and its overlapping last group.
        return vec![(1, 3), (2 + 200 / size, 1)];
    }
    // Every short length, more than the longest group at every misalignment, then several blocks.
    let short = (0..=(600 / size).clamp(3, 140)).map(|count| (count, count % 64));
    let every_misalignment = (0..64).map(|offset| (1 + 1100 / size, offset));
    short.chain(every_misalignment).chain([(40_000 / size, 1)]).collect()
}

fn check_against_oracle<T: Datatype>() {
    for (seed, (count, misalignment)) in list_cases(size_of::<T>()).into_iter().enumerate() {
        let mut sample = Sample::new(T::LAYOUT, count, seed as u64);
        for_each_kernel(|kernel| {
            let case = &format!("{kernel}, {count} records, {misalignment} bytes off, seed {seed}");
            check_allocating_operations::<T>(&sample, case);
            if cfg!(miri) {
                // The remaining checks use no uninitialised memory.
                return;
            }
            check_into_operations::<T>(&sample, misalignment, case);
            if count > 0 {
                check_flipped_bit::<T>(&mut sample, case);
            }
            if !sample.checked.is_empty() {
                check_invalid_value::<T>(&mut sample, case);
            }
        });
    }
}

macro_rules! oracle_tests {
    ($($name:ident: $type:ty,)*) => {$(
        #[test]
        fn $name() {
            check_against_oracle::<$type>();
        }
    )*};
}

oracle_tests! {
    plain: f64,
    bools: bool,
    tiny: Tiny,
    hit: Hit,
    particle: Particle,
    magnet: Magnet,
    packed: Packed,
    reordered: Reordered,
    scattered: Scattered,
    wide_tag: (Wide, u8),
    checks: Checks,
    event: Event,
    small: Small,
    aliased: Aliased,
    enum_inside: (u8, Small, u16),
    two_enums: [Small; 2],
    large_enum: LargeEnum,
    large_enum_inside: (bool, LargeEnum, Event, u16),
    nested: Nested,
    deep: Deep<Deep<Deep<Event>>>,
    option: Option<f64>,
    optionals: Optionals,
    many_enums: ManyEnums,
    short_option: Option<[u8; 6]>,
    track: Track,
    large_flat: LargeFlat,
    over_aligned: OverAligned,
    opaque_with_holes: OpaqueWithHoles,
    hand_written: HandWritten,
}

/// Reads padding on purpose. `.ci/miri` and `.ci/valgrind` expect a report, which shows that they
/// would detect a kernel doing the same.
#[test]
#[ignore = "undefined behaviour, as a control for Miri and valgrind"]
fn control_reads_padding() {
    let sample = Sample::new(Hit::LAYOUT, 3, 0);
    let records = create_with_uninit_padding::<Hit>(&sample);
    // SAFETY: none; see above.
    let bytes = unsafe { std::slice::from_raw_parts(records.as_ptr().cast::<u8>(), 36) };
    assert_ne!(bytes, sample.fill_padding(0xBE));
}
