//! Files beyond 4 GiB, and the memory that they take. Run each test alone, in a release build.
#![cfg(all(target_os = "linux", target_pointer_width = "64"))]

#[path = "files/samples.rs"]
#[allow(dead_code, reason = "shared with the other tests of files")]
mod samples;
#[path = "files/support.rs"]
#[allow(dead_code, reason = "shared with the other tests of files")]
mod support;

use std::fs;

use layout_runtime::file::{Reader, Stored, npy};
use layout_runtime::{Buffer, bits_eq};

use crate::samples::{Hit, hits};
use crate::support::{Scratch, python};

/// Repeated to make 5 GiB. It is a prime, so that no block is like the next.
const PERIOD: usize = 10_007;
const REPEATS: usize = (5 << 30) / size_of::<Hit>() / PERIOD + 1;

fn read_memory_status(measure: &str) -> usize {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with(measure)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<usize>().unwrap() << 10
}

/// Runs `job`, and checks its peak memory beyond the `result_len` bytes that it returns.
fn run_within_32_mib<R>(name: &str, result_len: usize, job: impl FnOnce() -> R) -> R {
    fs::write("/proc/self/clear_refs", "5").unwrap();
    let before = read_memory_status("VmRSS");
    let result = job();
    let extra = read_memory_status("VmHWM").saturating_sub(before + result_len);
    println!("{name}: {:.1} MiB", extra as f64 / f64::from(1 << 20));
    assert!(extra < 32 << 20);
    result
}

#[test]
#[ignore = "needs 10 GiB of disk, and a Python with NumPy in $PYTHON"]
fn streamed() {
    let (scratch, period) = (Scratch::new(), hits(PERIOD));
    let path = run_within_32_mib("save in slices", 0, || {
        scratch.checkpoint("a.npz", |file| {
            let mut array = file.begin("hits", &[REPEATS, PERIOD], Stored::AsRecords)?;
            (0..REPEATS).try_for_each(|_| array.append(&period))?;
            array.finish()?;
            file.value("after", &7_u8)
        })
    });
    let open = || Reader::open(&path).unwrap();
    run_within_32_mib("scrub", 0, || open().scrub_to(&path, |_| {}).unwrap());
    run_within_32_mib("load in chunks", 0, || {
        let file = open();
        let array = file.array("hits").unwrap();
        let chunks = array.chunks::<Hit>(PERIOD).unwrap().map(Result::unwrap);
        assert_eq!(chunks.filter(|chunk| bits_eq(chunk, &period)).count(), REPEATS);
        assert_eq!(*array.read_range::<Hit>(array.count() - 1..).unwrap(), period[PERIOD - 1..]);
    });
    let check = "import sys, numpy; file = numpy.load(sys.argv[1]); \
                 assert file['after'] == 7 and file.zip.testzip() is None";
    assert!(python().args(["-c", check]).arg(&path).status().unwrap().success());
}

#[test]
#[ignore = "needs 10 GiB of disk and of memory"]
fn whole() {
    let (scratch, period) = (Scratch::new(), hits(PERIOD));
    let mut records = Buffer::with_capacity(REPEATS * PERIOD);
    (0..REPEATS).for_each(|_| records.extend_from_slice(&period));
    for (name, array) in [("npy", ""), ("records", "a"), ("columns", "a")] {
        let path = scratch.path(name);
        run_within_32_mib(&format!("save {name}"), 0, || match name {
            "npy" => npy::save(&path, &records).unwrap(),
            "records" => _ = scratch.checkpoint(name, |file| file.array(array, &records)),
            _ => _ = scratch.checkpoint(name, |file| file.columns(array, &records)),
        });
        let len = std::mem::take(&mut records).as_bytes().len();
        let load = || Reader::open(&path).unwrap().read::<Hit>(array).unwrap();
        records = run_within_32_mib(&format!("load {name}"), len, load);
        assert_eq!(records.chunks(PERIOD).filter(|chunk| bits_eq(chunk, &period)).count(), REPEATS);
        fs::remove_file(path).unwrap();
    }
}
