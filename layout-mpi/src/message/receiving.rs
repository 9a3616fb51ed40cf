//! Non-blocking receives.
//!
//! MPI only ever sees staging memory, which the communicator and the thread share with the
//! request. So a request may be dropped or forgotten at any time.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::rc::Rc;
use std::{fmt, mem};

use super::progress::{Operation, Shared, make_progress, push_pending, register_receive};
use super::receiver::{Message, Status};
use super::transport::Transport;
use crate::error::Result;
use crate::payload::{Destination, FnSink, Format};
use crate::sys::{Transfer, is_running, may_wait};

#[derive(Default)]
enum ReceiveState {
    Posted {
        head: Transfer,
        transport: Rc<Transport>,
    },
    Matched(Message),
    /// Delivered, cancelled, or from the null peer.
    #[default]
    Finished,
}

impl Operation for ReceiveState {
    fn poll(&mut self) -> bool {
        if let Self::Posted { head, .. } = self
            && head.test()
            && let Some(mut message) = mem::take(self).into_message(|| ())
        {
            message.post_all();
            *self = Self::Matched(message);
        }
        !matches!(self, Self::Posted { .. })
    }
}

impl ReceiveState {
    fn has_whole_message(&mut self) -> bool {
        self.poll()
            && match self {
                Self::Matched(message) => message.post_all().iter_mut().all(Transfer::test),
                _ => true,
            }
    }

    fn into_message(self, idle: impl FnMut()) -> Option<Message> {
        match self {
            Self::Posted { head, transport } => Some(Message::wait_for(head, &transport, idle)),
            Self::Matched(message) => Some(message),
            Self::Finished => None,
        }
    }

    /// Cancels the receive, unless a message has matched it. That needs no other rank.
    fn cancel(&mut self) {
        if let Self::Posted { head, .. } = self
            && head.cancel()
        {
            *self = Self::Finished;
        }
    }

    /// Cancels the receive, or else consumes its message so that the sender can continue.
    fn discard(mut self) {
        self.cancel();
        if let Some(message) = self.into_message(make_progress) {
            let mut sink = FnSink { format: Format::of::<u8>(), unpack: |_, _| Ok(()) };
            _ = message.deliver(&mut sink, make_progress);
        }
    }
}

/// The non-blocking receives of one communicator.
#[derive(Default)]
pub(crate) struct PendingReceives(RefCell<Vec<Shared<ReceiveState>>>);

impl PendingReceives {
    /// Tracks the posted receive of a `head`.
    pub(super) fn add(&self, head: Transfer, transport: &Rc<Transport>) -> Receiving<'_> {
        let state = ReceiveState::Posted { head, transport: transport.clone() };
        let state = push_pending(&self.0, state, |state| matches!(state, ReceiveState::Finished));
        register_receive(state.clone());
        Receiving { state, comm: PhantomData }
    }

    pub(crate) fn discard_all(&self) {
        self.0.take().iter().for_each(|state| state.take().discard());
    }

    /// For a communicator that can no longer wait. A receive that outlived it would free the shared
    /// memory later, which is collective, from within some other call.
    pub(crate) fn leak_all(&self) {
        self.0.take().iter().for_each(|state| drop(state.take()));
    }
}

/// A receive in progress. Dropping it withdraws the receive; a message that has already matched it
/// is discarded.
#[must_use = "dropping a receive withdraws it"]
pub struct Receiving<'c> {
    state: Shared<ReceiveState>,
    comm: PhantomData<&'c PendingReceives>,
}

impl Receiving<'_> {
    /// A receive from the null peer.
    pub(crate) fn null() -> Self {
        Self { state: Rc::default(), comm: PhantomData }
    }

    /// Whether the whole message is here, so that [`wait`](Self::wait) only has to unpack it.
    pub fn is_ready(&mut self) -> bool {
        make_progress();
        self.state.borrow_mut().has_whole_message()
    }

    /// Waits for the message and puts it in `destination`.
    ///
    /// # Errors
    ///
    /// As for [`Comm::receive`](crate::Comm::receive).
    pub fn wait(self, destination: &mut (impl Destination + ?Sized)) -> Result<Status> {
        let mut sink = destination.sink();
        match self.state.take().into_message(make_progress) {
            Some(message) => message.deliver(&mut sink, make_progress),
            None => Ok(Status::NULL),
        }
    }
}

impl Drop for Receiving<'_> {
    fn drop(&mut self) {
        if may_wait() {
            self.state.take().discard();
            // Removes finished receives from the thread's registry.
            make_progress();
        } else if is_running() {
            // The panic may be caught, and the next message must not match this receive then.
            self.state.borrow_mut().cancel();
        }
    }
}

impl fmt::Debug for Receiving<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Receiving").finish_non_exhaustive()
    }
}
