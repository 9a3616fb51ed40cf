//! When, how often and on which thread the default of an added field is evaluated.

use std::cell::Cell;

use layout_runtime::convert::{Conversion, Converter, Matching};
use layout_runtime::{Buffer, Datatype, from_image, image};

use crate::support::evolve;

thread_local! {
    /// Each test has its own counter, which an evaluation on another thread would not advance.
    static NEXT_SEED: Cell<u64> = const { Cell::new(0) };
}

fn create_seed() -> u64 {
    NEXT_SEED.replace(NEXT_SEED.get() + 1)
}

#[derive(Clone, Copy, Datatype)]
struct Old {
    id: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Datatype)]
struct New {
    #[layout(default = create_seed())]
    first_seed: u64,
    id: u16,
    #[layout(default = create_seed())]
    second_seed: u64,
}

fn create_expected(index: usize) -> New {
    New { first_seed: 2 * index as u64, id: index as u16, second_seed: 2 * index as u64 + 1 }
}

fn create_stored(count: usize) -> Vec<Old> {
    (0..count).map(|index| Old { id: (index as u16).into() }).collect()
}

#[test]
fn a_call_is_evaluated_once_per_record_in_order() {
    let converter = Converter::<New>::new(Old::LAYOUT, Matching::Exact).unwrap();
    assert_eq!(NEXT_SEED.get(), 0, "matching evaluates no default");
    for count in [1, 8, 5000] {
        let stored = image(&create_stored(count));
        let expected: Vec<New> = (0..count).map(create_expected).collect();
        NEXT_SEED.set(0);
        assert_eq!(converter.convert(&stored).unwrap().into_vec(), expected);

        NEXT_SEED.set(0);
        let mut records = vec![create_expected(9); count];
        converter.convert_into(&stored, &mut records).unwrap();
        assert_eq!(records, expected);
    }
}

#[test]
fn a_conversion_large_enough_for_threads_evaluates_on_the_calling_thread() {
    const COUNT: usize = (17 << 20) / size_of::<New>();
    let conversion = Conversion::new(Old::LAYOUT, New::LAYOUT, Matching::Exact).unwrap();
    let mut images = vec![0xBE; COUNT * size_of::<New>()];
    conversion.convert(&image(&create_stored(COUNT)), &mut images).unwrap();
    assert_eq!(NEXT_SEED.get(), 2 * COUNT as u64);
    assert!(
        from_image::<New>(&images).unwrap().iter().copied().eq((0..COUNT).map(create_expected))
    );
}

#[test]
fn nothing_is_evaluated_for_a_failed_record_or_a_later_one() {
    let mut stored = create_stored(100);
    stored[60].id = 1 << 16;
    let converter = Converter::<New>::new(Old::LAYOUT, Matching::Exact).unwrap();
    let mut records = Buffer::new();
    assert_eq!(converter.append(&image(&stored), 100, &mut records).unwrap_err().record(), 60);
    assert!(records.iter().copied().eq((0..60).map(create_expected)));
    assert_eq!(NEXT_SEED.get(), 120);
}

#[test]
fn elements_and_selected_variants_get_their_own_values() {
    let stored =
        [[Some(Old { id: 0 }), None, Some(Old { id: 1 })], [None, Some(Old { id: 2 }), None]];
    let [first, second, third] = [0, 1, 2].map(|index| Some(create_expected(index)));
    assert_eq!(evolve(&stored), Ok(vec![[first, None, second], [None, third, None]]));
}
