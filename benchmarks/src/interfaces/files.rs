//! Saving and loading in the page cache, beside one `write` or `read` of the records' bytes.

use layout_runtime::file::{Checkpoint, Durability, Reader, npy};
use layout_runtime::{Buffer, Datatype};

use super::{RAW, Records, Work};
use crate::raw::{self, fresh};
use crate::{Bench, Case, OURS};

const FORMATS: [&str; 3] = ["npy", "checkpoint", "columns"];

pub(super) fn time<'a, S: Datatype, N: Datatype>(
    bench: &mut Bench,
    work: &Work<'_>,
    records: Records<'a, S>,
) {
    for format in FORMATS {
        let [saving, loading] = ["save", "load"].map(|verb| format!("{verb}-{format}"));
        if work.is_wanted(bench, &saving) {
            let (records, mut case) = (records(), work.case(bench, &saving));
            case.add(OURS, |()| save(format, records), |(), ()| load() == *records);
            against_write(case, records.as_bytes());
        }
        if work.is_wanted(bench, &loading) {
            save(format, records());
            let mut case = work.case(bench, &loading);
            case.add(OURS, |()| load(), |(), loaded| loaded == *records());
            against_read(case, work.images());
        }
    }
    if work.is_wanted(bench, "load-changed") {
        save("npy", records());
        let (expected, mut case) = (work.widened(), work.case(bench, "load-changed"));
        case.add(OURS, |()| load::<N>(), |(), loaded| *loaded.as_bytes() == *expected);
        against_read(case, &expected);
    }
}

fn save<T: Datatype>(format: &str, records: &[T]) {
    if format == "npy" {
        return npy::save_with(fresh(OURS), records, &[records.len()], Durability::Unsynced)
            .unwrap();
    }
    let mut checkpoint = Checkpoint::create(fresh(OURS)).unwrap();
    match format {
        "columns" => checkpoint.columns("a", records).unwrap(),
        _ => checkpoint.array("a", records).unwrap(),
    }
    checkpoint.commit_with(Durability::Unsynced).unwrap();
}

fn load<T: Datatype>() -> Buffer<T> {
    Reader::open(OURS).unwrap().arrays().next().unwrap().unwrap().read().unwrap()
}

fn write(bytes: &[u8]) {
    let write = raw::Write { allocates: bytes.len() > 1 << 20, renames: true, syncs: false };
    write.run(fresh(RAW), bytes).unwrap();
}

fn against_write<'a>(mut case: Case<'a, ()>, bytes: &'a [u8]) {
    case.add(RAW, |()| write(bytes), |(), ()| *raw::read(RAW) == *bytes);
    case.run();
}

fn against_read(mut case: Case<'_, ()>, bytes: &[u8]) {
    write(bytes);
    case.add(RAW, |()| raw::read(RAW), |(), read| *read == *bytes);
    case.run();
}
