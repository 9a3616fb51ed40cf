//! Two-phase I/O: ranks exchange interleaved data, so that each accesses a contiguous range.
//!
//! The span of all selections is cut into a *domain* for each rank, and each domain into *stripes*.
//! In round `n`, every rank accesses stripe `n` of its domain on behalf of all the others.
//!
//! ```text
//! file     | 0 1 0 1 | 0 1 0 1 | 0 1 0 1 | 0 1 0 1 |    the rank that selects each byte
//! stripe   | round 0 | round 1 | round 0 | round 1 |
//! domain   |      rank 0       |      rank 1       |
//! ```
//!
//! A rank holds one stripe and has one message in flight each way, however uneven the selections.
//! Every round opens with an agreement, so an I/O error on one rank stops all of them.

use std::fs::File;
use std::ops::{Deref, Range};
use std::os::unix::fs::FileExt;

use layout_runtime::Buffer;

use super::independent::{AccessCost, STRIPE_LEN, is_independent, split_into_accesses};
use super::masked::WrittenBytes;
use super::runs::{
    Run, copy_segment, encode_runs, for_each_segment, get_message_len, has_long_segments,
};
use super::view::Selection;
use crate::agreement::CallSignature;
use crate::comm::Comm;
use crate::error::Result;
use crate::message::{self, make_progress};
use crate::payload::{Destination, FnSink, FnSource, Format, Sink, Source, copy_locally};
use crate::staging::Staging;
use crate::sys::Reduction;

/// What the selections of all ranks cover.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Coverage {
    /// Every byte of their span.
    Complete,
    Unknown,
}

/// Collective: writes `source` to `selection`, through calls of `store(offset, bytes, mask)` on any
/// rank. `mask`, if not empty, is zero for each of `bytes` that must keep its old value.
///
/// Segments of the selections, and so `bytes`, hold whole units of the source's format.
pub(crate) fn write_selection(
    comm: &Comm,
    selection: Selection<'_>,
    source: &impl Source,
    coverage: Coverage,
    mut store: impl FnMut(u64, &[u8], &[u8]) -> Result<()>,
) -> Result<()> {
    let format = source.format();
    if is_independent(comm, selection, AccessCost::PerCall) {
        return comm.agree(split_into_accesses(selection, format).try_for_each(|(offset, own)| {
            match source.as_bytes() {
                Some(bytes) => store(offset, &bytes[own], &[]),
                None => store(offset, &source.stage(own.start, own.len()), &[]),
            }
        }));
    }
    Schedule::new(comm, selection, format).run(|round| {
        let Range { start, end } = round.accessed;
        let mut stripe = Staging::new(end);
        let mut written = (coverage == Coverage::Unknown).then(|| WrittenBytes::new(end));
        round.for_each_step(|step| {
            let (runs, size) = (step.client_runs, get_message_len(step.client_runs));
            if let Some(written) = &mut written {
                for_each_segment(runs, 0, size, |in_stripe, _| written.insert(in_stripe));
            }
            let pack = |start, chunk: &mut [u8]| source.pack(step.positions.start + start, chunk);
            if step.owner == Some(comm.rank()) && has_long_segments(runs) {
                for_each_segment(runs, 0, size, |in_stripe, in_message| {
                    pack(in_message.start, &mut stripe[in_stripe]);
                });
                return Ok(());
            }
            let stripe = &mut stripe[..];
            let unpack = |start, chunk: &[u8]| {
                for_each_segment(runs, start, chunk.len(), |in_stripe, in_chunk| {
                    copy_segment(&mut stripe[in_stripe], &chunk[in_chunk]);
                });
                Ok(())
            };
            let own = FnSource { format, size: step.positions.len(), pack };
            exchange(comm, step.owner, &own, step.client, &mut FnSink { format, unpack })
        })?;
        if start == end {
            return Ok(());
        }
        let mask = written.as_mut().map_or(&[][..], |written| written.get_mask(start));
        store(round.offset + start as u64, &stripe[start..], mask)
    })
}

/// Collective: reads `selection` through calls of `load(offset, len)` on any rank, and passes it to
/// `unpack(position, chunk)`. Chunks are whole units of `format`, and are in order only if the
/// selections of all ranks are contiguous.
pub(crate) fn read_selection<B: Deref<Target = [u8]>>(
    comm: &Comm,
    selection: Selection<'_>,
    format: Format,
    cost: AccessCost,
    mut load: impl FnMut(u64, usize) -> Result<B>,
    mut unpack: impl FnMut(usize, &[u8]) -> Result<()>,
) -> Result<()> {
    if is_independent(comm, selection, cost) {
        let mut accesses = split_into_accesses(selection, format);
        let read_own = |(offset, own): (_, Range<_>)| unpack(own.start, &load(offset, own.len())?);
        return comm.agree(accesses.try_for_each(read_own));
    }
    read_redistributed(comm, selection, format, load, unpack)
}

/// Collective: fills `target` with the bytes of `selection` in `file`.
pub(crate) fn read_bytes(
    comm: &Comm,
    file: &File,
    selection: Selection<'_>,
    target: &mut [u8],
) -> Result<()> {
    let format = Format::of::<u8>();
    if is_independent(comm, selection, AccessCost::PerCall) {
        let read_own = |(offset, own): (_, Range<_>)| file.read_exact_at(&mut target[own], offset);
        return comm.agree(split_into_accesses(selection, format).try_for_each(read_own));
    }
    let load = |offset, len| load_bytes(file, offset, len);
    read_redistributed(comm, selection, format, load, |start, chunk| {
        target[start..][..chunk.len()].copy_from_slice(chunk);
        Ok(())
    })
}

pub(crate) fn load_bytes(file: &File, offset: u64, len: usize) -> Result<Staging> {
    let mut bytes = Staging::new(len);
    file.read_exact_at(&mut bytes, offset)?;
    Ok(bytes)
}

/// Collective: [`read_selection`] for selections that are not [independent](is_independent).
pub(crate) fn read_redistributed<B: Deref<Target = [u8]>>(
    comm: &Comm,
    selection: Selection<'_>,
    format: Format,
    mut load: impl FnMut(u64, usize) -> Result<B>,
    mut unpack: impl FnMut(usize, &[u8]) -> Result<()>,
) -> Result<()> {
    Schedule::new(comm, selection, format).run(|round| {
        let Range { start: first, end } = round.accessed;
        let loaded = (first < end).then(|| load(round.offset + first as u64, end - first));
        let loaded = comm.agree(loaded.transpose())?;
        let loaded = loaded.as_deref().unwrap_or_default();
        let get_bytes =
            |in_stripe: Range<usize>| &loaded[in_stripe.start - first..in_stripe.end - first];
        round.for_each_step(|step| {
            let (runs, size) = (step.client_runs, get_message_len(step.client_runs));
            let mut unpack = |start, chunk: &[u8]| unpack(step.positions.start + start, chunk);
            if step.owner == Some(comm.rank()) && has_long_segments(runs) {
                let mut outcome = Ok(());
                for_each_segment(runs, 0, size, |in_stripe, in_message| {
                    if outcome.is_ok() {
                        outcome = unpack(in_message.start, get_bytes(in_stripe));
                    }
                });
                return outcome;
            }
            let pack = |start, chunk: &mut [u8]| {
                for_each_segment(runs, start, chunk.len(), |in_stripe, in_chunk| {
                    copy_segment(&mut chunk[in_chunk], get_bytes(in_stripe));
                });
            };
            let reply = FnSource { format, size, pack };
            exchange(comm, step.client, &reply, step.owner, &mut FnSink { format, unpack })
        })
    })
}

/// Sends `source` to one rank, if any, while it receives from another into `sink`.
fn exchange(
    comm: &Comm,
    to: Option<usize>,
    source: &impl Source,
    from: Option<usize>,
    sink: &mut impl Sink,
) -> Result<()> {
    if to == Some(comm.rank()) {
        return copy_locally(source, sink);
    }
    let mut receive = |idle: &mut dyn FnMut()| match from {
        Some(from) => comm.collective_link(from).receive_while(sink, idle).map(drop),
        None => Ok(()),
    };
    match to {
        Some(to) => message::send_while(comm.collective_link(to), source, receive),
        None => receive(&mut make_progress),
    }
}

/// The assignment of stripes to ranks and rounds, and how far this rank's selection has got.
struct Schedule<'a> {
    comm: &'a Comm,
    selection: Selection<'a>,
    /// The offset of the first domain.
    start: u64,
    domain_len: u64,
    stripe_len: u64,
    /// For each domain that has any, its owner and the positions in it that are still to be moved.
    remaining: Vec<(usize, Range<usize>)>,
}

impl<'a> Schedule<'a> {
    /// Collective. Some rank's selection is not empty.
    fn new(comm: &'a Comm, selection: Selection<'a>, format: Format) -> Self {
        let span = selection.get_span();
        let [start, end] = span.map_or([i64::MAX, 0], |span| [span.start as i64, span.end as i64]);
        let [negated_start, end] = comm.reduce_integers(Reduction::Max, [-start, end]);
        let (start, stripe_len) = (-negated_start as u64, format.round_to_units(STRIPE_LEN) as u64);
        let domain_len = (end as u64 - start).div_ceil(comm.size() as u64);
        let domain_len = domain_len.next_multiple_of(stripe_len);

        let (mut remaining, mut position) = (Vec::new(), 0);
        while position < selection.size() {
            let owner = (selection.get_offset(position) - start) / domain_len;
            let domain_end = (start + owner * domain_len).saturating_add(domain_len);
            let end = selection.find_position(position..selection.size(), domain_end);
            remaining.push((owner as usize, position..end));
            position = end;
        }
        Self { comm, selection, start, domain_len, stripe_len, remaining }
    }

    /// Collective: calls `transfer` for each round in which some rank has data, until any fails.
    fn run(mut self, mut transfer: impl FnMut(&Round<'_>) -> Result<()>) -> Result<()> {
        const NO_ROUND: usize = isize::MAX as usize;
        let mut outcome = Ok(());
        loop {
            let rounds =
                self.remaining.iter().map(|(_, positions)| self.get_round(positions.start));
            let negated = NO_ROUND - rounds.min().unwrap_or(NO_ROUND);
            let signature = CallSignature::new("redistribute");
            match NO_ROUND - self.comm.agree_with_max(signature, outcome, negated)?.1 {
                NO_ROUND => return Ok(()),
                round => outcome = transfer(&self.start_round(round)),
            }
        }
    }

    /// The round that moves the byte at `position`.
    fn get_round(&self, position: usize) -> usize {
        let within_domain = (self.selection.get_offset(position) - self.start) % self.domain_len;
        (within_domain / self.stripe_len) as usize
    }

    fn get_stripe_offset(&self, owner: usize, round: usize) -> u64 {
        self.start + owner as u64 * self.domain_len + round as u64 * self.stripe_len
    }

    /// Collective: tells each owner the span of its stripe that this rank accesses.
    fn start_round(&mut self, round: usize) -> Round<'a> {
        let (comm, selection) = (self.comm, self.selection);
        let (mut requests, mut spans) = (vec![(0, 0..0); comm.size()], vec![0; comm.size()]);
        for (owner, positions) in std::mem::take(&mut self.remaining) {
            let offset = self.get_stripe_offset(owner, round);
            let end = selection.find_position(positions.clone(), offset + self.stripe_len);
            if let Some(span) = selection.slice(positions.start..end).get_span() {
                requests[owner] = (offset, positions.start..end);
                spans[owner] = (span.start - offset) << 32 | (span.end - offset);
            }
            self.remaining.extend((end < positions.end).then_some((owner, end..positions.end)));
        }
        let spans = comm.channel().all_to_all(&spans, make_progress);
        let accessed = (spans.iter().filter(|&&span| span != 0))
            .map(|&span| (span >> 32) as usize..span as u32 as usize)
            .reduce(|all, span| all.start.min(span.start)..all.end.max(span.end));
        Round {
            comm,
            selection,
            requests,
            is_client: spans.iter().map(|&span| span != 0).collect(),
            offset: self.get_stripe_offset(comm.rank(), round),
            accessed: accessed.unwrap_or_default(),
        }
    }
}

struct Round<'a> {
    comm: &'a Comm,
    selection: Selection<'a>,
    /// For each rank, the offset of its stripe and the positions of this rank's bytes in it.
    requests: Vec<(u64, Range<usize>)>,
    /// For each rank, whether it accesses this rank's stripe.
    is_client: Vec<bool>,
    /// The offset of this rank's stripe.
    offset: u64,
    /// The span of that stripe that any rank accesses.
    accessed: Range<usize>,
}

/// This rank's two peers at one distance. It is a client of `owner`, and serves `client`.
struct Step<'a> {
    owner: Option<usize>,
    positions: Range<usize>,
    client: Option<usize>,
    client_runs: &'a [Run],
}

impl Round<'_> {
    /// Collective: calls `transfer` for each distance at which this rank has a peer. All ranks take
    /// the distances in one order, so none deadlocks; after an error they still take them all.
    fn for_each_step(&self, mut transfer: impl FnMut(&Step<'_>) -> Result<()>) -> Result<()> {
        let (rank, size, mut outcome) = (self.comm.rank(), self.comm.size(), Ok(()));
        for distance in 0..size {
            let (owner, client) = ((rank + distance) % size, (rank + size - distance) % size);
            let (stripe_offset, positions) = self.requests[owner].clone();
            let owner = (!positions.is_empty()).then_some(owner);
            let client = self.is_client[client].then_some(client);
            if owner.or(client).is_none() {
                continue;
            }
            let own_runs = encode_runs(self.selection.slice(positions.clone()), stripe_offset);
            let mut runs = Buffer::<Run>::new();
            // Runs have no invalid values, so only a failed allocation could lose them.
            exchange(self.comm, owner, &&own_runs[..], client, &mut runs.sink())
                .expect("the runs of one stripe fit in memory");
            outcome = outcome.and(transfer(&Step { owner, positions, client, client_runs: &runs }));
        }
        outcome
    }
}
