//! What is written comes back, as the same struct or a changed one.

use std::assert_matches;

use layout_hdf5::{Cause, Records, read, write};
use layout_runtime::{Align8, Buffer, Datatype, bits_eq, image};

use crate::support::{
    EVERYTHING, Everything, Hit, Slot, Species, TestFile, create_hit, create_hits,
};

#[test]
fn every_kind_of_field_comes_back_with_or_without_the_manifest() {
    let file = TestFile::new();
    let written = write(&file, "run/all", &[EVERYTHING; 3]).unwrap();
    let opened = Records::open(&file, "run/all").unwrap();
    assert_eq!(opened.layout(), Everything::LAYOUT);
    assert_eq!(opened.read::<Everything>().unwrap().as_bytes(), image(&[EVERYTHING; 3]));

    let plain = Records::without_manifest(written.dataset().clone()).unwrap();
    assert_ne!(plain.layout(), Everything::LAYOUT);
    let message = plain.read::<Everything>().unwrap_err().to_string();
    assert!(message.contains("state") && message.contains("allow_guesses"), "{message}");
    assert_eq!(
        plain.allow_guesses().read::<Everything>().unwrap().as_bytes(),
        image(&[EVERYTHING; 3])
    );
}

#[test]
fn records_need_not_be_structs() {
    fn comes_back<T: Datatype>(records: &[T]) -> bool {
        let file = TestFile::new();
        let written = write(&file, "x", records).unwrap();
        let plain = Records::without_manifest(written.dataset().clone()).unwrap().allow_guesses();
        bits_eq(&read(&file, "x").unwrap(), records) && bits_eq(&plain.read().unwrap(), records)
    }
    #[derive(Datatype)]
    #[repr(u8, align(4))]
    enum Aligned {
        Only = 3,
    }
    assert!(comes_back(&[1.5_f32, f32::NAN]));
    assert!(comes_back(&[[[1_u8, 2], [3, 4]]]));
    assert!(comes_back(&[Align8(true), Align8(false)]));
    assert!(comes_back(&[Align8((1_u8,))]));
    assert!(comes_back(&[Species::Ion]));
    assert!(comes_back(&[Slot::Empty, Slot::Full(1)]));
    assert!(comes_back(&[Aligned::Only]));
    assert!(comes_back(&[u128::MAX]));
    assert!(comes_back::<Hit>(&[]));
}

#[test]
fn members_have_their_real_offsets() {
    let datatype = layout_hdf5::datatype::<Hit>().unwrap();
    let members = datatype.compound_members().unwrap();
    let found: Vec<_> =
        members.iter().map(|member| (member.name.as_str(), member.offset)).collect();
    assert_eq!((datatype.size(), found), (24, vec![("alive", 0), ("energy", 8), ("id", 16)]));
}

#[test]
fn no_stale_padding_reaches_the_file() {
    let mut records = create_hits(0..100);
    for record in &mut records {
        // SAFETY: bytes 1 to 7 of a `Hit` are padding, which may hold anything.
        unsafe { (&raw mut *record).cast::<u8>().add(1).copy_from(b"SECRET!".as_ptr(), 7) };
    }
    let file = TestFile::new();
    write(&file, "contiguous", &records).unwrap();
    let chunked = Records::create::<Hit>(file.new_dataset_builder().chunk(64), "chunked", 100);
    chunked.unwrap().write(&records).unwrap();
    let whole = Records::create::<Hit>(file.new_dataset_builder(), "buffer", 100).unwrap();
    assert!(whole.write_buffer(&Buffer::from(&records[1..])).is_err());
    whole.write_buffer(&Buffer::from(records.clone())).unwrap();
    drop(whole);
    let (_directory, path) = file.close();

    let bytes = std::fs::read(path).unwrap();
    let occurrences =
        |needle: &[u8]| bytes.windows(needle.len()).filter(|at| *at == needle).count();
    assert_eq!(occurrences(b"SECRET"), 0);
    assert_eq!(occurrences(&image(&records[..64])), 3);
}

#[derive(Datatype, Debug, PartialEq)]
struct Changed {
    #[layout(alias = "id")]
    number: u16,
    #[layout(default = 2)]
    charge: i8,
    energy: f32,
}

#[test]
fn a_changed_struct_is_read_by_name() {
    let file = TestFile::new();
    let stored = write(&file, "hits", &create_hits(0..70_000)).unwrap();
    let error = stored.read::<Changed>().unwrap_err();
    let Cause::Mismatch(mismatch) = error.cause() else { panic!("{error}") };
    assert_eq!(mismatch.obstacles().map(|row| row.path()).collect::<Vec<_>>(), ["alive"]);

    let stored = stored.subset();
    let changed = stored.read_slice::<Changed>(..60_000).unwrap();
    assert_eq!(changed[59_999], Changed { number: 59_999, charge: 2, energy: 29_999.5 });
    let message = stored.read::<Changed>().unwrap_err().to_string();
    let expected = "test.h5: dataset `/hits`: record 65536 of Changed, field `number`: \
                    65536 does not fit u16 exactly";
    assert!(message.ends_with(expected), "{message}");
    assert_eq!(*stored.field::<u64>(5..7, "id").unwrap(), [5, 6]);
}

#[test]
fn the_manifest_tells_opaque_states_apart() {
    #[derive(Datatype, Debug)]
    struct Other {
        // SAFETY: an integer has no padding and no invalid patterns.
        #[layout(unsafe(opaque(name = "pcg/1")))]
        state: u64,
    }
    let file = TestFile::new();
    let error = write(&file, "all", &[EVERYTHING]).unwrap().subset().read::<Other>().unwrap_err();
    assert!(error.to_string().contains("opaque state of another name"), "{error}");
}

#[test]
fn another_layout_is_written_by_name_or_not_at_all() {
    #[derive(Datatype, Clone, Copy)]
    struct Wide {
        id: u64,
        energy: f32,
        alive: bool,
    }
    let file = TestFile::new();
    let stored = write(&file, "hits", &create_hits(0..100_000)).unwrap();
    let mut wide = vec![Wide { id: 3, energy: 1.5, alive: true }; 100_000];
    wide[99_999].id = u64::MAX;
    let error = stored.write(&wide).unwrap_err();
    assert_matches!(error.cause(), Cause::Value(error) if error.record() == 99_999);
    assert_eq!(*stored.read::<Hit>().unwrap(), create_hits(0..100_000));

    stored.write_slice(1..3, &wide[..2]).unwrap();
    assert_eq!(
        *stored.read_slice::<Hit>(..4).unwrap(),
        [create_hit(0), create_hit(3), create_hit(3), create_hit(3)]
    );
}
