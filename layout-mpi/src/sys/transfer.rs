//! Operations in flight, and the memory that they use.

use std::ffi::c_int;
use std::marker::PhantomData;
use std::mem::{self, ManuallyDrop};
use std::{process, thread};

use mpi::ffi::{self, MPI_Request, MPI_Status};

use super::call::{ThisThread, byte};
use super::running::assert_running;
use crate::staging::Staging;

/// Polls `is_done`. A long wait gives way to other ranks that share the core.
#[inline]
pub(crate) fn spin_until(mut is_done: impl FnMut() -> bool) {
    const EAGER_POLLS: u64 = 2000;
    let mut polls = 0;
    while !is_done() {
        polls += 1;
        if polls > EAGER_POLLS {
            thread::yield_now();
        }
    }
}

/// Who sent how many bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Receipt {
    pub from: usize,
    pub tag: u32,
    pub len: usize,
}

impl Receipt {
    #[inline]
    pub(super) fn of(status: &MPI_Status) -> Self {
        let mut len = 0;
        // SAFETY: MPI filled in the status.
        unsafe { ffi::MPI_Get_count(status, byte(), &mut len) };
        Self { from: status.MPI_SOURCE as usize, tag: status.MPI_TAG as u32, len: len as usize }
    }
}

#[inline]
pub(super) fn no_status() -> MPI_Status {
    // SAFETY: a status is a C struct of integers.
    unsafe { mem::zeroed() }
}

/// A request on memory that somebody else keeps alive. Dropping it unfinished, which only a panic
/// does, ends the process before that memory is released.
pub(super) struct Request {
    handle: MPI_Request,
    status: MPI_Status,
    is_complete: bool,
    thread: ThisThread,
}

impl Request {
    /// `start` is an MPI call that fills in the handle.
    #[inline]
    pub(super) fn start(start: impl FnOnce(*mut MPI_Request) -> c_int) -> Self {
        // SAFETY: the constant is never written.
        let mut handle = unsafe { ffi::RSMPI_REQUEST_NULL };
        assert_eq!(start(&mut handle), ffi::MPI_SUCCESS as c_int, "MPI refused a request");
        Self { handle, status: no_status(), is_complete: false, thread: PhantomData }
    }

    #[inline]
    pub(super) fn test(&mut self) -> bool {
        if !self.is_complete {
            assert_running();
            let mut flag = 0;
            // SAFETY: the request is active.
            unsafe { ffi::MPI_Test(&mut self.handle, &mut flag, &mut self.status) };
            self.is_complete = flag != 0;
        }
        self.is_complete
    }

    #[inline]
    fn complete(&mut self, mut idle: impl FnMut()) {
        spin_until(|| {
            idle();
            self.test()
        });
    }

    #[inline]
    pub(super) fn wait(mut self, idle: impl FnMut()) {
        self.complete(idle);
    }
}

impl Drop for Request {
    #[inline]
    fn drop(&mut self) {
        if !self.is_complete {
            process::abort();
        }
    }
}

/// A send or a receive that owns its bytes. If it is dropped unfinished they are leaked, so MPI
/// never touches freed memory.
pub(crate) struct Transfer(ManuallyDrop<(Request, Staging)>);

impl Transfer {
    #[inline]
    pub(super) fn new(request: Request, bytes: Staging) -> Self {
        Self(ManuallyDrop::new((request, bytes)))
    }

    #[inline]
    pub(crate) fn test(&mut self) -> bool {
        self.0.0.test()
    }

    /// Waits, and gives the bytes back.
    #[inline]
    pub(crate) fn wait(&mut self, idle: impl FnMut()) -> Staging {
        let (request, bytes) = &mut *self.0;
        request.complete(idle);
        mem::take(bytes)
    }

    /// What a finished receive got.
    #[inline]
    pub(crate) fn receipt(&self) -> Receipt {
        assert_running();
        debug_assert!(self.0.0.is_complete);
        Receipt::of(&self.0.0.status)
    }

    /// Withdraws a receive, and says whether that was before a message matched it.
    pub(crate) fn cancel(&mut self) -> bool {
        if self.test() {
            return false;
        }
        let (request, mut is_cancelled) = (&mut self.0.0, 0);
        // SAFETY: the request is active, and has a status once it is complete.
        unsafe {
            ffi::MPI_Cancel(&mut request.handle);
            request.complete(|| ());
            ffi::MPI_Test_cancelled(&request.status, &mut is_cancelled);
        }
        is_cancelled != 0
    }
}

impl Drop for Transfer {
    #[inline]
    fn drop(&mut self) {
        if self.0.0.is_complete {
            // SAFETY: this is the last use of the field.
            unsafe { ManuallyDrop::drop(&mut self.0) }
        }
    }
}
