//! The example of the tutorial.

use std::path::Path;

use layout_runtime::file::CheckpointStore;
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use crate::faults::{Fault, Operation};
use crate::support::*;

const STEP_COUNT: u64 = 62;

/// Runs the example, and returns what it printed if it succeeded.
fn run(rank_count: usize, directory: &Path, fault: Option<&Fault>) -> Option<String> {
    let mut launcher = make_launcher(rank_count, &find_example("particle_in_cell"));
    launcher.arg(directory).arg(STEP_COUNT.to_string());
    let output = launcher.envs(fault.into_iter().flat_map(Fault::environment)).output().unwrap();
    assert_ne!(output.status.code(), Some(TIMEOUT_EXIT_CODE));
    assert_eq!(output.status.success(), !fault.is_some_and(Fault::was_injected), "{output:?}");
    output.status.success().then(|| String::from_utf8(output.stdout).unwrap())
}

/// The latest step, and the images of its cells and of its particles. The particles are sorted, and
/// each holds its id, so equal lists pair them by id.
fn read_state(directory: &Path) -> (u64, Vec<Vec<u8>>, Vec<Vec<u8>>) {
    let latest = CheckpointStore::open(directory).unwrap().open_latest().unwrap().unwrap();
    assert!(latest.skipped.is_empty());
    let [cells, mut particles] = ["cells", "particles"].map(|name| {
        let array = latest.reader.array(name).unwrap();
        let mut images = array.images().unwrap();
        let bytes = images.next_records(array.count()).unwrap().unwrap().bytes;
        bytes.chunks(array.layout().size()).map(Vec::from).collect::<Vec<_>>()
    });
    particles.sort();
    (latest.step, cells, particles)
}

#[test]
fn a_run_that_is_killed_and_resumed_ends_bit_for_bit_as_an_unbroken_one() {
    let [unbroken, resumed] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let expected_output = run(2, unbroken.path(), None).unwrap();

    let (mut rng, mut steps) = (Xoshiro256PlusPlus::seed_from_u64(13), Vec::new());
    for rank_count in [4, 4, 4, 3] {
        // These ranks flush once for each checkpoint, so each run commits one to three.
        let (rank, ordinal) =
            (1 + rng.next_u64() as usize % (rank_count - 1), 2 + rng.next_u64() % 3);
        let fault = Fault::new(&resumed, Operation::Flush, ordinal as usize).kill().rank(rank);
        assert!(run(rank_count, resumed.path(), Some(&fault)).is_none());
        steps.push(read_state(resumed.path()).0);
    }
    assert!(steps.is_sorted_by(|before, after| before < after) && steps[3] < STEP_COUNT);

    let output = run(1, resumed.path(), None).unwrap();
    assert_eq!(output, format!("resuming after step {}\n{expected_output}", steps[3]));
    let expected = read_state(unbroken.path());
    assert_eq!((expected.0, expected.2.len()), (STEP_COUNT, 600));
    assert!(read_state(resumed.path()) == expected);
}
