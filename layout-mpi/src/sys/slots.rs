//! Buffers in shared memory, which one rank packs into and another unpacks from.
//!
//! Each rank owns a few slots. A slot belongs to its owner until that sends its index to one other
//! rank, and then to that rank until it clears `is_full`. Both handovers follow the standard's pattern
//! for shared windows: access, `MPI_Win_sync`, notification, `MPI_Win_sync`, access.
//!
//! ```text
//! owner:  load !is_full, sync, set is_full, write bytes, sync, send the index
//! reader: receive the index, sync, read bytes, sync, clear is_full
//! ```

use std::cell::Cell;
use std::slice;
use std::sync::atomic::{AtomicBool, Ordering};

use mpi::topology::Communicator;

use super::running::{assert_running, lending_memory};
use super::window::SharedWindow;

const SLOT_COUNT: usize = 8;

/// Identifies one of a rank's slots.
pub(crate) type SlotIndex = u8;

/// The alignment gives the flag its own cache lines.
#[repr(C, align(128))]
struct Slot {
    bytes: [u8; Slots::LEN],
    is_full: AtomicBool,
}

/// The slots of the ranks on this node.
pub(crate) struct Slots {
    /// INVARIANT: each segment holds `SLOT_COUNT` slots from its first aligned address on.
    window: SharedWindow,
    own: *mut Slot,
    last_filled: Cell<usize>,
}

impl Slots {
    /// The bytes in a slot.
    pub(crate) const LEN: usize = 64 << 10;

    /// Collective. `None` if this rank is alone on its node, or if no window can be allocated.
    pub(crate) fn allocate(parent: &impl Communicator) -> Option<Self> {
        let len = SLOT_COUNT * size_of::<Slot>() + align_of::<Slot>();
        let window = SharedWindow::allocate(parent, len)?;
        let own = get_first_slot(&window, parent.rank() as usize).expect("a rank is on its node");
        // SAFETY: `own` is valid for `SLOT_COUNT` slots, which no other rank has been told of.
        unsafe { own.write_bytes(0, SLOT_COUNT) };
        Some(Self { window, own, last_filled: Cell::new(0) })
    }

    /// Whether `rank` is on this node.
    #[inline]
    pub(crate) fn is_shared_with(&self, rank: usize) -> bool {
        self.window.get_segment(rank).is_some()
    }

    /// Lets `fill` write `len` bytes to a free slot, if there is one.
    #[inline]
    pub(crate) fn fill(&self, len: usize, fill: impl FnOnce(&mut [u8])) -> Option<SlotIndex> {
        assert_running();
        assert!(len <= Self::LEN);
        // SAFETY: `own` is valid for `SLOT_COUNT` initialised slots of at least `len` bytes. No
        // other rank reads a slot whose flag is clear, and the last reader cleared it afterwards.
        unsafe {
            let mut indices =
                (1..=SLOT_COUNT).map(|step| (self.last_filled.get() + step) % SLOT_COUNT);
            let index = indices.find(|&n| !(*self.own.add(n)).is_full.load(Ordering::Acquire))?;
            let slot = self.own.add(index);
            self.window.sync();
            self.last_filled.set(index);
            // `fill` may run `to_repr`, which could send another message.
            (*slot).is_full.store(true, Ordering::Relaxed);
            lending_memory(|| fill(slice::from_raw_parts_mut(slot.cast(), len)));
            (*slot).is_full.store(true, Ordering::Release);
            self.window.sync();
            Some(index as SlotIndex)
        }
    }

    /// Lets `read` see the first `len` bytes of slot `index` of `rank`, and frees the slot.
    ///
    /// # Safety
    ///
    /// That rank got `index` from [`fill`](Self::fill) and sent it here, and it is used once.
    #[inline]
    pub(crate) unsafe fn drain<R>(
        &self,
        (rank, index): (usize, SlotIndex),
        len: usize,
        read: impl FnOnce(&[u8]) -> R,
    ) -> R {
        assert_running();
        assert!(len <= Self::LEN && usize::from(index) < SLOT_COUNT);
        let first = get_first_slot(&self.window, rank).expect("the sender is on this node");
        self.window.sync();
        // SAFETY: `first` is valid for `SLOT_COUNT` initialised slots of at least `len` bytes. The
        // owner does not write this one until the flag is cleared below.
        unsafe {
            let slot = first.add(index.into());
            assert!((*slot).is_full.load(Ordering::Acquire), "a sent index names a full slot");
            let result = lending_memory(|| read(slice::from_raw_parts(slot.cast(), len)));
            self.window.sync();
            (*slot).is_full.store(false, Ordering::Release);
            result
        }
    }

    /// Collective: waits until no rank of the node needs the memory, and frees it.
    pub(crate) fn free(self, idle: impl FnMut()) {
        self.window.free(idle);
    }
}

/// Mappings start at page boundaries, so every process skips the same bytes.
#[inline]
fn get_first_slot(window: &SharedWindow, rank: usize) -> Option<*mut Slot> {
    let segment = window.get_segment(rank)?;
    Some(segment.map_addr(|address| address.next_multiple_of(align_of::<Slot>())).cast())
}
