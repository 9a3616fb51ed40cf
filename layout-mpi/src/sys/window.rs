//! An MPI shared-memory window over the ranks of one node.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::ptr;

use mpi::collective::SystemOperation;
use mpi::ffi::{self, MPI_Aint, MPI_Win};
use mpi::topology::{Communicator, SimpleCommunicator};
use mpi::traits::{AsRaw, CommunicatorCollectives};

use super::transfer::Request;

const SUCCESS: c_int = ffi::MPI_SUCCESS as c_int;

/// Bytes of `/dev/shm` for each rank that a window must leave free. The libraries' own segments are
/// sparse files there, and touching one on a full file system raises `SIGBUS`.
const RESERVED_BYTES_PER_RANK: u64 = 4 << 20;

/// A window in the unified memory model, inside a passive-target epoch for its whole life.
pub(super) struct SharedWindow {
    node: SimpleCommunicator,
    handle: MPI_Win,
    /// The start of each segment, by its owner's rank in the parent communicator.
    segments: BTreeMap<usize, *mut u8>,
}

impl SharedWindow {
    /// Collective: allocates a segment of `len` bytes for each rank of this node.
    ///
    /// Returns `None` on all of them if there is only one, or if any cannot use the window.
    pub(super) fn allocate(parent: &impl Communicator, len: usize) -> Option<Self> {
        let node = parent.split_shared(parent.rank());
        // A lack of space must be found first: in Open MPI it fails the allocation on one rank and
        // blocks the others.
        if node.size() == 1 || !holds_on_all(&node, has_free_space(node.size(), len)) {
            return None;
        }
        let mut base = ptr::null_mut::<u8>();
        // SAFETY: `node` is alive, and `base` and `handle` are valid for one write each.
        let (handle, code) = unsafe {
            let (mut handle, info) = (ffi::RSMPI_WIN_NULL, ffi::RSMPI_INFO_NULL);
            let (comm, base) = (node.as_raw(), (&raw mut base).cast());
            ffi::MPI_Comm_set_errhandler(comm, ffi::RSMPI_ERRORS_RETURN);
            let code = ffi::MPI_Win_allocate_shared(len as _, 1, info, comm, base, &mut handle);
            ffi::MPI_Comm_set_errhandler(comm, ffi::RSMPI_ERRORS_ARE_FATAL);
            (handle, code)
        };
        // Freeing is collective, so a window that only some ranks obtained is leaked.
        if !holds_on_all(&node, code == SUCCESS) {
            return None;
        }
        let mut ranks = vec![0; node.size() as usize];
        node.all_gather_into(&parent.rank(), &mut ranks[..]);
        let mut window = Self { node, handle, segments: BTreeMap::new() };
        let is_usable = window.map_segments(&ranks, len) && window.is_unified();
        if !holds_on_all(&window.node, is_usable) {
            // SAFETY: the window is alive, is in no epoch, and is not used again.
            unsafe { ffi::MPI_Win_free(&mut window.handle) };
            return None;
        }
        // SAFETY: the window is alive, and no rank ever requests an exclusive lock on it.
        unsafe { ffi::MPI_Win_lock_all(ffi::MPI_MODE_NOCHECK as c_int, handle) };
        Some(window)
    }

    /// Looks up the segment of each of `ranks`, and returns whether all have `len` bytes.
    fn map_segments(&mut self, ranks: &[c_int], len: usize) -> bool {
        // SAFETY: the window is alive.
        unsafe { ffi::MPI_Win_set_errhandler(self.handle, ffi::RSMPI_ERRORS_RETURN) };
        let is_mapped = (0..).zip(ranks).all(|(node_rank, &rank)| {
            let (mut size, mut unit, mut base) = (0, 0, ptr::null_mut::<u8>());
            // SAFETY: `node_rank` belongs to the window, and the outputs are valid for one write.
            let code = unsafe {
                let base = (&raw mut base).cast();
                ffi::MPI_Win_shared_query(self.handle, node_rank, &mut size, &mut unit, base)
            };
            self.segments.insert(rank as usize, base);
            code == SUCCESS && size >= len as MPI_Aint
        });
        // SAFETY: the window is alive.
        unsafe { ffi::MPI_Win_set_errhandler(self.handle, ffi::RSMPI_ERRORS_ARE_FATAL) };
        is_mapped
    }

    /// MPI defines loads and stores to another rank's segment only in the unified model.
    fn is_unified(&self) -> bool {
        /// The value in MPICH 4.0, whose bindings lack the name. Any other library's shadows it.
        #[allow(dead_code)]
        const MPI_WIN_UNIFIED: u32 = 2;
        let (mut model, mut is_set) = (ptr::null::<c_int>(), 0);
        // SAFETY: the window is alive, and this attribute is a pointer to an `int` that it owns.
        unsafe {
            use ffi::*;
            let key = MPI_WIN_MODEL as c_int;
            MPI_Win_get_attr(self.handle, key, (&raw mut model).cast(), &mut is_set);
            model.as_ref() == Some(&(MPI_WIN_UNIFIED as c_int))
        }
    }

    /// The start of the segment of `rank`, if that rank is on this node.
    #[inline]
    pub(super) fn get_segment(&self, rank: usize) -> Option<*mut u8> {
        self.segments.get(&rank).copied()
    }

    /// Orders this rank's loads and stores to the window before and after the call.
    #[inline]
    pub(super) fn sync(&self) {
        // SAFETY: the window is alive and locked.
        unsafe { ffi::MPI_Win_sync(self.handle) };
    }

    /// Collective: waits until no rank of the node needs the memory, and frees it.
    pub(super) fn free(mut self, idle: impl FnMut()) {
        // SAFETY: the barrier has no buffer, and the window is not used again.
        unsafe {
            Request::start(|request| ffi::MPI_Ibarrier(self.node.as_raw(), request)).wait(idle);
            ffi::MPI_Win_unlock_all(self.handle);
            ffi::MPI_Win_free(&mut self.handle);
        }
    }
}

/// Collective.
fn holds_on_all(node: &SimpleCommunicator, condition: bool) -> bool {
    let mut minimum = 0;
    node.all_reduce_into(&i32::from(condition), &mut minimum, SystemOperation::min());
    minimum != 0
}

/// Whether `/dev/shm`, which backs windows on Linux, can hold `len` bytes for each rank.
fn has_free_space(rank_count: c_int, len: usize) -> bool {
    let required = rank_count as u64 * (len as u64 + RESERVED_BYTES_PER_RANK);
    // A tmpfs without a size limit reports no blocks.
    !rustix::fs::statvfs("/dev/shm")
        .is_ok_and(|space| space.f_blocks > 0 && space.f_bavail * space.f_frsize < required)
}
