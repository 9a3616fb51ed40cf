//! Tests `Buffer` against `Vec` as a model.

use std::panic::{AssertUnwindSafe, catch_unwind};

use layout_runtime::{self as layout, Buffer};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::fixtures::Hit;

fn create_hit(id: u8) -> Hit {
    Hit { kind: id, id: id.into(), cell: 7 }
}

/// Writes to padding, as an assignment may.
fn write_padding(hits: &mut [Hit]) {
    for hit in hits {
        // SAFETY: byte 1 of a `Hit` is padding.
        unsafe { std::ptr::from_mut(hit).cast::<u8>().add(1).write(0xBE) };
    }
}

/// Runs one expression on both collections, and compares the results.
macro_rules! assert_same_result {
    ($buffer:ident, $model:ident, |$hits:ident| $action:expr) => {{
        let ($hits, expected) = (&mut *$buffer, {
            let $hits = &mut *$model;
            $action
        });
        assert_eq!($action, expected);
    }};
}

fn apply_action(buffer: &mut Buffer<Hit>, model: &mut Vec<Hit>, action: u8, value: u8) {
    let (len, record) = (model.len(), create_hit(value % 4));
    let (position, index) = (usize::from(value) % (len + 1), usize::from(value) % len.max(1));
    match action {
        0 => assert_same_result!(buffer, model, |hits| hits.push(record)),
        1 => assert_same_result!(buffer, model, |hits| hits.pop()),
        2 => assert_same_result!(buffer, model, |hits| hits.insert(position, record)),
        3 => assert_same_result!(buffer, model, |hits| hits.resize(value.into(), record)),
        4 => assert_same_result!(buffer, model, |hits| hits.extend((0..value).map(create_hit))),
        5 => {
            assert_same_result!(buffer, model, |hits| hits.retain(|hit| hit.kind % 3 != value % 3))
        }
        6 => assert_same_result!(buffer, model, |hits| hits.dedup()),
        7 => assert_same_result!(buffer, model, |hits| hits
            .drain(position / 2..position)
            .collect::<Vec<_>>()),
        8 => assert_same_result!(buffer, model, |hits| hits.split_off(position).to_vec()),
        9 => assert_same_result!(buffer, model, |hits| hits.shrink_to_fit()),
        10 => assert_same_result!(buffer, model, |hits| hits.append(&mut [record; 9].into())),
        11 => *buffer = buffer.clone(),
        12 => {
            let mut records = std::mem::take(buffer).into_vec();
            write_padding(&mut records);
            *buffer = records.into();
        }
        13 => buffer.update(write_padding),
        14 => buffer.update_range(position.., write_padding),
        _ if len == 0 => {}
        15 => assert_same_result!(buffer, model, |hits| hits.remove(index)),
        16 => assert_same_result!(buffer, model, |hits| hits.swap_remove(index)),
        17 => assert_same_result!(buffer, model, |hits| hits.swap(index, len / 2)),
        _ => {
            buffer.set(index, record);
            model[index] = record;
        }
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(100) })]

    #[test]
    fn behaves_as_a_vec_with_canonical_bytes(actions in prop::collection::vec((0..19u8, any::<u8>()), 0..60)) {
        let (mut buffer, mut model) = (Buffer::new(), Vec::new());
        for (action, value) in actions {
            apply_action(&mut buffer, &mut model, action, value);
            prop_assert_eq!(&buffer, &model);
            prop_assert_eq!(buffer.as_bytes(), layout::image(&model));
        }
    }
}

#[test]
fn a_panic_leaves_the_bytes_canonical() {
    let mut buffer: Buffer<Hit> = (0..40).map(create_hit).collect();
    let before = buffer.clone();
    let update = AssertUnwindSafe(|| {
        buffer.update(|hits| {
            write_padding(hits);
            panic!("midway");
        });
    });
    assert!(catch_unwind(update).is_err());
    assert_eq!(buffer.as_bytes(), before.as_bytes());

    let keep = |hit: &Hit| if hit.id < 3 { hit.id != 1 } else { panic!("midway") };
    assert!(catch_unwind(AssertUnwindSafe(|| buffer.retain(keep))).is_err());
    assert_eq!(buffer.iter().map(|hit| hit.id).take(4).collect::<Vec<_>>(), [0, 2, 3, 4]);
}

#[test]
fn a_failed_extension_appends_nothing() {
    let mut buffer = Buffer::try_with_zeroed_capacity(4).unwrap();
    buffer.push((true, 1u16));
    buffer.push((true, 2));
    buffer.pop();
    let fill = |byte| {
        move |image: &mut [u8]| -> Result<(), layout::Error> {
            assert!(image.iter().all(|&byte| byte == 0));
            image.fill(byte);
            Ok(())
        }
    };
    assert!(buffer.extend_with_image(3, fill(2)).is_err());
    buffer.extend_with_image(1, fill(1)).unwrap();
    assert!(buffer.extend_from_packed(&[1, 0, 0, 2, 0, 0]).is_err());
    assert_eq!(buffer.as_bytes(), layout::image(&[(true, 1u16), (true, 0x101)]));
    assert!(buffer.try_reserve_exact(usize::MAX / 2).is_err());
}
