//! An exchange of files with the real NumPy, which `.ci/numpy` runs.

use layout_runtime::file::{Reader, npy};
use layout_runtime::{Datatype, bits_eq};

use crate::edited::{NEW, NewKind, OLD, Particle, Weighted};
use crate::kinds::{create_samples, fill_version_2};
use crate::samples::{Everything, Hit, everything, fill, hits, wide};
use crate::support::{Scratch, python};

#[test]
#[ignore = "needs a Python with NumPy in $PYTHON"]
fn numpy_reads_our_files_and_we_read_its() {
    let scratch = Scratch::new();
    npy::save(scratch.path("everything.npy"), &everything()).unwrap();
    npy::save_shaped(scratch.path("hits.npy"), &hits(6), &[2, 3]).unwrap();
    scratch.checkpoint("checkpoint.npz", fill);
    scratch.checkpoint("wide.npz", |file| file.array("wide", &wide()));

    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files/exchange.py");
    assert!(python().arg(script).arg(scratch.path("")).status().unwrap().success());

    let open = |name| Reader::open(scratch.path(name)).unwrap();
    // `np.save` drops the description in the header.
    assert!(bits_eq(&open("resaved.npy").allow_guesses().read("").unwrap(), &everything()));
    let edited = open("edited.npz");
    assert_eq!(edited.value::<u64>("step").unwrap(), 1235);
    assert_eq!(*edited.read::<Everything>("columns").unwrap(), everything()[..2]);
    assert_eq!(edited.array("records").unwrap().layout(), Everything::LAYOUT);
    for file in ["savez.npz", "savez_compressed.npz"].map(open) {
        file.verify().unwrap();
        assert_eq!(*file.read::<Hit>("swapped_fortran").unwrap(), *hits(6));
        assert!(file.read::<u32>("large_fortran").unwrap().into_iter().eq(0..130 * 140 * 150));
        assert!(*file.read::<u8>("zeros").unwrap() == *vec![0; 50_000_000]);
        assert_eq!(file.value::<f64>("größe").unwrap(), 2.5);
    }
}

#[test]
#[ignore = "needs a Python with NumPy in $PYTHON"]
fn numpy_reads_the_newer_kinds_and_edits_a_checkpoint() {
    let scratch = Scratch::new();
    npy::save(scratch.path("samples.npy"), &create_samples()).unwrap();
    scratch.checkpoint("v2.npz", fill_version_2);
    scratch.checkpoint("particles.npz", |file| {
        file.array("joined", &OLD)
            .and(file.array("converted", &OLD))
            .and(file.columns("columns", &OLD))
    });
    let run_script = |phase| {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files/kinds.py");
        assert!(python().arg(script).arg(scratch.path("")).arg(phase).status().unwrap().success());
    };
    run_script("write");

    let open = |name| Reader::open(scratch.path(name)).unwrap();
    for file in ["edited.npz", "edited_compressed.npz"].map(open) {
        assert_eq!(*file.read::<Particle<NewKind>>("joined").unwrap(), [NEW, NEW].concat());
        assert_eq!(*file.read::<Particle<NewKind>>("converted").unwrap(), NEW);
        let expected = Weighted { kind: NewKind::Proton, energy: 2.0, weight: 6.0 };
        assert_eq!(file.read::<Weighted>("columns").unwrap()[1], expected);
    }
    for file in ["dirty.npz", "dirty_compressed.npz"].map(open) {
        file.scrub_to(file.path(), |_| {}).unwrap();
    }
    run_script("check");
}
