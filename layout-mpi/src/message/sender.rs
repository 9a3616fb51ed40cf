//! The sending end of the protocol.

use std::time::Duration;

use super::head::{self, Body, Location};
use super::link::Link;
use super::progress::{has_buffered_sends, is_idle, make_progress};
use super::sending::{SendState, Sending, StallTimer};
use super::transport::CHUNKS_IN_FLIGHT;
use crate::payload::Source;
use crate::staging::Staging;
use crate::sys::{Lent, Route, SendMode, Slots, Transfer, spin_until};

/// Up to this size a message is always all head. The libraries send that much without a handshake.
const MAX_EAGER_SIZE: usize = 3 << 10;

/// Within a node, smaller chunks cost more than their overlap gains.
const MIN_LOCAL_CHUNK_LEN: usize = 8 << 10;

/// Above this size, the count of a lent body could overflow an `int`.
const MAX_LENT_SIZE: usize = 1 << 30;

/// A non-blocking call takes a request for each chunk, and the libraries run out of those.
const MAX_CHUNK_COUNT: usize = 1 << 14;

/// How often a sender looks for a free slot before it sends a chunk through MPI.
const MAX_SLOT_RETRIES: u32 = 1000;

/// The largest message that may be buffered with no evidence that its receive has started. That
/// evidence costs an acknowledgement, which would slow short messages.
const MAX_UNMATCHED_SIZE: usize = 1 << 20;

/// Sends `source`.
#[inline]
pub(crate) fn send(link: Link<'_>, source: &impl Source) {
    if source.size() <= MAX_EAGER_SIZE && is_idle() {
        link.transport.count_heads(1);
        link.heads.send(link.route, &head::with_data(source));
    } else {
        send_while(link, source, |_| ());
    }
}

/// Sends `source`, and runs `meanwhile`, which should call its argument whenever it waits.
pub(crate) fn send_while<R>(
    link: Link<'_>,
    source: &impl Source,
    meanwhile: impl FnOnce(&mut dyn FnMut()) -> R,
) -> R {
    if let Some(head) = pack_without_body(link, source) {
        let mut head = start_head(link, head, SendMode::Standard);
        let result = meanwhile(&mut make_progress);
        head.wait(make_progress);
        return result;
    }
    if source.size() <= MAX_LENT_SIZE
        && !link.transport.is_node_local(link.route)
        && let Some(memory) = source.lend()
    {
        return send_lent_while(link, source, memory, meanwhile);
    }
    let mut sender = ChunkSender::start(link, source);
    let result = meanwhile(&mut || _ = sender.advance());
    spin_until(|| sender.advance() || sender.is_stalled());
    link.sends.buffer(sender.pack_remainder().state);
    result
}

/// Packs all of `source`, and starts its transfers.
pub(crate) fn start_send<'c>(link: Link<'c>, source: &impl Source) -> Sending<'c> {
    if let Some(head) = pack_without_body(link, source) {
        let head = Some(start_head(link, head, SendMode::Standard));
        return link.sends.add(SendState { head, ..SendState::default() }, StallTimer::new(None));
    }
    let BodySend { state, timer, .. } = ChunkSender::start(link, source).pack_remainder();
    link.sends.add(state, timer)
}

/// A send from the user's memory cannot be cancelled, so it starts only once the receiver is ready.
fn send_lent_while<R>(
    link: Link<'_>,
    source: &impl Source,
    memory: Lent<'_>,
    meanwhile: impl FnOnce(&mut dyn FnMut()) -> R,
) -> R {
    let (channel, size) = (&link.transport.channel, source.size());
    let BodySend { route, mut state, mut timer } =
        BodySend::announce(link, source, size, size, true);
    let scope = |start_lent_send: &mut dyn FnMut()| {
        // The only transfer in `state.body` is the receive of the ready message.
        let mut advance = |state: &mut SendState| {
            make_progress();
            state.poll_body().then(&mut *start_lent_send).is_some()
        };
        let result = meanwhile(&mut || _ = advance(&mut state));
        spin_until(|| advance(&mut state) || state.poll_head() && timer.has_expired(0));
        if !state.body.is_empty() {
            let body = source.stage(0, size);
            state.body.push_back(channel.start_send(route, body, SendMode::Standard));
        }
        result
    };
    let result = channel.with_lent_send(route, memory, scope, make_progress);
    link.sends.buffer(state);
    result
}

/// The head of `source`, if the message is short enough to need no body.
#[inline]
fn pack_without_body(link: Link<'_>, source: &impl Source) -> Option<Staging> {
    let size = source.size();
    if size <= MAX_EAGER_SIZE || !link.transport.is_node_local(link.route) {
        return (size <= head::MAX_DATA_LEN).then(|| head::with_data(source));
    }
    (size <= MIN_LOCAL_CHUNK_LEN).then(|| match link.transport.fill_slot(source, 0, size) {
        Some(index) => {
            head::with_location(Location::Slot { size, index }, source.format().fingerprint)
        }
        None => head::with_data(source),
    })
}

#[inline]
fn start_head(link: Link<'_>, head: Staging, mode: SendMode) -> Transfer {
    link.transport.count_heads(1);
    link.heads.start_send(link.route, head, mode)
}

/// A body that has been announced.
struct BodySend {
    route: Route,
    state: SendState,
    /// Counts only once the head is complete.
    timer: StallTimer,
}

impl BodySend {
    fn announce(
        link: Link<'_>,
        source: &impl Source,
        size: usize,
        chunk_len: usize,
        is_lent: bool,
    ) -> Self {
        let (tags, to) = (&link.transport.tags, link.route.rank.expect("a send has one peer"));
        let body = Body { size, chunk_len, number: tags.next_number(to), is_lent };
        let mut state = SendState::default();
        if is_lent {
            let ready = Route::new(to, tags.get_ready_tag(body.number));
            state.body.push_back(link.transport.channel.start_receive(ready, Staging::new(0)));
        }
        let (mode, timeout) = choose_buffering(link, body.size);
        let head = head::with_location(Location::Body(body), source.format().fingerprint);
        state.head = Some(start_head(link, head, mode));
        let route = Route::new(to, tags.get_body_tag(body.number));
        Self { route, state, timer: StallTimer::new(timeout) }
    }
}

/// The mode of the head, and how long the receiver may stall before `size` bytes are buffered.
///
/// A synchronous head completes only once a receive has matched it. So a sender that outruns its
/// receiver blocks, and its buffered messages are bounded by the receives that have started.
fn choose_buffering(link: Link<'_>, size: usize) -> (SendMode, Option<Duration>) {
    if link.is_collective {
        (SendMode::Standard, None)
    } else if size <= MAX_UNMATCHED_SIZE && !has_buffered_sends() {
        (SendMode::Standard, Some(Duration::from_millis(20)))
    } else {
        // Several times what the copy takes, so that a preempted receiver does not cause one.
        (SendMode::Synchronous, Some(Duration::from_nanos(500_000 + 4 * size as u64)))
    }
}

/// A body that is being packed and sent.
struct ChunkSender<'a, S> {
    link: Link<'a>,
    source: &'a S,
    /// As announced. The receiver would take a shorter chunk for a slot index.
    size: usize,
    send: BodySend,
    is_node_local: bool,
    chunk_len: usize,
    packed_bytes: usize,
    /// How many more times the next chunk looks for a slot.
    slot_retries: u32,
}

impl<'a, S: Source> ChunkSender<'a, S> {
    fn start(link: Link<'a>, source: &'a S) -> Self {
        // Enough chunks to overlap, each small enough for the cache. A slot index costs less than
        // a handshake, so chunks within a node can be smaller.
        let (size, is_node_local) = (source.size(), link.transport.is_node_local(link.route));
        let target_len = match is_node_local {
            true => (size / 8).clamp(MIN_LOCAL_CHUNK_LEN, Slots::LEN),
            false => (size / 4).clamp(32 << 10, 128 << 10),
        };
        let target_len = target_len.max(size / MAX_CHUNK_COUNT).next_power_of_two();
        let chunk_len = source.format().round_to_units(target_len);
        let send = BodySend::announce(link, source, size, chunk_len, false);
        Self {
            link,
            source,
            size,
            send,
            is_node_local,
            chunk_len,
            packed_bytes: 0,
            slot_retries: 0,
        }
    }

    fn is_packed(&self) -> bool {
        self.packed_bytes == self.size
    }

    /// Packs and sends the next chunk, unless it is better to wait for a slot. Once a chunk has had
    /// one, the next gets `slot_retries` attempts.
    fn post_chunk(&mut self, slot_retries: u32) {
        let (transport, start) = (self.link.transport, self.packed_bytes);
        let len = self.chunk_len.min(self.size - start);
        let slot = self.is_node_local.then(|| transport.fill_slot(self.source, start, len));
        let chunk = if let Some(index) = slot.flatten() {
            self.slot_retries = slot_retries;
            let mut chunk = Staging::new(size_of_val(&index));
            chunk[0] = index;
            chunk
        } else if self.slot_retries > 0 {
            self.slot_retries -= 1;
            return;
        } else {
            self.source.stage(start, len)
        };
        let transfer = transport.channel.start_send(self.send.route, chunk, SendMode::Standard);
        self.send.state.body.push_back(transfer);
        self.packed_bytes += len;
    }

    /// Does what needs no waiting, and returns whether every chunk has been sent.
    fn advance(&mut self) -> bool {
        make_progress();
        if self.send.state.body.len() < CHUNKS_IN_FLIGHT && !self.is_packed() {
            self.post_chunk(MAX_SLOT_RETRIES);
        }
        self.send.state.poll_body() && self.is_packed()
    }

    fn is_stalled(&mut self) -> bool {
        self.send.state.poll_head() && self.send.timer.has_expired(self.packed_bytes)
    }

    fn pack_remainder(mut self) -> BodySend {
        while !self.is_packed() {
            self.post_chunk(0);
        }
        self.send
    }
}
