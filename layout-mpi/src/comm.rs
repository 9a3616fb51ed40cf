//! The communicator: its life cycle, its calls between two ranks, and agreement on errors.

use std::fmt;
use std::hash::Hash;
use std::rc::Rc;

use mpi::topology::Communicator;

use crate::agreement::{CallSignature, Vote};
use crate::error::{Error, Result, ensure};
use crate::message::{
    self, COLLECTIVE_TAG, Link, PendingReceives, PendingSends, Receiving, Sending, Status,
    Transport, make_progress,
};
use crate::payload::{Destination, Payload};
use crate::sys::{Channel, Reduction, Route, Slots, may_wait};

/// For a receive: a message with any tag.
pub const ANY_TAG: u32 = u32::MAX;

/// The other end of a message. A `usize` or an `Option<usize>` converts to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Peer {
    /// The process with this rank.
    Rank(usize),
    /// For a receive: whichever rank sends first.
    Any,
    /// Nothing is sent or received, as at the edge of a grid. This is `MPI_PROC_NULL`.
    Null,
}

impl From<usize> for Peer {
    fn from(rank: usize) -> Self {
        Self::Rank(rank)
    }
}

impl From<Option<usize>> for Peer {
    fn from(rank: Option<usize>) -> Self {
        rank.map_or(Self::Null, Self::Rank)
    }
}

/// A communicator whose messages are typed and checked.
///
/// It has the ranks of the one it was made from, but their messages never mix. It stays on its
/// thread, and using it after MPI is finalised panics.
///
/// Dropping it is collective. If one rank drops it early, as by leaving `main` with an error, the
/// collective calls of the others fail.
///
/// ```
/// use layout_mpi::{Comm, mpi};
///
/// let universe = mpi::initialize().unwrap();
/// let comm = Comm::new(&universe.world())?;
/// let next = (comm.rank() + 1) % comm.size();
/// let previous = (comm.rank() + comm.size() - 1) % comm.size();
///
/// let mut received = [(false, 0_usize)];
/// comm.send_receive(next, &[(true, comm.rank())], previous, &mut received, 0)?;
/// assert_eq!(received, [(true, previous)]);
/// # Ok::<(), layout_mpi::Error>(())
/// ```
pub struct Comm {
    sends: PendingSends,
    receives: PendingReceives,
    heads: Channel,
    transport: Rc<Transport>,
    rank: usize,
    size: usize,
    max_tag: u32,
}

impl Comm {
    /// Duplicates `parent`. This is collective, and not cheap: make one and keep it.
    ///
    /// The ranks of a node exchange long messages through shared memory, if MPI can provide it.
    ///
    /// # Errors
    ///
    /// If MPI is not running, this thread may not call it, or `parent` is an inter-communicator.
    pub fn new(parent: &impl Communicator) -> Result<Self> {
        Self::duplicate(parent, true)
    }

    /// Like [`new`](Self::new), but ranks on one node exchange data as distant ones do. That is
    /// slower, and saves half a MiB of shared memory for each rank.
    ///
    /// # Errors
    ///
    /// As for `new`, and if another rank calls `new`.
    pub fn without_shared_memory(parent: &impl Communicator) -> Result<Self> {
        Self::duplicate(parent, false)
    }

    fn duplicate(parent: &impl Communicator, shares_memory: bool) -> Result<Self> {
        let channel = Channel::duplicate(parent, make_progress)?;
        let [sharing_count] = channel.reduce(Reduction::Sum, [shares_memory.into()], make_progress);
        if sharing_count != 0 && sharing_count != i64::from(parent.size()) {
            return Err(Error::Disagreement { what: "whether to use shared memory" });
        }
        let heads = Channel::duplicate(parent, make_progress)?;
        let slots = if shares_memory { Slots::allocate(parent) } else { None };
        Ok(Self {
            sends: PendingSends::default(),
            receives: PendingReceives::default(),
            heads,
            transport: Rc::new(Transport::new(channel, slots)),
            rank: parent.rank() as usize,
            size: parent.size() as usize,
            max_tag: Channel::max_tag(),
        })
    }

    /// The rank of this process.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// The number of ranks.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Whether messages to the other ranks of this node go through shared memory.
    pub fn uses_shared_memory(&self) -> bool {
        self.transport.uses_shared_memory()
    }

    /// Whether all ranks are known to be on this node.
    pub(crate) fn is_on_one_node(&self) -> bool {
        (0..self.size).all(|rank| rank == self.rank || self.transport.shares_memory_with(rank))
    }

    /// Sends `payload`. Like `MPI_Send`, it may wait until the matching receive has started.
    ///
    /// # Errors
    ///
    /// If the rank or the tag is out of range, or is a wildcard.
    #[inline]
    pub fn send(
        &self,
        to: impl Into<Peer>,
        tag: u32,
        payload: &(impl Payload + ?Sized),
    ) -> Result<()> {
        if let Some(link) = self.link_to(to.into(), tag)? {
            message::send(link, &payload.source());
        }
        Ok(())
    }

    /// Receives a message into `destination`, checks its type and values, and zeroes its padding.
    ///
    /// # Errors
    ///
    /// If the rank or the tag is out of range. Also if the message has the wrong type or length,
    /// or an invalid value; it is consumed all the same.
    #[inline]
    pub fn receive(
        &self,
        from: impl Into<Peer>,
        tag: u32,
        destination: &mut (impl Destination + ?Sized),
    ) -> Result<Status> {
        match self.link_from(from.into(), tag)? {
            Some(link) => link.receive(&mut destination.sink()),
            None => Ok(Status::NULL),
        }
    }

    /// Sends and receives at once under one tag, so that a ring of such calls cannot deadlock.
    /// Between two parts of one array, use [`start_send`](Self::start_send) and then receive.
    ///
    /// # Errors
    ///
    /// As for [`send`](Self::send) and [`receive`](Self::receive).
    pub fn send_receive(
        &self,
        to: impl Into<Peer>,
        payload: &(impl Payload + ?Sized),
        from: impl Into<Peer>,
        destination: &mut (impl Destination + ?Sized),
        tag: u32,
    ) -> Result<Status> {
        let from = from.into();
        let Some(to) = self.link_to(to.into(), tag)? else {
            return self.receive(from, tag, destination);
        };
        let (from, mut sink) = (self.link_from(from, tag)?, destination.sink());
        message::send_while(to, &payload.source(), |idle| match from {
            Some(from) => from.receive_while(&mut sink, idle),
            None => Ok(Status::NULL),
        })
    }

    /// Starts a send. `payload` is packed before this returns, and is then free to change.
    ///
    /// # Errors
    ///
    /// As for [`send`](Self::send).
    pub fn start_send(
        &self,
        to: impl Into<Peer>,
        tag: u32,
        payload: &(impl Payload + ?Sized),
    ) -> Result<Sending<'_>> {
        Ok(match self.link_to(to.into(), tag)? {
            Some(link) => message::start_send(link, &payload.source()),
            None => self.sends.add_null(),
        })
    }

    /// Starts a receive. The destination is given to [`Receiving::wait`].
    ///
    /// # Errors
    ///
    /// If the rank or the tag is out of range.
    pub fn start_receive(&self, from: impl Into<Peer>, tag: u32) -> Result<Receiving<'_>> {
        Ok(self.link_from(from.into(), tag)?.map_or_else(Receiving::null, Link::start_receive))
    }

    /// Waits until every rank has called it.
    ///
    /// # Errors
    ///
    /// If another rank is in a different collective call, or has dropped its `Comm`.
    pub fn barrier(&self) -> Result<()> {
        self.agree_on(CallSignature::new("barrier"), Ok(()))
    }

    /// Collective: turns an error of any type on one rank into an error on all.
    ///
    /// ```
    /// # let universe = layout_mpi::mpi::initialize().unwrap();
    /// # let comm = layout_mpi::Comm::new(&universe.world())?;
    /// let step_count: u32 = comm.agree("100".parse())?;
    /// assert!(comm.agree(std::fs::read("no such file")).is_err());
    /// # Ok::<(), layout_mpi::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// A rank that failed gets its own error, and the others that of the lowest such rank.
    pub fn agree<T, E: fmt::Display + 'static>(&self, outcome: Result<T, E>) -> Result<T> {
        self.agree_on(CallSignature::new("agree"), outcome.map_err(Error::from_any))
    }

    /// Collective: runs `action` on rank 0 alone, and returns its error on all ranks.
    pub(crate) fn run_at_root<T>(&self, action: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
        self.agree((self.rank == 0).then(action).transpose())
    }

    /// Collective: succeeds if every rank has the same `signature` and an `Ok` outcome.
    pub(crate) fn agree_on<T>(&self, signature: CallSignature, outcome: Result<T>) -> Result<T> {
        self.agree_with_max(signature, outcome, 0).map(|(value, _)| value)
    }

    /// Also finds the largest `number` of any rank.
    pub(crate) fn agree_with_max<T>(
        &self,
        signature: CallSignature,
        outcome: Result<T>,
        number: usize,
    ) -> Result<(T, usize)> {
        let error = outcome.as_ref().err();
        Vote::collect(self.channel(), self.rank, signature, error, number).into_result(outcome)
    }

    /// For the end of a `scope`, which a rank reaches early after an error. That rank makes each
    /// collective call of the others fail, until they have reached the end too.
    pub(crate) fn agree_at_end(&self, scope: impl Hash, outcome: Result<()>) -> Result<()> {
        let signature = CallSignature::end_of(scope);
        loop {
            let error = outcome.as_ref().err();
            let vote = Vote::collect(self.channel(), self.rank, signature, error, 0);
            if vote.is_same_call() {
                return vote.into_result(outcome).map(drop);
            }
        }
    }

    /// Collective.
    pub(crate) fn reduce_integers<const N: usize>(
        &self,
        reduction: Reduction,
        own: [i64; N],
    ) -> [i64; N] {
        self.channel().reduce(reduction, own, make_progress)
    }

    #[inline]
    fn link_to(&self, peer: Peer, tag: u32) -> Result<Option<Link<'_>>> {
        ensure!(peer != Peer::Any && tag != ANY_TAG, "only a receive can take any rank or tag");
        self.link_from(peer, tag)
    }

    #[inline]
    fn link_from(&self, peer: Peer, tag: u32) -> Result<Option<Link<'_>>> {
        let max = self.max_tag;
        ensure!(tag <= max || tag == ANY_TAG, "tag {tag} is above this MPI's limit of {max}");
        let rank = match peer {
            Peer::Rank(rank) => Some(self.check_rank(rank).map(|()| rank)?),
            Peer::Any => None,
            Peer::Null => return Ok(None),
        };
        Ok(Some(self.user_link(Route { rank, tag: (tag != ANY_TAG).then_some(tag) })))
    }

    #[inline]
    fn user_link(&self, route: Route) -> Link<'_> {
        let Self { transport, sends, receives, heads, .. } = self;
        Link { transport, sends, receives, heads, route, is_collective: false }
    }

    /// The link to or from `rank` within a collective call, which no user's receive can match.
    pub(crate) fn collective_link(&self, rank: usize) -> Link<'_> {
        let link = self.user_link(Route::new(rank, COLLECTIVE_TAG));
        Link { heads: self.channel(), is_collective: true, ..link }
    }

    /// The channel for collective calls.
    pub(crate) fn channel(&self) -> &Channel {
        &self.transport.channel
    }

    #[inline]
    pub(crate) fn check_rank(&self, rank: usize) -> Result<()> {
        ensure!(rank < self.size, "rank {rank} is out of range for {} ranks", self.size);
        Ok(())
    }
}

impl Drop for Comm {
    fn drop(&mut self) {
        if !may_wait() {
            self.sends.leak_all();
            return self.receives.leak_all();
        }
        let dropped = Error::Usage("its `Comm` has been dropped".into());
        let signature = CallSignature::end_of("Comm");
        while !Vote::collect(self.channel(), self.rank, signature, Some(&dropped), 0).is_unanimous()
        {
        }
        self.receives.discard_all();

        // No user will receive a message now. A long one would keep its sender waiting, and MPICH
        // can deliver any that is left over to a later communicator.
        let any = self.user_link(Route { rank: None, tag: None });
        let mut unreceived = any.start_receive();
        let mut discard_unreceived = || {
            while unreceived.is_ready() {
                unreceived = any.start_receive();
            }
        };
        self.sends.wait_all(&mut discard_unreceived);
        let (channel, balance) = (self.channel(), &self.transport.head_balance);
        while channel.reduce(Reduction::Sum, [balance.get()], &mut discard_unreceived) != [0] {}
    }
}

impl fmt::Debug for Comm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Comm")
            .field("rank", &self.rank)
            .field("size", &self.size)
            .field("shares_memory", &self.uses_shared_memory())
            .finish()
    }
}
