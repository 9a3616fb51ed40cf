//! Records from batches, ours and those of other programs.

use std::sync::Arc;

use arrow_array::types::{Float64Type, Int8Type};
use arrow_array::*;
use layout_arrow::{Decoder, Encoder, from_record_batch, to_record_batch};
use layout_runtime::{Datatype, FixedString, image};

use crate::fixtures::{Event, Everything, Mass, Partner, Phase, create_records};

/// A record with one field.
#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
struct Row<T> {
    field: T,
    #[layout(default)]
    extra: u8,
}

fn create_batch<const N: usize>(columns: [(&str, ArrayRef); N]) -> RecordBatch {
    RecordBatch::try_from_iter(columns).unwrap()
}

fn decode<T: Datatype>(array: impl Array + 'static) -> Result<Vec<T>, String> {
    let rows = from_record_batch::<Row<T>>(&create_batch([("field", Arc::new(array))]));
    Ok(rows.map_err(|error| error.to_string())?.into_iter().map(|row| row.field).collect())
}

#[test]
fn nested_flattened_sliced_and_chunked_tables_round_trip() {
    let records = create_records(700);
    let flat = Encoder::new(Everything::LAYOUT).flatten().encode(&image(&records)).unwrap();
    for batch in [to_record_batch(&records).unwrap(), flat] {
        assert_eq!(from_record_batch::<Everything>(&batch).unwrap(), records);
        let chunks = [batch.slice(3, 10), batch.slice(13, 0), batch.slice(13, 600)];
        assert_eq!(Decoder::new().decode::<Everything>(&chunks).unwrap(), records[3..613]);
    }
}

#[test]
fn records_that_are_not_structs_round_trip() {
    fn check<T: Datatype + PartialEq + std::fmt::Debug>(records: &[T]) {
        let flat = Encoder::new(T::LAYOUT).flatten().encode(&image(records)).unwrap();
        for batch in [to_record_batch(records).unwrap(), flat] {
            assert_eq!(from_record_batch::<T>(&batch).unwrap(), records);
        }
    }
    check(&[Mass(1.5)]);
    check(&[[1_u8, 2]]);
    check(&[Event::Idle, Event::Pair('a', None)]);
    check(&[None, Some(Partner { x: 1.0, rank: 2 })]);
    assert_eq!(from_record_batch::<()>(&to_record_batch(&[(); 2]).unwrap()).unwrap().len(), 2);
    check::<Phase>(&[]);
}

#[test]
fn a_null_is_an_error_unless_the_field_is_an_option() {
    let floats = Float64Array::from(vec![Some(3.0), None]);
    assert_eq!(decode::<Option<u8>>(floats.clone()).unwrap(), [Some(3), None]);
    assert_eq!(decode::<Option<Partner>>(NullArray::new(1)).unwrap(), [None]);
    let expected = "row 1, field `field`: the value is null, but the field is not an `Option`";
    assert_eq!(decode::<f64>(floats.clone()).unwrap_err(), expected);

    let batch = create_batch([("field", Arc::new(floats))]);
    let error = Decoder::new().decode::<Row<f64>>([&batch.slice(0, 1), &batch]).unwrap_err();
    assert!(matches!(error, layout_arrow::Error::Null { row: 2, .. }), "{error}");
}

#[test]
fn numbers_must_fit_exactly_and_be_valid() {
    let integers = || Int64Array::from(vec![1, 300]);
    assert_eq!(decode::<f32>(integers()).unwrap(), [1.0, 300.0]);
    assert!(
        decode::<u8>(integers())
            .unwrap_err()
            .ends_with("1 of Row, field `field`: 300 does not fit u8 exactly")
    );
    let error = decode::<std::num::NonZeroI64>(Int64Array::from(vec![0])).unwrap_err();
    assert!(error.contains("0 is not a valid NonZero<i64>"), "{error}");
    assert!(
        decode::<half::bf16>(Float32Array::from(vec![0.1]))
            .unwrap_err()
            .contains("does not fit bf16")
    );
    let keys = Int8Array::from(vec![1, 0]);
    assert_eq!(decode::<u16>(DictionaryArray::new(keys, Arc::new(integers()))).unwrap(), [300, 1]);
}

#[test]
fn every_representation_of_strings_is_read() {
    let names = ["Fluid", "Solid"];
    let phases = [Phase::Liquid, Phase::Solid];
    let dictionary =
        DictionaryArray::<Int8Type>::from_iter(["unused", "Fluid", "Solid"]).slice(1, 2);
    assert_eq!(decode::<Phase>(dictionary.clone()).unwrap(), phases);
    assert_eq!(decode::<Phase>(StringViewArray::from_iter_values(names)).unwrap(), phases);
    let expected: [FixedString<5>; 2] = names.map(|name| name.parse().unwrap());
    assert_eq!(decode::<FixedString<5>>(dictionary).unwrap(), expected);
    assert_eq!(
        decode::<FixedString<5>>(LargeStringArray::from_iter_values(names)).unwrap(),
        expected
    );

    let strings = || StringArray::from(vec!["Solid", "Plasma"]);
    assert_eq!(
        decode::<Phase>(strings()).unwrap_err(),
        "row 1, field `field`: there is no variant `Plasma`"
    );
    assert!(decode::<FixedString<5>>(strings()).unwrap_err().contains("6 bytes does not fit 5"));
    assert!(decode::<char>(strings()).unwrap_err().contains("not one character"));
    assert!(decode::<f64>(strings()).unwrap_err().contains("different kinds of value"));
    assert!(decode::<FixedString<5>>(BinaryArray::from_vec(vec![b"\xFF"])).is_err());
}

#[test]
fn a_variable_length_list_must_have_the_length_of_the_array() {
    let lists = LargeListArray::from_iter_primitive::<Float64Type, _, _>([
        Some(vec![Some(0.0)]),
        Some(vec![Some(1.0), Some(2.0)]),
        Some(vec![Some(1.0), None]),
    ]);
    assert_eq!(decode::<[f32; 2]>(lists.slice(1, 1)).unwrap(), [[1.0, 2.0]]);
    assert_eq!(
        decode::<[f32; 2]>(lists.clone()).unwrap_err(),
        "row 0, field `field`: the list does not have 2 elements"
    );
    assert!(
        decode::<[f32; 2]>(lists.slice(1, 2))
            .unwrap_err()
            .starts_with("row 1, field `field[1]`: the value is null")
    );
}

#[test]
fn times_convert_between_units_only_exactly() {
    #[derive(Datatype, Debug, PartialEq)]
    struct Seconds(#[layout(datetime = "s")] i64);

    let times = TimestampMillisecondArray::from(vec![-2000, 1500]).with_timezone("+02:00");
    assert_eq!(decode::<Seconds>(times.slice(0, 1)).unwrap(), [Seconds(-2)]);
    assert!(
        decode::<Seconds>(times.clone())
            .unwrap_err()
            .starts_with("row 1, field `field`: the time does not fit")
    );
    assert_eq!(decode::<Seconds>(Date32Array::from(vec![1])).unwrap(), [Seconds(86_400)]);
    assert!(decode::<i64>(times).unwrap_err().contains("allow_guesses"));
}

#[test]
fn metadata_that_contradicts_a_field_is_a_mismatch_and_missing_metadata_a_guess() {
    #[derive(Datatype, Debug)]
    struct Grams(#[layout(unit = "g")] f64);

    let error = from_record_batch::<Grams>(&to_record_batch(&[Mass(1.0)]).unwrap()).unwrap_err();
    assert!(error.to_string().contains("different units"), "{error}");

    let described = to_record_batch(&[-1_i128]).unwrap();
    assert!(Decoder::new().allow_guesses().decode::<u128>([&described]).is_err());
    let bare = create_batch([("value", described.column(0).clone())]);
    assert!(from_record_batch::<i128>(&bare).is_err());
    assert_eq!(Decoder::new().allow_guesses().decode::<i128>([&bare]).unwrap(), [-1]);
}

#[test]
fn a_changed_struct_is_matched_by_name() {
    #[derive(Datatype, Debug, PartialEq)]
    #[repr(u32)]
    enum NewEvent {
        Added(u8),
        Hit {
            #[layout(alias = "energy")]
            deposit: Option<f64>,
            #[layout(default = 4)]
            count: u8,
        },
        Idle,
    }
    #[derive(Datatype, Debug, PartialEq)]
    struct New {
        event: NewEvent,
        #[layout(alias = "halves.0")]
        half: f64,
    }
    let batch = to_record_batch(&create_records(3)).unwrap();
    let expected = [
        New { event: NewEvent::Idle, half: 0.0 },
        New { event: NewEvent::Hit { deposit: Some(-1.0 / 7.0), count: 4 }, half: 1.0 },
    ];
    assert_eq!(Decoder::new().subset().decode::<New>([&batch.slice(0, 2)]).unwrap(), expected);
    assert!(
        from_record_batch::<New>(&batch.slice(0, 2)).unwrap_err().to_string().contains("subset()")
    );
    let error = Decoder::new().subset().decode::<New>([&batch]).unwrap_err();
    assert_eq!(error.to_string(), "row 2, field `event`: there is no variant `Named`");
}
