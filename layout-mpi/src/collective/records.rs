//! Collective calls that move lists of records.

use layout_runtime::{AsDatatype, Buffer, Datatype};

use super::schedule::{rooted_signature, run_all};
use crate::agreement::CallSignature;
use crate::comm::Comm;
use crate::error::{Result, ensure};
use crate::message;
use crate::payload::{Append, Destination, Format, Payload, Source};

/// Records from every rank, in the order of the ranks.
#[derive(Debug)]
pub struct Shares<T> {
    /// All the records.
    pub records: Buffer<T>,
    /// How many came from each rank.
    pub counts: Vec<usize>,
}

impl<T> Shares<T> {
    /// The records from each rank.
    pub fn iter(&self) -> impl Iterator<Item = &[T]> {
        split_by_counts(&self.records, &self.counts)
    }
}

/// Each call has a `_vec` form for any [`AsDatatype`], which returns a `Vec` in place of a
/// [`Buffer`], and the records and their counts in place of [`Shares`].
///
/// ```
/// # let universe = layout_mpi::mpi::initialize().unwrap();
/// # let comm = layout_mpi::Comm::new(&universe.world())?;
/// let all = comm.all_gather(&vec![0.5; comm.rank() + 1])?;
/// assert!(all.counts.into_iter().eq(1..=comm.size()));
/// # Ok::<(), layout_mpi::Error>(())
/// ```
///
/// # Errors
///
/// A bad argument on any rank, or ranks that differ in the call, the root or the type, is an error
/// on all. An invalid value is one where it arrives.
impl Comm {
    /// Returns the `records` of `root` on every rank. Those of other ranks are ignored.
    pub fn broadcast<T: Datatype>(&self, root: usize, records: &[T]) -> Result<Buffer<T>> {
        let mut received = Buffer::new();
        self.broadcast_into(root, records, &mut received).map(|()| received)
    }

    /// [`broadcast`](Self::broadcast) for any [`AsDatatype`].
    pub fn broadcast_vec<T: AsDatatype>(&self, root: usize, records: &[T]) -> Result<Vec<T>> {
        let mut received = Vec::new();
        self.broadcast_into(root, records, &mut Append(&mut received)).map(|()| received)
    }

    /// Collects the `records` of all ranks at `root`. The other ranks get nothing.
    pub fn gather<T: Datatype>(&self, root: usize, records: &[T]) -> Result<Shares<T>> {
        collect_shares(|received| self.gather_into(root, records, received))
    }

    /// [`gather`](Self::gather) for any [`AsDatatype`].
    pub fn gather_vec<T: AsDatatype>(
        &self,
        root: usize,
        records: &[T],
    ) -> Result<(Vec<T>, Vec<usize>)> {
        collect_vec(|received| self.gather_into(root, records, received))
    }

    /// Collects the `records` of all ranks on every rank, in a logarithmic number of steps.
    pub fn all_gather<T: Datatype>(&self, records: &[T]) -> Result<Shares<T>> {
        collect_shares(|received| self.all_gather_into(records, received))
    }

    /// [`all_gather`](Self::all_gather) for any [`AsDatatype`].
    pub fn all_gather_vec<T: AsDatatype>(&self, records: &[T]) -> Result<(Vec<T>, Vec<usize>)> {
        collect_vec(|received| self.all_gather_into(records, received))
    }

    /// Returns to rank `r` the next `counts[r]` of the root's `records`. Only the root uses
    /// `records` and `counts`.
    pub fn scatter<T: Datatype>(
        &self,
        root: usize,
        records: &[T],
        counts: &[usize],
    ) -> Result<Buffer<T>> {
        let mut received = Buffer::new();
        self.scatter_into(root, records, counts, &mut received).map(|()| received)
    }

    /// [`scatter`](Self::scatter) for any [`AsDatatype`].
    pub fn scatter_vec<T: AsDatatype>(
        &self,
        root: usize,
        records: &[T],
        counts: &[usize],
    ) -> Result<Vec<T>> {
        let mut received = Vec::new();
        self.scatter_into(root, records, counts, &mut Append(&mut received)).map(|()| received)
    }

    /// Sends the next `counts[r]` of `records` to rank `r`, and returns what all sent to this one.
    pub fn all_to_all<T: Datatype>(&self, records: &[T], counts: &[usize]) -> Result<Shares<T>> {
        collect_shares(|received| self.all_to_all_into(records, counts, received))
    }

    /// [`all_to_all`](Self::all_to_all) for any [`AsDatatype`].
    pub fn all_to_all_vec<T: AsDatatype>(
        &self,
        records: &[T],
        counts: &[usize],
    ) -> Result<(Vec<T>, Vec<usize>)> {
        collect_vec(|received| self.all_to_all_into(records, counts, received))
    }

    fn broadcast_into<T: AsDatatype>(
        &self,
        root: usize,
        records: &[T],
        destination: &mut impl Destination,
    ) -> Result<()> {
        let source = (self.rank() == root).then_some(&records);
        let signature = rooted_signature("broadcast", root, records.format());
        let size = source.map_or(0, Source::size);
        let ((), size) = self.agree_with_max(signature, self.check_rank(root), size)?;
        self.broadcast_stream(root, size, source, &mut destination.sink())
    }

    fn gather_into<T: AsDatatype>(
        &self,
        root: usize,
        records: &[T],
        destination: &mut impl Destination,
    ) -> Result<Vec<usize>> {
        self.agree_on(rooted_signature("gather", root, records.format()), self.check_rank(root))?;
        let mut counts = Vec::new();
        self.gather_payloads(root, records, |rank| {
            counts.push(self.collective_link(rank).receive(&mut destination.sink())?.count);
            Ok(())
        })?;
        Ok(counts)
    }

    /// Concatenates the packed records up the binomial tree, and broadcasts them from its root.
    fn all_gather_into<T: AsDatatype>(
        &self,
        records: &[T],
        destination: &mut impl Destination,
    ) -> Result<Vec<usize>> {
        let signature = CallSignature::new("all_gather").with_type(records.format().fingerprint);
        self.agree_on(signature, Ok(()))?;
        let (mut counts, mut packed) = (Buffer::from([records.len()]), Buffer::<u8>::new());
        packed.extend_from_slice(&records.stage(0, records.size()));
        let outcome = run_all(self.tree_children().map(|child| {
            let link = self.collective_link(child);
            link.receive(&mut counts.sink()).and(link.receive(&mut packed.sink())).map(drop)
        }));
        if let Some(parent) = self.tree_parent() {
            message::send(self.collective_link(parent), &counts.source());
            message::send(self.collective_link(parent), &packed.source());
        }
        let ((), size) = self.agree_with_max(signature, outcome, packed.len())?;
        let counts = self.broadcast(0, &counts)?.into_vec();
        let source = (self.rank() == 0).then(|| packed.source());
        self.broadcast_stream(0, size, source.as_ref(), &mut destination.sink()).map(|()| counts)
    }

    fn scatter_into<T: AsDatatype>(
        &self,
        root: usize,
        records: &[T],
        counts: &[usize],
        destination: &mut impl Destination,
    ) -> Result<()> {
        let checked = self.check_at_root(root, || self.check_counts(records.len(), counts));
        self.agree_on(rooted_signature("scatter", root, records.format()), checked)?;
        self.scatter_payloads(root, split_by_counts(records, counts), destination)
    }

    fn all_to_all_into<T: AsDatatype>(
        &self,
        records: &[T],
        counts: &[usize],
        destination: &mut impl Destination,
    ) -> Result<Vec<usize>> {
        let signature = CallSignature::new("all_to_all");
        let signature = signature.with_type(Format::of::<T::Repr>().fingerprint);
        self.agree_on(signature, self.check_counts(records.len(), counts))?;
        let (shares, mut received_counts) = (split_by_counts(records, counts), Vec::new());
        self.exchange_payloads(&shares.collect::<Vec<_>>(), |_, message| {
            received_counts.push(message.wait(destination)?.count);
            Ok(())
        })?;
        Ok(received_counts)
    }

    fn check_counts(&self, record_count: usize, counts: &[usize]) -> Result<()> {
        self.check_one_per_rank("counts", counts.len())?;
        let sum: u128 = counts.iter().map(|&count| count as u128).sum();
        ensure!(
            sum == record_count as u128,
            "the counts add up to {sum}, but there are {record_count} records"
        );
        Ok(())
    }
}

fn collect_shares<T>(
    receive: impl FnOnce(&mut Buffer<T>) -> Result<Vec<usize>>,
) -> Result<Shares<T>> {
    let mut records = Buffer::new();
    receive(&mut records).map(|counts| Shares { records, counts })
}

fn collect_vec<T>(
    receive: impl FnOnce(&mut Append<'_, T>) -> Result<Vec<usize>>,
) -> Result<(Vec<T>, Vec<usize>)> {
    let mut records = Vec::new();
    receive(&mut Append(&mut records)).map(|counts| (records, counts))
}

fn split_by_counts<'a, T>(
    mut records: &'a [T],
    counts: &'a [usize],
) -> impl Iterator<Item = &'a [T]> {
    counts.iter().map_while(move |&count| records.split_off(..count))
}
