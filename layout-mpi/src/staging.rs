//! Memory for packed bytes, reused so that its pages stay mapped and in cache.

use std::cell::RefCell;
use std::mem;
use std::ops::{Deref, DerefMut};

/// Maximum bytes that a thread's pool retains between calls.
const MAX_POOLED_BYTES: usize = 64 << 20;

struct Pool {
    /// The blocks at index `n` have `2^n` bytes.
    blocks: [Vec<Vec<u8>>; usize::BITS as usize],
    pooled_bytes: usize,
}

thread_local! {
    static POOL: RefCell<Pool> =
        const { RefCell::new(Pool { blocks: [const { Vec::new() }; _], pooled_bytes: 0 }) };
}

/// A pooled heap buffer. Its initial content is that of its previous use.
#[derive(Default)]
pub struct Staging {
    block: Vec<u8>,
    len: usize,
}

impl Staging {
    #[inline]
    pub(crate) fn new(len: usize) -> Self {
        let capacity = len.next_power_of_two();
        let reused = POOL.try_with(|pool| {
            let mut pool = pool.borrow_mut();
            let block = pool.blocks[capacity.ilog2() as usize].pop()?;
            pool.pooled_bytes -= capacity;
            Some(block)
        });
        Self { block: reused.ok().flatten().unwrap_or_else(|| vec![0; capacity]), len }
    }
}

impl Deref for Staging {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.block[..self.len]
    }
}

impl DerefMut for Staging {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.block[..self.len]
    }
}

impl Drop for Staging {
    #[inline]
    fn drop(&mut self) {
        let Some(class) = self.block.len().checked_ilog2() else { return };
        // While the thread ends there may be no pool, and the block is simply freed.
        _ = POOL.try_with(|pool| {
            let mut pool = pool.borrow_mut();
            if pool.pooled_bytes + self.block.len() <= MAX_POOLED_BYTES {
                pool.pooled_bytes += self.block.len();
                pool.blocks[class as usize].push(mem::take(&mut self.block));
            }
        });
    }
}
