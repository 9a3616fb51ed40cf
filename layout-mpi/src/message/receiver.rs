//! The receiving end of the protocol.

use std::collections::VecDeque;
use std::rc::Rc;

use super::head::{self, Body, Location, Trailer};
use super::transport::{CHUNKS_IN_FLIGHT, Transport};
use crate::error::{Error, Result};
use crate::payload::Sink;
use crate::staging::Staging;
use crate::sys::{Receipt, Route, SlotIndex, Transfer};

/// What was received.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status {
    /// The sender; `None` for [`Peer::Null`](crate::Peer::Null).
    pub from: Option<usize>,
    /// The sender's tag.
    pub tag: u32,
    /// The number of records. A region that matches no slice counts bytes.
    pub count: usize,
}

impl Status {
    /// The status of a receive from the null peer.
    pub(crate) const NULL: Self = Self { from: None, tag: u32::MAX, count: 0 };
}

/// A message whose head has arrived.
pub(super) struct Message {
    receipt: Receipt,
    trailer: Trailer,
    size: usize,
    content: Content,
}

enum Content {
    Head(Staging),
    Slot(Rc<Transport>, SlotIndex),
    Body(ChunkReceiver),
}

impl Message {
    #[inline]
    pub(super) fn new(head: Staging, receipt: Receipt, transport: &Rc<Transport>) -> Self {
        transport.count_heads(-1);
        let (trailer, location) = head::parse(&head[..receipt.len]);
        let (size, content) = match location {
            None => (receipt.len - head::TRAILER_LEN, Content::Head(head)),
            Some(Location::Slot { size, index }) => (size, Content::Slot(transport.clone(), index)),
            Some(Location::Body(body)) => {
                let chunks = ChunkReceiver::new(transport.clone(), receipt.from, body);
                (body.size, Content::Body(chunks))
            }
        };
        Self { receipt, trailer, size, content }
    }

    /// Waits for the receive of a head.
    pub(super) fn wait_for(
        mut head: Transfer,
        transport: &Rc<Transport>,
        idle: impl FnMut(),
    ) -> Self {
        Self::new(head.wait(idle), head.receipt(), transport)
    }

    /// Posts the receives for the whole body, so that MPI can deliver it with no further call here.
    pub(super) fn post_all(&mut self) -> &mut [Transfer] {
        match &mut self.content {
            Content::Head(_) | Content::Slot(..) => &mut [],
            Content::Body(chunks) => {
                chunks.post(usize::MAX);
                chunks.in_flight.make_contiguous()
            }
        }
    }

    /// Consumes the message, whether or not `sink` accepts it.
    #[inline]
    pub(super) fn deliver(self, sink: &mut impl Sink, idle: impl FnMut()) -> Result<Status> {
        let (Receipt { from, tag, .. }, format) = (self.receipt, sink.format());
        let accepted = match self.trailer.matches(format.fingerprint) {
            true => sink.begin(self.size),
            false => Err(Error::WrongType { from, expected: format.name }),
        };
        match self.content {
            Content::Head(head) => accepted.and_then(|()| sink.unpack(0, &head[..self.size]))?,
            Content::Slot(transport, index) => {
                let unpack = |bytes: &[u8]| accepted.and_then(|()| sink.unpack(0, bytes));
                // SAFETY: rank `from` sent `index` in this message, which is consumed here.
                unsafe { transport.drain_slot((from, index), self.size, unpack) }?;
            }
            Content::Body(chunks) => chunks.drain(accepted, sink, idle)?,
        }
        sink.end()?;
        Ok(Status { from: Some(from), tag, count: self.size / format.unit })
    }
}

/// A body that is being received.
struct ChunkReceiver {
    transport: Rc<Transport>,
    from: usize,
    body: Body,
    posted_bytes: usize,
    in_flight: VecDeque<Transfer>,
}

impl ChunkReceiver {
    fn new(transport: Rc<Transport>, from: usize, body: Body) -> Self {
        transport.tags.announce(from, body.number);
        Self { transport, from, body, posted_bytes: 0, in_flight: VecDeque::new() }
    }

    /// The route of the next `len` bytes, for which the caller posts a receive immediately.
    fn claim_route(&mut self, len: usize) -> Route {
        let (Transport { tags, channel, .. }, number) = (&*self.transport, self.body.number);
        self.posted_bytes += len;
        if self.posted_bytes == self.body.size {
            tags.release(self.from, number);
        }
        if self.body.is_lent {
            // The sender posted the matching receive before the head, so this cannot block.
            channel.send(Route::new(self.from, tags.get_ready_tag(number)), &[]);
        }
        Route::new(self.from, tags.get_body_tag(number))
    }

    fn post(&mut self, max_in_flight: usize) {
        while self.in_flight.len() < max_in_flight && self.posted_bytes < self.body.size {
            let chunk = Staging::new(self.body.chunk_len.min(self.body.size - self.posted_bytes));
            let route = self.claim_route(chunk.len());
            self.in_flight.push_back(self.transport.channel.start_receive(route, chunk));
        }
    }

    /// Receives every chunk, and unpacks them for as long as `outcome` is `Ok`.
    fn drain(
        mut self,
        mut outcome: Result<()>,
        sink: &mut impl Sink,
        mut idle: impl FnMut(),
    ) -> Result<()> {
        let Body { size, chunk_len, is_lent, .. } = self.body;
        if outcome.is_ok()
            && is_lent
            && self.posted_bytes == 0
            && sink.lend(size, |memory| {
                let route = self.claim_route(size);
                self.transport.channel.receive_lent(route, memory, &mut idle);
            })
        {
            return Ok(());
        }
        for start in (0..size).step_by(chunk_len) {
            self.post(CHUNKS_IN_FLIGHT);
            let chunk = self.in_flight.pop_front().expect("a chunk is posted");
            let unpack = |bytes: &[u8]| outcome.and_then(|()| sink.unpack(start, bytes));
            outcome = self.transport.read_chunk(chunk, &mut idle, unpack);
        }
        outcome
    }
}
