//! Each kernel gives the same bytes and errors, whether the records are few or many.

use std::num::NonZero;
use std::sync::{Mutex, PoisonError};

use layout_runtime::convert::{Conversion, Converter, Matching};
use layout_runtime::{Datatype, Error, Kernel, bits_eq, from_image, image};

use crate::generator::Random;

/// Held while a test depends on the active kernel, which applies to the whole process.
static KERNEL_LOCK: Mutex<()> = Mutex::new(());

fn with_kernel(kernel: Kernel, test: impl FnOnce()) {
    let _guard = KERNEL_LOCK.lock().unwrap_or_else(PoisonError::into_inner);
    kernel.activate();
    test();
}

pub fn with_fastest_kernel(test: impl FnOnce()) {
    with_kernel(Kernel::supported().next().unwrap(), test);
}

pub fn for_each_kernel(mut test: impl FnMut(Kernel)) {
    Kernel::supported().for_each(|kernel| with_kernel(kernel, || test(kernel)));
}

/// Returns the images before the first failed record, and the result.
fn convert_prefix(
    conversion: &Conversion,
    stored: &[u8],
    count: usize,
) -> (Vec<u8>, Result<(), Error>) {
    let mut images = vec![0xBE; count * conversion.target_size()];
    let result = conversion.convert(stored, &mut images);
    images.truncate(
        result.as_ref().map_or_else(Error::record, |()| count) * conversion.target_size(),
    );
    (images, result)
}

#[test]
fn corrupt_records_give_the_same_result_on_every_kernel() {
    let mut failure_count = 0;
    for seed in 0..400 {
        let mut random = Random::new(seed);
        let related = random.generate_pair(1 + seed as usize % 3);
        let [from, to] = &related.layouts;
        let count = random.pick(&[1, 3, 8, 21, 40]).min(1 + 4000 / from.size().max(1));
        let [mut stored, _] = random.generate_records(&related, count);
        if stored.is_empty() {
            continue;
        }
        for _ in 0..3 {
            let offset = random.below(stored.len());
            stored[offset] = random.pick(&[1, 2, 0x7F, 0x80, 0xFF]);
        }
        let mut results = Vec::new();
        for_each_kernel(|_| {
            let conversion = Conversion::new(from, to, Matching::Subset).unwrap();
            // The first call on few records is interpreted, and the second is planned.
            results.extend([(); 2].map(|()| convert_prefix(&conversion, &stored, count)));
        });
        assert!(results.iter().all(|result| *result == results[0]), "seed {seed}:\n{from}\n{to}");
        failure_count += usize::from(results[0].1.is_err());
    }
    assert!(failure_count > 100, "{failure_count}");
}

#[derive(Clone, Copy, Datatype)]
#[repr(u8)]
enum Charge {
    Negative = 3,
    Positive = 9,
}

#[derive(Clone, Copy, Datatype)]
#[repr(u8)]
enum State {
    Unknown,
    Known(bool),
}

/// Has the variants of `NewEvent` under other tags.
#[derive(Clone, Copy, Datatype)]
#[repr(u8)]
enum OldEvent {
    Decay { is_prompt: bool, energy: f32 },
    Label { symbol: char, charge: Option<u8> },
    Idle,
}

#[derive(Clone, Copy, Datatype)]
#[repr(u16)]
enum NewEvent {
    Idle,
    Label { charge: Option<u16>, symbol: char },
    Decay { energy: f64, is_prompt: bool },
}

/// Every kind of check, at offsets that differ between the two versions.
#[derive(Clone, Copy, Datatype)]
#[repr(C)]
struct Checked<Event, Count> {
    count: Count,
    flags: [bool; 3],
    charge: Charge,
    id: NonZero<u32>,
    partner: Option<u16>,
    state: State,
    event: Event,
}

fn create_record(index: usize) -> Checked<OldEvent, i64> {
    let event = match index % 3 {
        0 => OldEvent::Decay { is_prompt: true, energy: 0.5 },
        1 => OldEvent::Label { symbol: 'Ω', charge: Some(1) },
        _ => OldEvent::Idle,
    };
    let charge = [Charge::Negative, Charge::Positive][index % 2];
    let partner = (!index.is_multiple_of(4)).then_some(7);
    let state = [State::Unknown, State::Known(true)][index % 2];
    Checked {
        count: -(index as i64),
        flags: [false, true, false],
        charge,
        id: NonZero::<u32>::MIN,
        partner,
        state,
        event,
    }
}

/// `convert_into` writes straight to live values, so its checks must reject all that `from_image` does.
#[test]
fn an_invalid_value_never_reaches_the_destination() {
    type Old = Checked<OldEvent, i64>;
    type New = Checked<NewEvent, i16>;
    const SIZE: usize = size_of::<Old>();
    for_each_kernel(|kernel| {
        let converter = Converter::<New>::new(Old::LAYOUT, Matching::Exact).unwrap();
        for (count, corrupt) in [(5, 3), (11, 10), (36, 17)] {
            let valid = image(&(0..count).map(create_record).collect::<Vec<_>>());
            let converted = converter.convert(&valid).unwrap();
            let initial = vec![converted[2]; count];
            for (offset, byte) in
                (0..SIZE).flat_map(|offset| [0, 2, 0xD8].map(|byte| (offset, byte)))
            {
                let (mut stored, mut records) = (valid.clone(), initial.clone());
                stored[corrupt * SIZE + offset] = byte;
                let fits = |old: &Old| i16::try_from(old.count).is_ok();
                let is_valid = from_image::<Old>(&stored).is_ok_and(|old| old.iter().all(fits));
                let failed =
                    converter.convert_into(&stored, &mut records).err().map(|error| error.record());
                assert_eq!(
                    failed,
                    (!is_valid).then_some(corrupt),
                    "{byte} at {offset} on {kernel}"
                );
                assert!(bits_eq(&records[..corrupt], &converted[..corrupt]));
                assert!(is_valid || bits_eq(&records[corrupt..], &initial[corrupt..]));
            }
        }
    });
}
