//! Whether MPI may be called, and what happens when it ends.
//!
//! Safe code can drop the `mpi` crate's `Universe` at any time. Between our calls that is harmless,
//! since each checks first. During one it would free what the call is using, so it ends the job.

use std::cell::Cell;
use std::ffi::c_int;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, Once, PoisonError};

use mpi::attribute::CommAttribute;
use mpi::topology::{AnyCommunicator, Communicator, SimpleCommunicator};
use mpi::{Threading, environment, ffi};

use super::call::ThisThread;
use crate::error::{Error, Result, ensure};

/// That of any Rust program.
const PANIC_EXIT_CODE: c_int = 101;

static IS_FINALIZED: AtomicBool = AtomicBool::new(false);
static ADMITTED: AtomicUsize = AtomicUsize::new(0);

static BEFORE_FINALIZE: Mutex<Vec<fn()>> = Mutex::new(Vec::new());

thread_local! {
    static ADMITTED_HERE: Cell<usize> = const { Cell::new(0) };
    static LENDS_MEMORY: Cell<bool> = const { Cell::new(false) };
}

/// An attribute of `MPI_COMM_SELF`, which `MPI_Finalize` deletes before it does anything else.
#[derive(Clone)]
struct FinalizeHook;

impl CommAttribute for FinalizeHook {}

impl Drop for FinalizeHook {
    fn drop(&mut self) {
        let world = SimpleCommunicator::world();
        // `MPI_Finalize` would wait for the other ranks, and they for this one.
        if std::thread::panicking() && world.size() > 1 {
            world.abort(PANIC_EXIT_CODE);
        }
        let callbacks = BEFORE_FINALIZE.lock().unwrap_or_else(PoisonError::into_inner).clone();
        callbacks.into_iter().for_each(|callback| callback());
        // In one total order, either this sees an admission or the admission sees this.
        IS_FINALIZED.store(true, Ordering::SeqCst);
        if ADMITTED.load(Ordering::SeqCst) > ADMITTED_HERE.get() || LENDS_MEMORY.get() {
            eprintln!(
                "the `Universe` was dropped while another thread or a validator was using MPI"
            );
            world.abort(PANIC_EXIT_CODE);
        }
    }
}

/// Registers a function that `MPI_Finalize` calls while MPI is still usable.
pub(crate) fn call_before_finalize(callback: fn()) {
    BEFORE_FINALIZE.lock().unwrap_or_else(PoisonError::into_inner).push(callback);
}

/// While this lives, only its own thread can finalise MPI.
#[derive(Debug)]
pub(super) struct Admission(ThisThread);

impl Admission {
    /// `None` if MPI has been finalised since the first [`enter`].
    pub(super) fn new() -> Option<Self> {
        ADMITTED_HERE.set(ADMITTED_HERE.get() + 1);
        ADMITTED.fetch_add(1, Ordering::SeqCst);
        let admission = Self(PhantomData);
        (!IS_FINALIZED.load(Ordering::SeqCst)).then_some(admission)
    }
}

impl Drop for Admission {
    fn drop(&mut self) {
        ADMITTED.fetch_sub(1, Ordering::SeqCst);
        ADMITTED_HERE.set(ADMITTED_HERE.get() - 1);
    }
}

/// Checks that this thread may call MPI.
pub(super) fn enter() -> Result<Admission> {
    static HOOK: Once = Once::new();
    ensure!(environment::is_initialized(), "MPI is not initialised; call `mpi::initialize` first");
    let admission = Admission::new()
        .filter(|_| !environment::is_finalized())
        .ok_or_else(|| Error::Usage("MPI has been finalised".into()))?;
    let mut is_main = 0;
    // SAFETY: MPI is running, and any thread may ask this.
    unsafe { ffi::MPI_Is_thread_main(&mut is_main) };
    ensure!(
        is_main != 0 || environment::threading_support() == Threading::Multiple,
        "only the thread that initialised MPI may use it, except with `Threading::Multiple`"
    );
    HOOK.call_once(|| SimpleCommunicator::self_comm().set_attr(FinalizeHook));
    Ok(admission)
}

/// Runs `read`, which looks at memory that MPI owns and may call users' validators.
#[inline]
pub(super) fn lending_memory<R>(read: impl FnOnce() -> R) -> R {
    struct Restore(bool);

    impl Drop for Restore {
        #[inline]
        fn drop(&mut self) {
            LENDS_MEMORY.set(self.0);
        }
    }

    let _restore = Restore(LENDS_MEMORY.replace(true));
    read()
}

/// Whether handles that were made after [`enter`] are still alive.
#[inline]
pub(crate) fn is_running() -> bool {
    !IS_FINALIZED.load(Ordering::Acquire)
}

/// Whether a destructor may wait for other ranks. After a panic they might never join in.
pub(crate) fn may_wait() -> bool {
    is_running() && !std::thread::panicking()
}

#[inline]
pub(super) fn assert_running() {
    assert!(is_running(), "MPI has been finalised");
}
