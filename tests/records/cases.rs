//! Small inputs on which padding, generics and empty types are easy to get wrong.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hasher};
use std::mem::MaybeUninit;

use layout_runtime::{self as layout, ByBits, Datatype};

#[derive(Datatype, Clone, Copy)]
#[repr(C)]
struct Pair<T> {
    tag: u8,
    value: T,
}

/// `N` pairs written field by field into memory that was full of `fill`.
fn create_pairs<T: Copy, const N: usize>(fill: u8, tag: u8, value: T) -> Box<[Pair<T>; N]> {
    let mut memory = Box::<[Pair<T>; N]>::new_uninit();
    // SAFETY: the writes stay within the box, and initialise every field.
    unsafe {
        memory.as_mut_ptr().write_bytes(fill, 1);
        for index in 0..N {
            let pair = memory.as_mut_ptr().cast::<Pair<T>>().add(index);
            ((*pair).tag, (*pair).value) = (tag, value);
        }
        memory.assume_init()
    }
}

fn compute_hash<T: Datatype>(records: &[T]) -> u64 {
    let mut hasher = DefaultHasher::new();
    layout::hash_bits(records, &mut hasher);
    hasher.finish()
}

#[test]
fn zeroing_gives_the_same_bytes_after_a_move() {
    let expected = [[1, 0, 0, 0], 2u32.to_ne_bytes()].concat();
    let mut dirty = create_pairs::<u32, 1>(0xFF, 1, 2);
    assert_eq!(dirty[0].zero_padding(), expected);
    let mut moved = dirty[0];
    assert_eq!(moved.zero_padding(), expected);
}

#[test]
fn an_image_does_not_depend_on_the_buffer() {
    let (mut reused, mut zeroed) = ([0x0A; 8], [0; 8]);
    let pair = create_pairs::<u32, 1>(0xFF, 1, 2);
    layout::image_into(&*pair, &mut reused).unwrap();
    layout::image_into(&*pair, &mut zeroed).unwrap();
    assert_eq!(reused, zeroed);
}

#[test]
fn padding_changes_neither_equality_nor_hash() {
    let [left, mut right] = [0xBE, 0x11].map(|fill| create_pairs::<f64, 2000>(fill, 1, f64::NAN));
    assert!(layout::bits_eq(&*left, &*right));
    assert_eq!(compute_hash(&*left), compute_hash(&*right));
    assert_eq!(HashSet::from([ByBits(left[0]), ByBits(right[0])]).len(), 1);
    assert_eq!(HashSet::from([ByBits(*left), ByBits(*right)]).len(), 1);

    right[1999].tag ^= 2;
    assert!(!layout::bits_eq(&*left, &*right));
    assert_ne!(compute_hash(&*left), compute_hash(&*right));
    assert_eq!(HashSet::from([ByBits(*left), ByBits(*right)]).len(), 2);
    assert!(!layout::bits_eq(&left[1..], &*left));
}

#[test]
fn an_invalid_bool_names_its_field_and_value() {
    #[derive(Datatype, Debug)]
    struct Status {
        ok: bool,
    }
    let error = Status::from_packed(&[7]).unwrap_err();
    assert_eq!(error.to_string(), "record 0 of Status, field `ok`: 7 is not a valid bool");
}

#[test]
fn instances_of_a_generic_type_have_their_own_layouts() {
    let (narrow, wide) = (Pair::<u16>::LAYOUT, Pair::<f64>::LAYOUT);
    assert_eq!([narrow.size(), narrow.padding(), wide.size(), wide.padding()], [4, 1, 16, 7]);
    assert_ne!(narrow.schema_fingerprint(), wide.schema_fingerprint());
    assert_ne!(narrow.layout_fingerprint(), wide.layout_fingerprint());
}

#[test]
fn a_short_variant_is_filled_with_zeros() {
    #[derive(Datatype)]
    #[repr(C, u8)]
    enum Slot {
        Empty,
        Val(u64),
    }
    let mut memory = MaybeUninit::new(Slot::Val(u64::MAX));
    let slot = memory.write(Slot::Empty);
    assert_eq!(slot.zero_padding(), [0; 16]);
    assert_eq!(layout::pack(&[Slot::Empty]), [0; 9]);
    assert_eq!(layout::pack(&[Slot::Val(7)]), [&[1][..], &7u64.to_ne_bytes()].concat());
}

#[test]
fn trailing_padding_is_described() {
    #[derive(Datatype)]
    #[repr(C)]
    struct Spaced(layout::Align8<f32>, layout::Align8<f32>);
    let image = [0xFF; 16];
    let dirty = layout::inspect::dirty_padding(Spaced::LAYOUT, &image).unwrap();
    assert_eq!(dirty.map(|dirty| dirty.range).collect::<Vec<_>>(), [4..8, 12..16]);
}

#[test]
fn any_number_of_empty_records_takes_no_time() {
    #[derive(Datatype, Clone, Copy)]
    #[layout(validate = Marker::is_valid)]
    struct Marker;
    impl Marker {
        fn is_valid(&self) -> bool {
            true
        }
    }
    let markers = &mut [Marker; usize::MAX];
    assert!(layout::pack(markers).is_empty());
    assert_eq!(layout::unpack_into(&[], markers), Ok(()));
    assert!(layout::zero_padding(markers).is_empty());
    assert_eq!(layout::diff(markers, markers), None);
    assert_ne!(compute_hash(markers), compute_hash(&markers[1..]));
    assert_eq!(layout::Buffer::from(&markers[..]).len(), usize::MAX);
    assert!(layout::unpack::<Marker>(&[0]).is_err());
}
