//! The communication patterns that the collective calls are made of.

use crate::agreement::CallSignature;
use crate::comm::Comm;
use crate::error::{Result, ensure};
use crate::message::{self, Receiving, Sending, make_progress};
use crate::payload::{Destination, Format, Payload, Sink, Source};
use crate::staging::Staging;

/// The bytes of a broadcast that are staged at a time.
const BROADCAST_CHUNK_LEN: usize = 1 << 20;

impl Comm {
    /// Broadcasts `size` bytes from the `source` of `root`, which is `None` on the other ranks.
    pub(super) fn broadcast_stream(
        &self,
        root: usize,
        size: usize,
        source: Option<&impl Source>,
        sink: &mut impl Sink,
    ) -> Result<()> {
        let chunk_len = sink.format().round_to_units(BROADCAST_CHUNK_LEN);
        let mut outcome = sink.begin(size);
        for start in (0..size).step_by(chunk_len) {
            let mut chunk = Staging::new(chunk_len.min(size - start));
            source.inspect(|source| source.pack(start, &mut chunk));
            self.channel().broadcast(root, &mut chunk, make_progress);
            outcome = outcome.and_then(|()| sink.unpack(start, &chunk));
        }
        outcome.and_then(|()| sink.end())
    }

    /// Sends `payload` to the root, where `receive` is called for each rank.
    pub(super) fn gather_payloads(
        &self,
        root: usize,
        payload: &(impl Payload + ?Sized),
        receive: impl FnMut(usize) -> Result<()>,
    ) -> Result<()> {
        let link = self.collective_link(root);
        if self.rank() != root {
            message::send(link, &payload.source());
            return Ok(());
        }
        let own = message::start_send(link, &payload.source());
        let outcome = run_all((0..self.size()).map(receive));
        own.wait();
        outcome
    }

    /// Sends each of the root's `shares` to its rank.
    pub(super) fn scatter_payloads<'a, P: Payload + ?Sized + 'a>(
        &self,
        root: usize,
        shares: impl Iterator<Item = &'a P>,
        destination: &mut impl Destination,
    ) -> Result<()> {
        let own = self.collective_link(root).start_receive();
        if self.rank() == root {
            for (rank, share) in shares.enumerate() {
                message::send(self.collective_link(rank), &share.source());
            }
        }
        own.wait(destination).map(drop)
    }

    /// Sends each share to its rank, and calls `receive` for each rank. Empty shares are not sent,
    /// so a rank with few neighbours has few messages.
    pub(super) fn exchange_payloads(
        &self,
        shares: &[&(impl Payload + ?Sized)],
        mut receive: impl FnMut(usize, Receiving<'_>) -> Result<()>,
    ) -> Result<()> {
        let sizes: Vec<u64> = shares.iter().map(|share| share.source().size() as u64).collect();
        let incoming_sizes = self.channel().all_to_all(&sizes, make_progress);
        let receives: Vec<_> = (incoming_sizes.iter().enumerate())
            .map(|(rank, size)| match size {
                0 => Receiving::null(),
                _ => self.collective_link(rank).start_receive(),
            })
            .collect();
        // Each rank starts with itself, so that they do not all send to the same one.
        let sends: Vec<_> = (self.rank()..self.size())
            .chain(0..self.rank())
            .filter(|&rank| sizes[rank] != 0)
            .map(|rank| message::start_send(self.collective_link(rank), &shares[rank].source()))
            .collect();
        let outcome =
            run_all(receives.into_iter().enumerate().map(|(rank, each)| receive(rank, each)));
        sends.into_iter().for_each(Sending::wait);
        outcome
    }

    /// The children of this rank in the binomial tree whose root is rank 0. Their subtrees are
    /// consecutive ranges of ranks, in ascending order, that start just above this rank.
    pub(super) fn tree_children(&self) -> impl Iterator<Item = usize> {
        let children = (0..self.rank().trailing_zeros()).map(|level| self.rank() + (1 << level));
        children.take_while(|&child| child < self.size())
    }

    /// The parent of this rank in that tree.
    pub(super) fn tree_parent(&self) -> Option<usize> {
        self.rank().checked_sub(1).map(|previous| self.rank() & previous)
    }

    /// Checks `root` on every rank, and runs `check` on the root alone.
    pub(super) fn check_at_root<R: Default>(
        &self,
        root: usize,
        check: impl FnOnce() -> Result<R>,
    ) -> Result<R> {
        self.check_rank(root)?;
        if self.rank() == root { check() } else { Ok(R::default()) }
    }

    pub(super) fn check_one_per_rank(&self, name: &str, len: usize) -> Result<()> {
        ensure!(len == self.size(), "there are {len} {name} for {} ranks", self.size());
        Ok(())
    }
}

pub(super) fn rooted_signature(call: &'static str, root: usize, format: Format) -> CallSignature {
    CallSignature::new(call).with("the root", root).with_type(format.fingerprint)
}

/// Runs every step, even after an error, so that no message is left behind. Returns the first error.
pub(super) fn run_all(steps: impl Iterator<Item = Result<()>>) -> Result<()> {
    let mut outcome = Ok(());
    for step in steps {
        outcome = outcome.and(step);
    }
    outcome
}
