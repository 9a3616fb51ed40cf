//! The `rayon` feature beside the caller's own tasks.

#![cfg(feature = "rayon")]

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::Duration;

use layout_runtime::{pack, pack_into};
use rayon::prelude::*;

const TASK_COUNT: usize = 24;
const RECORD: (u8, u64) = (1, 2);
/// 16 MiB of records, the least that runs in parallel.
const RECORD_COUNT: usize = 1 << 20;

/// Runs `test` in a pool of four threads, and fails if it deadlocks.
fn run_in_pool(test: impl FnOnce() + Send + 'static) {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap().install(test);
        sender.send(()).unwrap();
    });
    receiver.recv_timeout(Duration::from_secs(300)).expect("the test neither hangs nor panics");
}

#[test]
fn tasks_may_hold_a_mutex_around_a_large_pack() {
    run_in_pool(|| {
        let records = vec![RECORD; RECORD_COUNT];
        let output = Mutex::new(vec![0; 9 * RECORD_COUNT]);
        (0..TASK_COUNT).into_par_iter().with_max_len(1).for_each(|_| {
            pack_into(&records, &mut output.lock().unwrap()).unwrap();
        });
        assert!(output.into_inner().unwrap() == pack(&[RECORD]).repeat(RECORD_COUNT));
    });
}

#[test]
fn a_large_pack_runs_no_other_task_on_its_thread() {
    thread_local!(static IS_PACKING: Cell<bool> = const { Cell::new(false) });
    static NESTED_TASK_COUNT: AtomicUsize = AtomicUsize::new(0);
    run_in_pool(|| {
        let records = vec![RECORD; RECORD_COUNT];
        for _ in 0..4 {
            // A broadcast is queued for this very thread, which runs it the next time that it waits.
            rayon::spawn_broadcast(|_| {
                NESTED_TASK_COUNT.fetch_add(usize::from(IS_PACKING.get()), Ordering::Relaxed);
            });
            IS_PACKING.set(true);
            assert_eq!(pack(&records).len(), 9 * RECORD_COUNT);
            IS_PACKING.set(false);
        }
    });
    assert_eq!(NESTED_TASK_COUNT.load(Ordering::Relaxed), 0);
}
