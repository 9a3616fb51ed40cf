//! What the messages of one communicator share: the channel for bodies, slots and tags.

use std::cell::Cell;

use super::progress::make_progress;
use super::tags::Tags;
use crate::payload::Source;
use crate::sys::{Channel, Route, SlotIndex, Slots, Transfer, may_wait};

/// The chunks in flight when both ranks are waiting.
pub(super) const CHUNKS_IN_FLIGHT: usize = 4;

/// Dropping it is collective.
pub(crate) struct Transport {
    /// Carries bodies and collective calls.
    pub channel: Channel,
    slots: Option<Slots>,
    pub(super) tags: Tags,
    /// The number of heads that this rank has sent, minus those that it has received.
    pub head_balance: Cell<i64>,
}

impl Transport {
    pub(crate) fn new(channel: Channel, slots: Option<Slots>) -> Self {
        Self { channel, slots, tags: Tags::up_to(Channel::max_tag()), head_balance: Cell::new(0) }
    }

    pub(crate) fn uses_shared_memory(&self) -> bool {
        self.slots.is_some()
    }

    pub(crate) fn shares_memory_with(&self, rank: usize) -> bool {
        self.slots.as_ref().is_some_and(|slots| slots.is_shared_with(rank))
    }

    #[inline]
    pub(super) fn count_heads(&self, sent: i64) {
        self.head_balance.update(|balance| balance + sent);
    }

    /// Whether chunks on `route` can go through shared memory.
    #[inline]
    pub(super) fn is_node_local(&self, route: Route) -> bool {
        self.slots.as_ref().zip(route.rank).is_some_and(|(slots, rank)| slots.is_shared_with(rank))
    }

    /// Packs `len` bytes of `source` from `start` on into a slot, if one is free and large enough.
    pub(super) fn fill_slot(
        &self,
        source: &impl Source,
        start: usize,
        len: usize,
    ) -> Option<SlotIndex> {
        let fits = size_of::<SlotIndex>() < len && len <= Slots::LEN;
        // On cache lines that another core has read, one block copy is so much faster than a
        // kernel's stores that it pays to pack in private memory first.
        self.slots.as_ref().filter(|_| fits)?.fill(len, |slot| match source.is_contiguous() {
            true => source.pack(start, slot),
            false => slot.copy_from_slice(&source.stage(start, len)),
        })
    }

    /// Lets `read` see `len` bytes in a rank's slot, and frees the slot.
    ///
    /// # Safety
    ///
    /// That rank got the index from [`fill_slot`](Self::fill_slot) and sent it here, and it is
    /// used once.
    pub(super) unsafe fn drain_slot<R>(
        &self,
        slot: (usize, SlotIndex),
        len: usize,
        read: impl FnOnce(&[u8]) -> R,
    ) -> R {
        // SAFETY: the caller guarantees that `slot` was sent to this rank, and is used once.
        unsafe { self.slots.as_ref().expect("the sender is on this node").drain(slot, len, read) }
    }

    /// Waits for a chunk, and lets `read` see it, whether it came in the transfer or in a slot.
    pub(super) fn read_chunk<R>(
        &self,
        mut chunk: Transfer,
        idle: impl FnMut(),
        read: impl FnOnce(&[u8]) -> R,
    ) -> R {
        let (bytes, receipt) = (chunk.wait(idle), chunk.receipt());
        if receipt.len == bytes.len() {
            return read(&bytes);
        }
        // SAFETY: `Tags` keeps other bodies off this tag, so only a slot index is shorter than its
        // chunk. The transfer is consumed, so the index is used once.
        unsafe { self.drain_slot((receipt.from, bytes[0]), bytes.len(), read) }
    }
}

impl Drop for Transport {
    fn drop(&mut self) {
        match self.slots.take() {
            Some(slots) if may_wait() => slots.free(make_progress),
            unusable => std::mem::forget(unusable),
        }
    }
}
