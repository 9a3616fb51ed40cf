//! Snapshots of layouts as they print.

use layout_runtime::layout::{ByteOrder, Escaped, Kind, LogicalType, Opaque, Primitive, Scalar};
use layout_runtime::{Align8, Datatype, Layout};

use crate::stored::{self, record, scalar};
use crate::types::*;

macro_rules! snapshots {
    ($($name:ident: $ty:ty,)+) => {$(
        #[test]
        #[cfg(target_pointer_width = "64")]
        fn $name() {
            insta::assert_snapshot!(<$ty>::LAYOUT);
        }
    )+};
}

snapshots! {
    repr_c: Hit,
    default_repr: Reordered,
    tuple_struct: Pair,
    unit_struct: Unit,
    packed: Packed,
    packed_to_2: PackedTo2,
    aligned: Aligned,
    transparent: Metres,
    nested: Event,
    magnet: Magnet,
    integers: Integers,
    floats: Floats,
    restricted: Restricted,
    wrapped: Wrapped,
    tuples: Tuples,
    zero_sized_fields: Empties,
    alias_cfg_and_raw_names: Spelled,
    generic_u16: Tagged<u16>,
    generic_f64: Tagged<f64>,
    const_generic: Samples<Double, 3>,
    signed_enum: Charge,
    aligned_enum: Detector,
    wide_enum: Huge,
    c_enum_with_data: Reading,
    integer_enum_with_data: Shape,
    generic_enum: Either<u8, Hit>,
    enums_in_struct: Particle,
    blob: Solver,
    opaque: Cell,
    opaque_with_holes: Sampler,
    bare_scalar: f64,
    bare_slot: Align8<u8>,
    bare_array: [Hit; 4],
}

#[test]
fn stored_layout() {
    let big = Layout::scalar(Scalar::new(Primitive::I64, ByteOrder::Big));
    let title =
        Layout::array(scalar(Primitive::U8), 5).unwrap().with_logical_type(LogicalType::ByteString);
    let time = big.with_logical_type(LogicalType::DateTime("ns".into()));
    let layout = record(32, [("title", 0, title), ("time", 8, time), ("hit", 16, stored::hit(12))]);
    insta::assert_snapshot!(layout);
}

#[test]
fn reordering_gives_the_size_that_the_compiler_reaches() {
    for layout in [Hit::LAYOUT, &stored::hit(12)] {
        let best = layout.reordering().unwrap();
        let names: Vec<_> = best.fields.iter().map(|field| field.name()).collect();
        assert_eq!(names, ["id", "cell", "kind"]);
        assert_eq!(layout.size() - best.saving, size_of::<Reordered>());
    }
    assert!(Reordered::LAYOUT.reordering().is_none());
}

#[test]
fn gaps_in_a_well_ordered_file_get_no_reordering_advice() {
    let layout = record(16, [("x", 0, scalar(Primitive::F32)), ("y", 8, scalar(Primitive::F32))]);
    assert!(layout.to_string().ends_with("closing the gaps in struct would save 8 bytes"));
}

#[test]
fn names_from_a_file_stay_text() {
    const NAME: &str = "\x1b[2J\r\n\u{9b}\u{202e}";
    let opaque = Kind::Opaque(Opaque::owned(NAME, vec![], ByteOrder::NATIVE));
    let time = scalar(Primitive::I64).with_logical_type(LogicalType::TimeDelta(NAME.into()));
    let fields = record(24, [("a", 0, Layout::owned("", 1, 1, opaque).unwrap()), (NAME, 8, time)]);
    let table = Layout::owned(NAME, 24, 1, fields.kind().clone()).unwrap().to_string();
    assert!(table.bytes().all(|byte| byte == b'\n' || matches!(byte, b' '..=b'~')), "{table}");
    assert_eq!(table.matches(r"\u{1b}[2J\r\n\u{9b}\u{202e}").count(), 6, "{table}");
}

#[test]
fn printable_names_are_not_escaped() {
    assert_eq!(Escaped("größe 'µ' \"x\"").to_string(), "größe 'µ' \"x\"");
    assert_eq!(
        format!("{:>4}|{:9}|", Escaped("\n"), <[u8; 2]>::LAYOUT.type_name()),
        r"  \n|[u8; 2]  |"
    );
}
