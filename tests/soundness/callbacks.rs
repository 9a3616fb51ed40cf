//! Validators, iterators and ranges that panic or lie.

use std::cell::Cell;
use std::ops::{Bound, RangeBounds};
use std::panic::{AssertUnwindSafe, catch_unwind};

use layout_runtime::{
    Buffer, Datatype, Error, Type, from_image_into, image, pack, read_packed_into, unpack_into,
};

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
#[layout(validate = Self::explodes)]
struct Fuse {
    lit: bool,
    length: u32,
}

impl Fuse {
    const SAFE: Self = Self { lit: false, length: 1 };

    fn explodes(&self) -> bool {
        assert!(!self.lit, "bang");
        true
    }

    /// More than one checked block of new values, and then one that makes the validator panic.
    fn message() -> Vec<Self> {
        (0..5000).map(|length| Self { lit: length == 4999, length }).collect()
    }
}

fn panics<R>(work: impl FnOnce() -> R) -> bool {
    catch_unwind(AssertUnwindSafe(work)).is_err()
}

#[test]
fn a_panicking_validator_leaves_a_slice_as_it_was() {
    let message = Fuse::message();
    let (packed, count) = (pack(&message), message.len());
    let plan = Type::of::<Fuse>().commit_for::<Fuse>().unwrap();
    let mut records = vec![Fuse::SAFE; count];

    assert!(panics(|| unpack_into(&packed, &mut records)));
    assert!(panics(|| from_image_into(&image(&message), &mut records)));
    assert!(panics(|| read_packed_into(&packed[..], &mut records)));
    assert!(panics(|| plan.unpack_into(&packed, &mut records, 0, count)));
    assert_eq!(records, vec![Fuse::SAFE; count]);
}

#[test]
fn what_a_panic_leaves_in_spare_capacity_is_never_shown() {
    let message = Fuse::message();
    let mut records = Buffer::<Fuse>::try_with_zeroed_capacity(message.len() + 1).unwrap();
    records.push(Fuse::SAFE);
    let is_given_zeros = |records: &mut Buffer<Fuse>| {
        let mut zeros = false;
        let abandoned = panics(|| {
            records.extend_with_image::<Error>(message.len(), |bytes| {
                zeros = bytes.iter().all(|&byte| byte == 0);
                bytes.fill(0xFF);
                panic!("abandoned")
            })
        });
        abandoned && zeros
    };

    assert!(panics(|| records.extend_from_packed(&pack(&message))));
    assert!(is_given_zeros(&mut records), "after the validator's panic");
    assert!(is_given_zeros(&mut records), "after the closure's panic");
    assert_eq!(records.as_bytes(), image(&[Fuse::SAFE]));
}

#[test]
fn an_iterator_that_lies_about_its_length() {
    struct Claiming(usize, std::ops::Range<u32>);

    impl Iterator for Claiming {
        type Item = (u8, u32);

        fn next(&mut self) -> Option<(u8, u32)> {
            self.1.next().map(|value| (1, value))
        }

        fn size_hint(&self) -> (usize, Option<usize>) {
            (self.0, Some(self.0))
        }
    }

    let expected = image(&(0..100).map(|value| (1, value)).collect::<Vec<(u8, u32)>>());
    for claimed in [0, 3, 1000] {
        assert_eq!(Buffer::from_iter(Claiming(claimed, 0..100)).as_bytes(), expected);
    }
    assert!(panics(|| Buffer::from_iter(Claiming(usize::MAX, 0..100))));
}

#[test]
fn a_range_that_grows_once_it_has_been_checked() {
    struct Growing(Cell<&'static usize>);

    impl RangeBounds<usize> for Growing {
        fn start_bound(&self) -> Bound<&usize> {
            Bound::Unbounded
        }

        fn end_bound(&self) -> Bound<&usize> {
            Bound::Excluded(self.0.replace(&1000))
        }
    }

    let mut records = Buffer::from([Fuse::SAFE; 3]);
    assert_eq!(records.update_range(Growing(Cell::new(&2)), |lent| lent.len()), 2);
    assert_eq!(records.drain(Growing(Cell::new(&2))).len(), 2);
    assert_eq!(records.len(), 1);
}
