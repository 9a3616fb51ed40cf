//! Types that once made a release build hang, or take exponential time.

use std::hint::black_box;

use layout_runtime::file::{Checkpoint, Reader};
use layout_runtime::{Datatype, bits_eq, from_image, image, pack, unpack};

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
enum Event {
    Idle,
    Hit(f64, f64),
}

/// LLVM did not terminate on the AVX-512 kernel with the tag at offset 8, 24 or 40.
#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
struct Record<const N: usize> {
    time: [f64; N],
    event: Event,
}

fn check_tag_offset<const N: usize>() {
    let events = [Event::Hit(1.5, -2.0), Event::Idle, Event::Idle].repeat(30);
    let records: Vec<_> =
        events.into_iter().map(|event| Record { time: [0.5; N], event }).collect();
    check_round_trips(&records);

    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("records.npz");
    let mut checkpoint = Checkpoint::create(&path).unwrap();
    checkpoint.array("records", &records).unwrap();
    checkpoint.commit().unwrap();
    assert_eq!(*Reader::open(&path).unwrap().read::<Record<N>>("records").unwrap(), records);
}

/// Each level multiplies the number of paths by 8.
#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
enum Level<T> {
    A(u8, T),
    B(u16, T),
    C(u32, T),
    D(u64, T),
    E(i8, T),
    F(i16, T),
    G(f32, T),
    H(bool, T),
}

fn wrap_in_levels<T: Copy>(values: Vec<T>) -> Vec<Level<T>> {
    let wrap = |value| [Level::A(1, value), Level::D(2, value), Level::H(true, value)];
    values.into_iter().flat_map(wrap).collect()
}

/// Each level multiplies the number of enums by 4.
type Quad<T> = (T, T, T, T);

fn check_round_trips<T: Datatype + PartialEq>(records: &[T]) {
    let records = black_box(records);
    assert!(*unpack::<T>(&pack(records)).unwrap() == *records);
    let copies = from_image::<T>(&image(records)).unwrap();
    assert!(*copies == *records && bits_eq(&copies, records));
}

fn main() {
    check_tag_offset::<1>();
    check_tag_offset::<3>();
    check_tag_offset::<5>();

    let depth_3 = wrap_in_levels(wrap_in_levels(wrap_in_levels(vec![false, true])));
    check_round_trips(&depth_3);
    check_round_trips(&wrap_in_levels(wrap_in_levels(wrap_in_levels(depth_3))));

    fn repeat<T: Copy>(value: T) -> Quad<T> {
        (value, value, value, value)
    }
    check_round_trips(&[repeat(repeat(repeat(repeat(repeat(Event::Hit(1.0, 2.0))))))]);
    println!("the regressions passed");
}
