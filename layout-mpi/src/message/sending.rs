//! Sends that are fully packed, and so borrow none of the user's memory.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::fmt;
use std::marker::PhantomData;
use std::time::{Duration, Instant};

use super::progress::{Operation, Shared, make_progress, push_pending, register_buffered_send};
use crate::sys::{Transfer, spin_until};

/// Detects that the receiver of a body is making no progress.
pub(super) struct StallTimer {
    /// `None` never expires.
    timeout: Option<Duration>,
    last_position: usize,
    idle_polls: u32,
    stalled_since: Option<Instant>,
}

impl StallTimer {
    /// Polls without progress before the clock is read.
    const UNTIMED_POLLS: u32 = 32;

    pub(super) fn new(timeout: Option<Duration>) -> Self {
        Self { timeout, last_position: 0, idle_polls: 0, stalled_since: None }
    }

    /// Whether `position`, any measure of progress, has been constant for the timeout.
    pub(super) fn has_expired(&mut self, position: usize) -> bool {
        if position != self.last_position {
            *self = Self { last_position: position, ..Self::new(self.timeout) };
        }
        self.idle_polls = self.idle_polls.saturating_add(1);
        self.idle_polls > Self::UNTIMED_POLLS
            && self.timeout.is_some_and(|timeout| {
                self.stalled_since.get_or_insert_with(Instant::now).elapsed() >= timeout
            })
    }
}

/// The incomplete transfers of one message.
#[derive(Default)]
pub(super) struct SendState {
    pub head: Option<Transfer>,
    pub body: VecDeque<Transfer>,
}

impl SendState {
    /// Whether the head has left, and if it was sent synchronously, has matched a receive.
    pub(super) fn poll_head(&mut self) -> bool {
        self.head.take_if(|head| head.test());
        self.head.is_none()
    }

    pub(super) fn poll_body(&mut self) -> bool {
        while self.body.pop_front_if(Transfer::test).is_some() {}
        self.body.is_empty()
    }
}

impl Operation for SendState {
    fn poll(&mut self) -> bool {
        self.poll_head() & self.poll_body()
    }
}

/// The incomplete sends of one communicator.
#[derive(Default)]
pub(crate) struct PendingSends(RefCell<Vec<Shared<SendState>>>);

impl PendingSends {
    pub(super) fn add(&self, state: SendState, timer: StallTimer) -> Sending<'_> {
        Sending { state: push_pending(&self.0, state, SendState::poll), timer, comm: PhantomData }
    }

    /// A send to the null peer.
    pub(crate) fn add_null(&self) -> Sending<'_> {
        self.add(SendState::default(), StallTimer::new(None))
    }

    /// Takes over what is incomplete in `state`.
    pub(super) fn buffer(&self, mut state: SendState) {
        if !state.poll() {
            drop(self.add(state, StallTimer::new(None)));
        }
    }

    pub(crate) fn wait_all(&self, mut idle: impl FnMut()) {
        for state in self.0.take() {
            spin_until(|| {
                idle();
                state.borrow_mut().poll()
            });
        }
    }

    /// For a communicator that can no longer wait: nothing polls its sends again.
    pub(crate) fn leak_all(&self) {
        self.0.take().iter().for_each(|state| drop(state.take()));
    }
}

/// A send in progress. If it is dropped the message still goes, and dropping the
/// [`Comm`](crate::Comm) waits for that.
pub struct Sending<'c> {
    state: Shared<SendState>,
    timer: StallTimer,
    comm: PhantomData<&'c PendingSends>,
}

impl Sending<'_> {
    /// Whether [`wait`](Self::wait) would return at once.
    pub fn is_ready(&mut self) -> bool {
        make_progress();
        let mut state = self.state.borrow_mut();
        state.poll() || state.head.is_none() && self.timer.has_expired(state.body.len())
    }

    /// Waits until the message has left this rank's memory, or its receiver has stalled. In that
    /// case the `Comm` keeps the message.
    pub fn wait(mut self) {
        spin_until(|| self.is_ready());
    }
}

impl Drop for Sending<'_> {
    fn drop(&mut self) {
        let state = self.state.borrow();
        if state.head.is_some() || !state.body.is_empty() {
            register_buffered_send(self.state.clone());
        }
    }
}

impl fmt::Debug for Sending<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sending").finish_non_exhaustive()
    }
}
