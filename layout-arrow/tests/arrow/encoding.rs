//! Schemas and values of encoded records.

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_array::types::UInt32Type;
use arrow_cast::display::array_value_to_string;
use layout_arrow::{Encoder, to_record_batch, to_schema};
use layout_runtime::file::{Reader, npy};
use layout_runtime::layout::{ByteOrder, Primitive, Scalar};
use layout_runtime::{Datatype, Layout, image};

use crate::fixtures::{Everything, Phase, create_records};

fn format_row(batch: &RecordBatch, row: usize) -> Vec<String> {
    let columns = batch.schema_ref().fields().iter().zip(batch.columns());
    columns
        .map(|(field, array)| {
            format!("{}={}", field.name(), array_value_to_string(array, row).unwrap())
        })
        .collect()
}

#[test]
fn every_kind_of_field_has_its_value() {
    let encoder = Encoder::new(Everything::LAYOUT).flatten();
    let batch = encoder.encode(&image(&create_records(8))).unwrap();
    let expected = [
        "id=8",
        "mass=7.0",
        "halves.0=7",
        "halves.1=7.0",
        "wide=000000000000000040feffffffffffff",
        "wave.re=7.0",
        "wave.im=-1.0",
        "points=[{x: 7.0, is_fixed: false}, {x: -1.0, is_fixed: true}]",
        "slots=[[7, 1], [2, 3]]",
        "phase=Liquid",
        "event.variant=Named",
        "event.Hit.energy=",
        "event.Hit.phase=",
        "event.Named=é",
        "event.Pair.0=",
        "event.Pair.1=",
        "partner.x=7.0",
        "partner.rank=7",
        "maybe=[{variant: Some, Some: }, {variant: None, Some: }]",
        "corner=",
        "label=7",
        "created=1970-01-01T00:00:07",
        "day=1969-12-25",
        "age=7",
        "state=0700000007000000",
    ];
    assert_eq!(format_row(&batch, 7), expected);
    batch.columns().iter().for_each(|array| array.to_data().validate_full().unwrap());
    let schema = encoder.schema().unwrap();
    assert_eq!(schema, batch.schema());
    for (name, key, value) in
        [("mass", "unit", "kg"), ("state", "opaque", "lcg/1"), ("age", "timedelta", "h")]
    {
        assert_eq!(schema.field_with_name(name).unwrap().metadata()[key], value);
    }
}

#[test]
fn typed_and_untyped_encoding_agree() {
    let records = create_records(1000);
    let batch = to_record_batch(&records).unwrap();
    assert_eq!(batch, Encoder::new(Everything::LAYOUT).encode(&image(&records)).unwrap());
    assert_eq!(batch.schema(), to_schema(Everything::LAYOUT).unwrap());
}

#[test]
fn columns_are_selected_in_the_order_given() {
    let select = |names: &[&str]| Encoder::new(Everything::LAYOUT).select(names);
    let batch = select(&["halves.0", "event.Hit", "id"])
        .unwrap()
        .encode(&image(&create_records(2)))
        .unwrap();
    let expected =
        ["halves.0=1", "event.Hit.energy=-0.14285714285714285", "event.Hit.phase=Liquid", "id=2"];
    assert_eq!(format_row(&batch, 1), expected);
    assert_eq!(select(&["wave.i"]).unwrap_err().to_string(), "there is no column `wave.i`");
    assert_eq!(
        select(&["wave", "wave.re"]).unwrap_err().to_string(),
        "two columns are named `wave.re`"
    );
}

#[test]
fn numbers_of_the_other_byte_order_keep_their_values() {
    for (order, bytes) in [(ByteOrder::Big, [0, 0, 1, 2]), (ByteOrder::Little, [2, 1, 0, 0])] {
        let batch = Encoder::new(&Layout::scalar(Scalar::new(Primitive::U32, order)))
            .encode(&bytes)
            .unwrap();
        assert_eq!(batch["value"].as_primitive::<UInt32Type>().values(), &[258]);
    }
}

#[test]
fn invalid_values_are_errors_that_name_the_row() {
    #[derive(Datatype)]
    struct Coded {
        #[layout(text)]
        code: [u8; 2],
    }
    let records =
        [[*b"a\0", *b"bc"], [*b"de", [0xC3, 0]]].map(|codes| codes.map(|code| Coded { code }));
    let message = to_record_batch(&records).unwrap_err().to_string();
    assert_eq!(message, "row 1, field `[1].code`: the text is not valid UTF-8");
    let message = Encoder::new(Phase::LAYOUT).encode(&image(&[-5_i16, 9])).unwrap_err().to_string();
    assert_eq!(message, "record 1 of Phase: 9 is not a valid tag of Phase");
}

#[test]
fn a_file_is_read_in_batches() {
    let (directory, records) = (tempfile::tempdir().unwrap(), create_records(5000));
    let path = directory.path().join("records.npy");
    npy::save(&path, &records).unwrap();
    let reader = Reader::open(&path).unwrap();
    let array = reader.array("").unwrap();
    let encoder = Encoder::new(array.layout());
    let batches = encoder.read_batches(&array, 10..4990, 3000 * size_of::<Everything>()).unwrap();
    let expected = [10..3010, 3010..4990].map(|rows| to_record_batch(&records[rows]).unwrap());
    assert_eq!(batches.collect::<Result<Vec<_>, _>>().unwrap(), expected);
    assert!(encoder.read_batches(&array, 0..5001, 1).is_err());
}
