//! The paths that only many records take: vectors, blocks, streaming and threads.

use layout_runtime::convert::{self, Columns, Conversion, Converter, Matching};
use layout_runtime::layout::{Field, Kind};
use layout_runtime::{Datatype, Layout, bits_eq, image, inspect};

use crate::generator::Random;

#[derive(Clone, Copy, Datatype)]
#[repr(u8)]
enum Wide {
    Empty,
    Count { count: i64 },
    Flag { flag: bool },
}

#[derive(Clone, Copy, Datatype)]
#[repr(u16)]
enum Narrow {
    Flag { flag: bool },
    Empty,
    Count { count: i32 },
}

#[derive(Clone, Copy, Datatype)]
#[repr(C)]
struct Old<E> {
    is_on: bool,
    samples: [i64; 11],
    event: E,
}

#[derive(Clone, Copy, Datatype)]
#[repr(C)]
struct New<E> {
    event: E,
    samples: [i32; 11],
    is_on: bool,
}

/// Enough records to be out of cache.
const UNCACHED_COUNT: usize = (17 << 20) / size_of::<Old<u8>>();

fn create_old<E>(index: usize, event: E) -> Old<E> {
    let samples = std::array::from_fn(|element| element as i64 - index as i64);
    Old { is_on: index.is_multiple_of(3), samples, event }
}

fn create_new<E>(index: usize, event: E) -> New<E> {
    let Old { is_on, samples, event } = create_old(index, event);
    New { event, samples: samples.map(|sample| sample as i32), is_on }
}

fn create_events(index: usize) -> (Wide, Narrow) {
    match index * index % 7 {
        0 | 4 => (Wide::Count { count: index as i64 }, Narrow::Count { count: index as i32 }),
        1 => (Wide::Flag { flag: index % 2 == 1 }, Narrow::Flag { flag: index % 2 == 1 }),
        _ => (Wide::Empty, Narrow::Empty),
    }
}

/// `stored` converts to `expected`, with and without a type. A record that `corrupt` has
/// modified fails at `field`, and those before it are delivered.
fn assert_converts<A: Datatype, B: Datatype>(
    mut stored: Vec<A>,
    expected: &[B],
    corrupt: impl Fn(&mut A),
    field: &str,
) {
    let conversion = Conversion::new(A::LAYOUT, B::LAYOUT, Matching::Exact).unwrap();
    let converter = Converter::<B>::new(A::LAYOUT, Matching::Exact).unwrap();
    let (bytes, clean) = (image(&stored), image(expected));
    let mut images = vec![0xBE; clean.len()];
    conversion.convert(&bytes, &mut images).unwrap();
    assert!(images == clean);
    assert!(converter.convert(&bytes).unwrap() == *expected);

    let (count, failing) = (stored.len(), stored.len() / 3 * 2);
    [failing, count - 1].into_iter().for_each(|index| corrupt(&mut stored[index]));
    let (bytes, delivered) = (image(&stored), failing * size_of::<B>());
    images.fill(0xBE);
    let error = conversion.convert(&bytes, &mut images).unwrap_err();
    assert_eq!((error.record(), error.field()), (failing, field));
    assert!(images[..delivered] == clean[..delivered]);
    let mut records = Default::default();
    assert_eq!(converter.append(&bytes, count, &mut records), Err(error));
    assert!(records == expected[..failing]);
}

#[test]
fn each_element_of_an_array_is_checked() {
    for (count, element) in (0..11).map(|element| (300, element)).chain([(UNCACHED_COUNT, 9)]) {
        let stored = (0..count).map(|index| create_old(index, index as u8)).collect();
        let expected: Vec<_> = (0..count).map(|index| create_new(index, index as u8)).collect();
        let corrupt = |record: &mut Old<u8>| record.samples[element] = 1 << 31;
        assert_converts(stored, &expected, corrupt, &format!("samples[{element}]"));
    }
}

#[test]
fn variants_keep_their_records() {
    for count in [4, 300, UNCACHED_COUNT] {
        let stored = (0..count).map(|index| create_old(index, create_events(index).0)).collect();
        let expected: Vec<_> =
            (0..count).map(|index| create_new(index, create_events(index).1)).collect();
        let corrupt = |record: &mut Old<Wide>| record.event = Wide::Count { count: i64::MIN };
        assert_converts(stored, &expected, corrupt, "event.Count.count");
    }
}

fn assert_splits_and_joins<E: Datatype>(event: impl Fn(usize) -> E) {
    let records: Vec<_> =
        (0..UNCACHED_COUNT).map(|index| create_old(index, event(index))).collect();
    let expected = [
        records.iter().map(|record| record.is_on.into()).collect(),
        image(&records.iter().map(|record| record.samples).collect::<Vec<_>>()),
        image(&(0..UNCACHED_COUNT).map(&event).collect::<Vec<_>>()),
    ];
    assert!(convert::split(&records).iter().map(|column| column.as_bytes()).eq(&expected));
    assert!(bits_eq(&convert::join(&expected).unwrap(), &records));
    assert!(convert::field::<E, _>(&records, "event").unwrap().as_bytes() == expected[2]);

    let (columns, clean) = (Columns::new(Old::<E>::LAYOUT), image(&records));
    let mut split = expected.each_ref().map(|column| vec![0xBE; column.len()]);
    columns.split(&clean, &mut split).unwrap();
    assert!(split == expected);
    let mut joined = vec![0xBE; clean.len()];
    columns.join(&split, &mut joined).unwrap();
    assert!(joined == clean);

    split[0][UNCACHED_COUNT - 5] = 2;
    assert_eq!(
        convert::join::<Old<E>>(&split).err().map(|error| error.record()),
        Some(UNCACHED_COUNT - 5)
    );
}

#[test]
fn many_records_split_and_join() {
    assert_splits_and_joins(|index| index as u16);
    assert_splits_and_joins(|index| create_events(index).0);
}

/// Whether `image` is a value. Marks the bytes that are known to be its padding.
fn inspect_naively(layout: &Layout, image: &[u8], padding: &mut [bool]) -> bool {
    let mut fields = |fields: &[Field], data: usize| {
        padding[data..layout.size()].fill(true);
        fields.iter().fold(true, |is_valid, field| {
            let offset = field.offset();
            padding[offset..][..field.size()].fill(false);
            is_valid & inspect_naively(field.layout(), &image[offset..], &mut padding[offset..])
        })
    };
    match layout.kind() {
        Kind::Scalar(scalar) => scalar.admits(scalar.read(image)),
        Kind::Struct(all) => fields(all, 0),
        Kind::Wrapper(wrapper) => fields(wrapper.fields(), 0),
        Kind::Enum(description) => match description.variant(description.tag().read(image)) {
            Some(variant) => fields(variant.fields(), description.tag().size()),
            None if layout.has_data_enum() => false,
            None => !fields(&[], description.tag().size()),
        },
        Kind::Array(array) => (0..array.count()).fold(true, |is_valid, index| {
            let offset = index * array.element().size();
            is_valid & inspect_naively(array.element(), &image[offset..], &mut padding[offset..])
        }),
        Kind::Opaque(opaque) => {
            opaque.holes().iter().for_each(|hole| padding[hole.clone()].fill(true));
            true
        }
    }
}

/// Changes one byte of some clean records at a time.
fn assert_inspection_matches_oracle(layout: &Layout, clean: &[u8], random: &mut Random) -> usize {
    let (size, mut detected_count) = (layout.size(), 0);
    for _ in 0..30 {
        let (mut images, offset) = (clean.to_vec(), random.below(clean.len()));
        images[offset] = random.pick(&[1, 2, 3, 4, 0x80, 0xFF]);
        let (record, mut padding) = (offset / size, vec![false; size]);
        let is_valid = inspect_naively(layout, &images[record * size..], &mut padding);
        let failed = inspect::check(layout, &images).err().map(|error| error.record());
        assert_eq!(failed, (!is_valid).then_some(record), "byte {offset} of\n{layout}");

        let mut expected = images.clone();
        let bytes = expected[record * size..].iter_mut().zip(padding);
        bytes.filter(|(_, is_padding)| *is_padding).for_each(|(byte, _)| *byte = 0);
        let dirty = inspect::dirty_padding(layout, &images).unwrap().next().map(|it| it.record);
        assert_eq!(dirty, (expected != images).then_some(record), "byte {offset} of\n{layout}");
        inspect::scrub(layout, &mut images).unwrap();
        assert!(images == expected, "byte {offset} of\n{layout}");
        detected_count += usize::from(!is_valid || dirty.is_some());
    }
    detected_count
}

#[test]
fn one_corrupt_byte_is_found_in_any_record() {
    let mut detected_count = 0;
    for seed in 0..300 {
        let mut random = Random::new(seed);
        let related = random.generate_pair(1 + seed as usize % 3);
        let layout = &related.layouts[1];
        let count = random.pick(&[1, 2, 5, 37]);
        let [_, clean] = random.generate_records(&related, count);
        if !clean.is_empty() {
            detected_count += assert_inspection_matches_oracle(layout, &clean, &mut random);
        }
    }
    assert!(detected_count > 1000, "{detected_count}");
}

#[test]
fn one_corrupt_byte_is_found_among_tags_that_count_from_zero() {
    fn assert_detects<T: Datatype>(value: impl Fn(usize) -> T) {
        for count in (1..12).chain([500]) {
            let clean = image(&(0..count).map(&value).collect::<Vec<_>>());
            let detected_count =
                assert_inspection_matches_oracle(T::LAYOUT, &clean, &mut Random::new(count as u64));
            assert!(detected_count > 0);
        }
    }
    assert_detects(|index| create_events(index).1);
    assert_detects(|index| (create_events(index).0, index % 2 == 0));
    assert_detects(|index| [(create_events(index).1, true); 3]);
    assert_detects(|index| ([create_events(index).1; 19], [index % 2 == 0; 37]));
}
