//! The `rayon` feature where no thread can start. The pool is global, so this is a process of its own.

#![cfg(feature = "rayon")]

use std::io;

use layout_runtime::{Buffer, image};

#[test]
fn a_large_buffer_is_zeroed_without_a_pool() {
    let pool = rayon::ThreadPoolBuilder::new().spawn_handler(|_| Err(io::Error::other("refused")));
    assert!(pool.build_global().is_err());

    let (record, count) = ((1_u8, 2_u32), 3 << 20);
    let mut records = Buffer::from(vec![(0, 0); count]);
    records.update(|records| records.fill(record));
    assert!(records.as_bytes() == image(&[record]).repeat(count));
}
