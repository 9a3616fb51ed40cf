//! A private communicator that carries bytes.

use std::ffi::c_int;
use std::ptr;

use mpi::ffi::{self, MPI_Comm, MPI_Request};
use mpi::topology::Communicator;

use super::call::{byte, check, int};
use super::lent::{Lent, LentMut};
use super::running::{Admission, assert_running, enter, may_wait};
use super::transfer::{Receipt, Request, Transfer, no_status};
use crate::error::{Result, ensure};
use crate::staging::Staging;

/// The other end of a transfer. `None` is a wildcard, for receives only.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Route {
    pub rank: Option<usize>,
    pub tag: Option<u32>,
}

impl Route {
    #[inline]
    pub(crate) fn new(rank: usize, tag: u32) -> Self {
        Self { rank: Some(rank), tag: Some(tag) }
    }

    #[inline]
    fn raw(self) -> (c_int, c_int) {
        // SAFETY: the constants are never written.
        let (any_rank, any_tag) = unsafe { (ffi::RSMPI_ANY_SOURCE, ffi::RSMPI_ANY_TAG) };
        (self.rank.map_or(any_rank, int), self.tag.map_or(any_tag, |tag| int(tag as usize)))
    }
}

/// When a send is complete.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SendMode {
    /// Once its buffer is reusable.
    Standard,
    /// Once a receive has also matched it.
    Synchronous,
}

/// How the numbers of all ranks are combined.
#[derive(Clone, Copy)]
pub(crate) enum Reduction {
    Max,
    Sum,
    /// The sum over this rank and the lower ones.
    RunningSum,
}

/// A duplicate of a user's communicator.
///
/// Callers check their arguments, so an error here is a failure of the library or the network. It
/// ends the job: nobody could say what MPI still does with the buffers.
///
/// The methods that take an `idle` function call it while they wait.
#[derive(Debug)]
pub(crate) struct Channel {
    comm: MPI_Comm,
    _admission: Admission,
}

impl Channel {
    /// Collective over `parent`.
    pub(crate) fn duplicate(parent: &impl Communicator, idle: impl FnMut()) -> Result<Self> {
        let admission = enter()?;
        ensure!(!parent.test_inter(), "an inter-communicator must be merged first");
        let mut comm = parent.as_raw();
        // SAFETY: `parent` is alive, and the barrier has no buffer. After it, every rank is on its
        // way into the blocking call.
        unsafe {
            Request::start(|request| ffi::MPI_Ibarrier(parent.as_raw(), request)).wait(idle);
            check("MPI_Comm_dup", ffi::MPI_Comm_dup(parent.as_raw(), &mut comm))?;
            ffi::MPI_Comm_set_errhandler(comm, ffi::RSMPI_ERRORS_ARE_FATAL);
        }
        Ok(Self { comm, _admission: admission })
    }

    #[inline]
    pub(super) fn raw(&self) -> MPI_Comm {
        assert_running();
        self.comm
    }

    /// The largest tag that the library allows.
    pub(crate) fn max_tag() -> u32 {
        assert_running();
        let (mut value, mut is_set) = (ptr::null::<c_int>(), 0);
        // SAFETY: the standard sets this attribute on the world, as a pointer to an `int`.
        unsafe {
            let (world, key) = (ffi::RSMPI_COMM_WORLD, ffi::MPI_TAG_UB as c_int);
            ffi::MPI_Comm_get_attr(world, key, (&raw mut value).cast(), &mut is_set);
            *value.as_ref().expect("MPI_TAG_UB is set") as u32
        }
    }

    #[inline]
    pub(crate) fn send(&self, to: Route, bytes: &[u8]) {
        let (rank, tag) = to.raw();
        // SAFETY: MPI reads `bytes` during the call only.
        unsafe {
            ffi::MPI_Send(bytes.as_ptr().cast(), int(bytes.len()), byte(), rank, tag, self.raw())
        };
    }

    #[inline]
    pub(crate) fn receive(&self, from: Route, bytes: &mut [u8]) -> Receipt {
        let ((rank, tag), mut status) = (from.raw(), no_status());
        let (start, len) = (bytes.as_mut_ptr().cast(), int(bytes.len()));
        // SAFETY: MPI writes within `bytes`, during the call only.
        unsafe { ffi::MPI_Recv(start, len, byte(), rank, tag, self.raw(), &mut status) };
        Receipt::of(&status)
    }

    #[inline]
    pub(crate) fn start_send(&self, to: Route, bytes: Staging, mode: SendMode) -> Transfer {
        // SAFETY: the transfer owns the bytes, which do not move, until the request is complete.
        unsafe { Transfer::new(self.post_send(to, &Lent::bytes(&bytes), mode), bytes) }
    }

    #[inline]
    pub(crate) fn start_receive(&self, from: Route, mut bytes: Staging) -> Transfer {
        // SAFETY: as in `start_send`.
        unsafe { Transfer::new(self.post_receive(from, &LentMut::bytes(&mut bytes)), bytes) }
    }

    /// Runs `scope`, which may call its argument to start sending directly from `memory`, and then
    /// waits for that send. Calls after the first have no effect.
    pub(crate) fn with_lent_send<R>(
        &self,
        to: Route,
        memory: Lent<'_>,
        scope: impl FnOnce(&mut dyn FnMut()) -> R,
        idle: impl FnMut(),
    ) -> R {
        let mut request = None;
        let result = scope(&mut || {
            // SAFETY: `memory` is borrowed until this function returns. The request is completed
            // below, and aborts the process if a panic drops it first.
            request
                .get_or_insert_with(|| unsafe { self.post_send(to, &memory, SendMode::Standard) });
        });
        if let Some(request) = request {
            request.wait(idle);
        }
        result
    }

    /// Receives straight into `memory`.
    pub(crate) fn receive_lent(&self, from: Route, memory: LentMut<'_>, idle: impl FnMut()) {
        // SAFETY: `memory` is borrowed exclusively until the request is complete.
        unsafe { self.post_receive(from, &memory) }.wait(idle);
    }

    /// # Safety
    ///
    /// The memory stays readable until the request is complete.
    #[inline]
    unsafe fn post_send(&self, to: Route, memory: &Lent<'_>, mode: SendMode) -> Request {
        let ((rank, tag), (start, count, datatype)) = (to.raw(), memory.raw());
        let send = if mode == SendMode::Standard { ffi::MPI_Isend } else { ffi::MPI_Issend };
        // SAFETY: the caller keeps the `count` items at `start` readable until completion.
        Request::start(|request| unsafe {
            send(start, count, datatype, rank, tag, self.raw(), request)
        })
    }

    /// # Safety
    ///
    /// The memory stays writable, and otherwise unused, until the request is complete.
    #[inline]
    unsafe fn post_receive(&self, from: Route, memory: &LentMut<'_>) -> Request {
        let ((rank, tag), (start, count, datatype)) = (from.raw(), memory.raw());
        // SAFETY: the caller keeps the `count` items at `start` writable until completion.
        Request::start(|request| unsafe {
            ffi::MPI_Irecv(start, count, datatype, rank, tag, self.raw(), request)
        })
    }

    /// Collective.
    pub(crate) fn reduce<const N: usize>(
        &self,
        reduction: Reduction,
        own: [i64; N],
        idle: impl FnMut(),
    ) -> [i64; N] {
        let mut all = own;
        let (from, to, comm) = (own.as_ptr().cast(), all.as_mut_ptr().cast(), self.raw());
        // SAFETY: both arrays have `N` numbers, and outlive the request.
        let start = |request: *mut MPI_Request| unsafe {
            let (count, ty, max, sum) =
                (int(N), ffi::RSMPI_INT64_T, ffi::RSMPI_MAX, ffi::RSMPI_SUM);
            match reduction {
                Reduction::Max => ffi::MPI_Iallreduce(from, to, count, ty, max, comm, request),
                Reduction::Sum => ffi::MPI_Iallreduce(from, to, count, ty, sum, comm, request),
                Reduction::RunningSum => ffi::MPI_Iscan(from, to, count, ty, sum, comm, request),
            }
        };
        Request::start(start).wait(idle);
        all
    }

    /// Collective: replaces `words`, of equal length on every rank, by their XOR over all ranks.
    pub(crate) fn reduce_xor(&self, words: &mut [u32], idle: impl FnMut()) {
        let own = words.to_vec();
        let (from, to, count) = (own.as_ptr().cast(), words.as_mut_ptr().cast(), int(own.len()));
        // SAFETY: `own` and `words` each hold `count` words, and outlive the request.
        Request::start(|request| unsafe {
            let (ty, xor) = (ffi::RSMPI_UINT32_T, ffi::RSMPI_BXOR);
            ffi::MPI_Iallreduce(from, to, count, ty, xor, self.raw(), request)
        })
        .wait(idle);
    }

    /// Collective, with as many `bytes` on every rank.
    pub(crate) fn broadcast(&self, root: usize, bytes: &mut [u8], idle: impl FnMut()) {
        let (start, len) = (bytes.as_mut_ptr().cast(), int(bytes.len()));
        // SAFETY: `bytes` outlive the request.
        Request::start(|request| unsafe {
            ffi::MPI_Ibcast(start, len, byte(), int(root), self.raw(), request)
        })
        .wait(idle);
    }

    /// Collective: sends `row[r]` to rank `r`, and returns the value from each rank.
    pub(crate) fn all_to_all(&self, row: &[u64], idle: impl FnMut()) -> Vec<u64> {
        let mut rank_count = 0;
        // SAFETY: the communicator is alive.
        unsafe { ffi::MPI_Comm_size(self.raw(), &mut rank_count) };
        assert_eq!(int(row.len()), rank_count);
        let mut column = vec![0; row.len()];
        let (from, to) = (row.as_ptr().cast(), column.as_mut_ptr().cast());
        // SAFETY: `row` and `column` each hold a `u64` for each rank, and outlive the request.
        Request::start(|request| unsafe {
            let ty = ffi::RSMPI_UINT64_T;
            ffi::MPI_Ialltoall(from, 1, ty, to, 1, ty, self.raw(), request)
        })
        .wait(idle);
        column
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        if may_wait() {
            // SAFETY: the handle is ours. MPI keeps it for as long as requests need it.
            unsafe { ffi::MPI_Comm_free(&mut self.comm) };
        }
    }
}
