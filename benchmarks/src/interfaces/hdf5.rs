//! Compound datasets, beside HDF5's own transfer of as many plain bytes. Each call opens and closes
//! its file.

use std::io::Read;

use hdf5_metno::File;
use layout_runtime::{Buffer, Datatype};

use super::{RAW, Records, Work};
use crate::raw::{self, fresh};
use crate::{Bench, OURS};

pub(super) fn time<'a, S: Datatype>(bench: &mut Bench, work: &Work<'_>, records: Records<'a, S>) {
    let write = || _ = layout_hdf5::write(&create(OURS), "a", records()).unwrap();
    let read = || layout_hdf5::read::<S>(&File::open(OURS).unwrap(), "a").unwrap();
    if work.is_wanted(bench, "write-hdf5") {
        let (bytes, mut case) = (records().as_bytes(), work.case(bench, "write-hdf5"));
        case.add(OURS, |()| write(), |(), ()| read() == *records());
        case.add(RAW, |()| write_bytes(bytes), |(), ()| *read_bytes() == *bytes);
        case.run();
    }
    if work.is_wanted(bench, "read-hdf5") {
        write();
        write_bytes(work.images());
        let mut case = work.case(bench, "read-hdf5");
        case.add(OURS, |()| read(), |(), read| read == *records());
        case.add(RAW, |()| read_bytes(), |(), read| *read == *work.images());
        case.run();
    }
}

fn create(name: &str) -> File {
    File::create(fresh(name)).unwrap()
}

fn write_bytes(bytes: &[u8]) {
    create(RAW).new_dataset_builder().with_data(bytes).create("a").unwrap();
}

fn read_bytes() -> Buffer<u8> {
    let dataset = File::open(RAW).unwrap().dataset("a").unwrap();
    raw::filled(dataset.size(), |bytes| {
        dataset.as_byte_reader().unwrap().read_exact(bytes).unwrap()
    })
}
