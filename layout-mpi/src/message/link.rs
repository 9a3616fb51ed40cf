//! The addressing of messages.

use std::rc::Rc;

use super::head;
use super::progress::{is_idle, make_progress};
use super::receiver::{Message, Status};
use super::receiving::{PendingReceives, Receiving};
use super::sending::PendingSends;
use super::transport::Transport;
use crate::error::Result;
use crate::payload::Sink;
use crate::staging::Staging;
use crate::sys::{Channel, Route};

/// A peer and a tag on one communicator.
#[derive(Clone, Copy)]
pub(crate) struct Link<'c> {
    pub transport: &'c Rc<Transport>,
    pub sends: &'c PendingSends,
    pub receives: &'c PendingReceives,
    /// The channel that carries the heads.
    pub heads: &'c Channel,
    pub route: Route,
    /// Within a collective call the peer stays in this crate, so a send never needs buffering.
    pub is_collective: bool,
}

impl<'c> Link<'c> {
    /// Receives the next message into `sink`.
    #[inline]
    pub(crate) fn receive(self, sink: &mut impl Sink) -> Result<Status> {
        // A blocking call of MPI has the lowest latency, but does not yield an oversubscribed core.
        if self.is_collective || !is_idle() {
            return self.receive_while(sink, &mut make_progress);
        }
        let mut head = Staging::new(head::MAX_LEN);
        let receipt = self.heads.receive(self.route, &mut head);
        Message::new(head, receipt, self.transport).deliver(sink, make_progress)
    }

    /// [`receive`](Self::receive), calling `idle` whenever it waits.
    pub(crate) fn receive_while(
        self,
        sink: &mut impl Sink,
        idle: &mut dyn FnMut(),
    ) -> Result<Status> {
        let head = self.heads.start_receive(self.route, Staging::new(head::MAX_LEN));
        Message::wait_for(head, self.transport, &mut *idle).deliver(sink, idle)
    }

    pub(crate) fn start_receive(self) -> Receiving<'c> {
        let head = self.heads.start_receive(self.route, Staging::new(head::MAX_LEN));
        self.receives.add(head, self.transport)
    }
}
