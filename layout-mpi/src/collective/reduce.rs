//! Reductions of any record, in an order that depends only on the number of ranks.

use std::slice;

use layout_runtime::AsDatatype;

use super::schedule::{rooted_signature, run_all};
use crate::comm::Comm;
use crate::error::Result;
use crate::message;
use crate::payload::{Append, Destination, Source, catch_panic, copy_locally};

/// `combine(left, right)` gets the results of two adjacent ranges of ranks, the lower one first. It
/// should be associative, and need not be commutative. The ranges form a binomial tree, so a run
/// that is repeated on as many ranks gives the same bits, and every rank gets the same result.
///
/// ```
/// #[derive(layout_runtime::Datatype)]
/// struct Totals { count: u64, max_speed: f64 }
///
/// # let universe = layout_mpi::mpi::initialize().unwrap();
/// # let comm = layout_mpi::Comm::new(&universe.world())?;
/// let totals = comm.all_reduce(&Totals { count: 2, max_speed: 0.5 }, |left, right| Totals {
///     count: left.count + right.count,
///     max_speed: left.max_speed.max(right.max_speed),
/// })?;
/// assert_eq!(totals.count, 2 * comm.size() as u64);
/// # Ok::<(), layout_mpi::Error>(())
/// ```
///
/// # Errors
///
/// On all ranks, if they differ in the call, the root, the type or the number of records, if a
/// value is invalid, or if `combine` panics.
impl Comm {
    /// Combines the `record` of all ranks, and returns the result on each.
    pub fn all_reduce<T: AsDatatype>(
        &self,
        record: &T,
        combine: impl FnMut(&T, &T) -> T,
    ) -> Result<T> {
        Ok(self.all_reduce_each(slice::from_ref(record), combine)?.remove(0))
    }

    /// Combines the `record` of all ranks, and returns the result on `root` alone.
    pub fn reduce<T: AsDatatype>(
        &self,
        root: usize,
        record: &T,
        combine: impl FnMut(&T, &T) -> T,
    ) -> Result<Option<T>> {
        let results = self.reduce_each(root, slice::from_ref(record), combine)?;
        Ok(results.map(|mut results| results.remove(0)))
    }

    /// [`all_reduce`](Self::all_reduce) for each index of `records`.
    pub fn all_reduce_each<T: AsDatatype>(
        &self,
        records: &[T],
        combine: impl FnMut(&T, &T) -> T,
    ) -> Result<Vec<T>> {
        let partial = self.reduce_to_rank_zero("all_reduce", 0, records, combine)?;
        let (source, mut results) = ((self.rank() == 0).then_some(&partial[..]), Vec::new());
        self.broadcast_stream(
            0,
            records.size(),
            source.as_ref(),
            &mut Append(&mut results).sink(),
        )?;
        Ok(results)
    }

    /// [`reduce`](Self::reduce) for each index of `records`.
    pub fn reduce_each<T: AsDatatype>(
        &self,
        root: usize,
        records: &[T],
        combine: impl FnMut(&T, &T) -> T,
    ) -> Result<Option<Vec<T>>> {
        let partial = self.reduce_to_rank_zero("reduce", root, records, combine)?;
        let receive = || match self.rank() {
            0 if root == 0 => copy_to_vec(&partial).map(Some),
            0 => {
                message::send(self.collective_link(root), &&partial[..]);
                Ok(None)
            }
            rank if rank == root => self.receive_vec(0).map(Some),
            _ => Ok(None),
        };
        self.agree(receive())
    }

    /// Returns the result for this rank's subtree, which on rank 0 is the total.
    fn reduce_to_rank_zero<T: AsDatatype>(
        &self,
        call: &'static str,
        root: usize,
        records: &[T],
        mut combine: impl FnMut(&T, &T) -> T,
    ) -> Result<Vec<T>> {
        let signature = rooted_signature(call, root, records.format());
        let signature = signature.with("the number of records", records.len());
        let mut partial =
            self.agree_on(signature, self.check_rank(root).and(copy_to_vec(records)))?;
        // After an error the messages still go, so that every rank reaches the agreement.
        let outcome = run_all(self.tree_children().map(|child| {
            let subtree: Vec<T> = self.receive_vec(child)?;
            catch_panic(0, || {
                for (left, right) in partial.iter_mut().zip(&subtree) {
                    *left = combine(left, right);
                }
                Ok(())
            })
        }));
        if let Some(parent) = self.tree_parent() {
            message::send(self.collective_link(parent), &&partial[..]);
        }
        self.agree_on(signature, outcome).map(|()| partial)
    }

    fn receive_vec<T: AsDatatype>(&self, from: usize) -> Result<Vec<T>> {
        let mut records = Vec::new();
        self.collective_link(from).receive(&mut Append(&mut records).sink())?;
        Ok(records)
    }
}

/// Copies and checks `records` as a message would, so that one rank behaves as many do.
fn copy_to_vec<T: AsDatatype>(records: &[T]) -> Result<Vec<T>> {
    let mut copy = Vec::new();
    copy_locally(&records, &mut Append(&mut copy).sink())?;
    Ok(copy)
}
