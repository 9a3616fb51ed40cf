//! The cost of an append does not depend on the length of the dataset.
#![cfg(target_os = "linux")]

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use layout_hdf5::Records;
use layout_hdf5::hdf5::File;

static CHUNK_INDEX_SCANS: AtomicUsize = AtomicUsize::new(0);

/// Replaces the function of the shared HDF5 library, which visits every chunk, to count its calls.
// SAFETY: the signature is that of the replaced function.
#[unsafe(no_mangle)]
extern "C" fn H5Dget_storage_size(_dataset: i64) -> u64 {
    CHUNK_INDEX_SCANS.fetch_add(1, Relaxed);
    0
}

#[test]
fn large_appends_and_slices_do_not_scan_the_chunk_index() {
    let directory = tempfile::tempdir().unwrap();
    let file = File::create(directory.path().join("log.h5")).unwrap();
    let log = Records::create::<u64>(file.new_dataset_builder().chunk(4096), "log", 0..).unwrap();
    let records = vec![7_u64; 64 << 10];
    for _ in 0..3 {
        log.append(&records).unwrap();
    }
    log.write_slice(..records.len(), &records).unwrap();
    assert_eq!(CHUNK_INDEX_SCANS.load(Relaxed), 0);

    log.dataset().storage_size();
    assert_eq!(CHUNK_INDEX_SCANS.load(Relaxed), 1, "calls are not being counted");
}
