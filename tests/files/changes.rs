//! Restarting from a file after the struct has changed.

use layout_runtime::Datatype;
use layout_runtime::file::{Reader, npy};

use crate::samples::{Species, hits};
use crate::support::{Scratch, assert_fails, encode_npy};

/// `records` saved in each way that there is. The array is called `a`, or nothing in the `.npy`.
fn saved<T: Datatype>(scratch: &Scratch, records: &[T]) -> [(Reader, &'static str); 3] {
    npy::save(scratch.path("a.npy"), records).unwrap();
    scratch.checkpoint("records.npz", |file| file.array("a", records));
    scratch.checkpoint("columns.npz", |file| file.columns("a", records));
    [("a.npy", ""), ("records.npz", "a"), ("columns.npz", "a")]
        .map(|(file, array)| (Reader::open(scratch.path(file)).unwrap(), array))
}

#[test]
fn fields_are_moved_widened_renamed_and_added() {
    #[derive(Datatype, Debug, PartialEq)]
    #[repr(C)]
    struct Newer {
        #[layout(alias = "cell")]
        site: u64,
        #[layout(default = 1.5)]
        weight: f32,
        energy: f64,
        kind: i16,
    }
    for (file, name) in saved(&Scratch::new(), &hits(4)) {
        assert_eq!(
            file.read::<Newer>(name).unwrap()[3],
            Newer { site: 21, weight: 1.5, energy: 1.5, kind: 3 }
        );
    }
}

#[test]
fn every_unexplained_difference_is_listed() {
    #[derive(Datatype, Debug)]
    struct Newer {
        kind: u8,
        momentum: f64,
        spin: i8,
    }
    for (file, name) in saved(&Scratch::new(), &hits(4)) {
        assert_fails(file.read::<Newer>(name), &[".np", "energy", "cell", "momentum", "spin"]);
    }
}

#[test]
fn stored_fields_are_dropped_only_on_request() {
    #[derive(Datatype)]
    struct Row {
        x: i64,
        y: i64,
        c: u8,
    }
    #[derive(Datatype, Debug, PartialEq)]
    struct OnlyX {
        x: i64,
    }
    for (file, name) in
        saved(&Scratch::new(), &[Row { x: 1, y: 2, c: 0 }, Row { x: 3, y: 4, c: 1 }])
    {
        let array = file.array(name).unwrap();
        assert!(array.read::<OnlyX>().is_err());
        assert_eq!(*array.field::<i64>("x").unwrap(), [1, 3]);
        assert_eq!(*array.subset().read::<OnlyX>().unwrap(), [OnlyX { x: 1 }, OnlyX { x: 3 }]);
    }
}

#[test]
fn a_value_that_does_not_fit_is_named() {
    #[derive(Datatype, Clone, Copy, Debug, PartialEq)]
    struct Counter<N> {
        total: N,
    }
    let mut records = vec![Counter { total: 1_u64 }; 40_000];
    records[39_000].total = 1000;
    for (file, name) in saved(&Scratch::new(), &records) {
        let array = file.array(name).unwrap();
        assert_fails(array.read::<Counter<u8>>(), &["record 39000", "total", "1000"]);
        assert_fails(array.read_range::<Counter<u8>>(38_000..), &["record 39000"]);
        let mut target = vec![Counter { total: 0_u8 }; 40_000];
        assert_eq!(array.read_into(&mut target).unwrap_err().records_changed(), 39_000);
        assert_eq!(target.iter().position(|counter| counter.total != 1), Some(39_000));
    }
}

#[test]
fn variants_follow_their_names() {
    #[derive(Datatype, Debug, PartialEq)]
    #[repr(i16)]
    enum Renumbered {
        Ion = -1,
        Electron = 300,
    }
    for (file, name) in saved(&Scratch::new(), &[Species::Electron, Species::Ion]) {
        assert_eq!(
            *file.read::<Renumbered>(name).unwrap(),
            [Renumbered::Electron, Renumbered::Ion]
        );
    }
}

#[test]
fn another_generator_of_the_same_size_is_refused() {
    #[derive(Datatype)]
    struct Old(#[layout(unsafe(opaque(name = "lcg/1")))] u64);
    #[derive(Datatype, Debug)]
    struct New(#[layout(unsafe(opaque(name = "pcg/1")))] u64);
    for (file, name) in saved(&Scratch::new(), &[Old(1)]) {
        assert_fails(file.read::<New>(name), &["lcg/1", "pcg/1"]);
    }
}

#[test]
fn a_numpy_string_is_read_as_bytes() {
    #[derive(Datatype, Debug, PartialEq)]
    struct Book {
        n: i64,
        title: [u8; 8],
    }
    let bytes = encode_npy(
        "[('n', '>i8'), ('title', '|S8')]",
        false,
        &[1],
        b"\0\0\0\0\0\0\0\x05Emma\0\0\0\0",
    );
    let books = npy::load::<Book>(Scratch::new().write("a.npy", &bytes)).unwrap();
    assert_eq!(*books, [Book { n: 5, title: *b"Emma\0\0\0\0" }]);
}
