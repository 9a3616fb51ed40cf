//! The output of `diff`, `assert_bits_eq!` and `inspect`.

use std::panic::catch_unwind;

use layout_runtime::inspect::{self, Value};
use layout_runtime::{self as layout, Buffer, Datatype, assert_bits_eq};

use crate::fixtures::{Event, Hit, Species};

#[derive(Datatype)]
#[repr(C)]
struct Step {
    species: Species,
    energy: [f32; 2],
    event: Event,
}

fn step(energy: f32, event: Event) -> Step {
    Step { species: Species::Ion, energy: [1.5, energy], event }
}

fn hit(id: u32) -> Hit {
    Hit { kind: 1, id, cell: 2 }
}

#[test]
fn differences_name_the_record_the_path_and_both_values() {
    let left =
        [step(f32::NAN, Event::Empty), step(0.0, Event::Hit(hit(4))), step(1.0, Event::Empty)];
    let flag = Event::Flag { on: true, time: 0.5 };
    let right = [
        step(f32::NAN, Event::Empty),
        step(-0.0, Event::Hit(hit(5))),
        step(f32::from_bits(0x7FC0_0001), flag),
        step(0.0, Event::Empty),
    ];
    let found: Vec<_> = layout::differences(&left, &right).collect();
    assert_eq!(
        found.iter().map(ToString::to_string).collect::<Vec<_>>(),
        [
            "record 1, field `energy[1]`: 0.0 != -0.0",
            "record 1, field `event.Hit.0.id`: 4 != 5",
            "record 2, field `energy[1]`: 1.0 != NaN(0x7fc00001)",
            "record 2, field `event`: Empty != Flag { on: true, time: 0.5 }",
            "record 3: a length of 3 != a length of 4",
        ]
    );
    assert_eq!(layout::diff(&left, &right).as_ref(), found.first());

    let (mut left, right) = (layout::image(&left), layout::image(&right));
    left[1] = 0xBE;
    assert!(inspect::differences(Step::LAYOUT, &left, &right).unwrap().eq(found));
}

#[test]
fn the_assertion_takes_records_and_collections() {
    let hits = vec![hit(1), hit(2)];
    assert_bits_eq!(hits, Buffer::from(hits.clone()));
    assert_bits_eq!(&hits, [hit(1), hit(2)], "with a {}", "message");
    assert_bits_eq!(hits[1..], &[hit(2)]);
    assert_bits_eq!(hits[0], hit(1));
    assert_bits_eq!(&hits[0], &hit(1));
    let panic = catch_unwind(|| assert_bits_eq!(hits, [hit(1), hit(3)], "step {}", 7)).unwrap_err();
    assert_eq!(
        panic.downcast_ref::<String>().unwrap(),
        "assertion `bits_eq` failed: step 7\n  record 1, field `id`: 2 != 3"
    );
}

#[test]
fn dirty_padding_follows_the_tag() {
    let mut image = layout::image(&[Event::Empty, Event::Hit(hit(1))]);
    let size = size_of::<Event>();
    (image[8], image[size + 8], image[size + 9]) = (1, 2, 3);
    let dirty = inspect::dirty_padding(Event::LAYOUT, &image).unwrap();
    assert_eq!(dirty.map(|d| (d.record, d.range)).collect::<Vec<_>>(), [(0, 1..24), (1, 9..12)]);
}

#[test]
fn dirty_padding_is_found_among_many_clean_records() {
    let mut image = layout::image(&[hit(1); 1000]);
    image[777 * 12 + 2] = 0xBE;
    let dirty = inspect::dirty_padding(Hit::LAYOUT, &image).unwrap();
    assert_eq!(
        dirty.map(|dirty| dirty.to_string()).collect::<Vec<_>>(),
        ["record 777, bytes 1..4 (padding of `kind`): 00 be 00"]
    );
    assert!(inspect::dirty_padding(Hit::LAYOUT, &image[1..]).is_err());
}

#[test]
fn values_print_like_debug() {
    fn format_value<T: Datatype>(value: T) -> String {
        Value::new(T::LAYOUT, &layout::image(&[value])).unwrap().to_string()
    }
    assert_eq!(
        format_value(step(2.0, Event::Hit(hit(4)))),
        "{ species: Ion, energy: [1.5, 2.0], event: Hit({ kind: 1, id: 4, cell: 2 }) }"
    );
    assert_eq!(
        format_value(('\x1b', u128::MAX >> 1 | 1 << 127, -3i8)),
        format!("('\\u{{1b}}', {}, -3)", u128::MAX)
    );
    assert_eq!(format_value(num_complex::Complex::new(1.0f32, -2.0)), "(1.0 + -2.0i)");
    for bits in (0..=u16::MAX).step_by(7).filter(|&bits| !half::f16::from_bits(bits).is_nan()) {
        let value = half::f16::from_bits(bits);
        assert_eq!(format_value(value), format!("{:?}", value.to_f32()));
    }
}
