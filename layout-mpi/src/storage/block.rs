//! Which records of an array belong to a rank.

use std::ops::Range;

use layout_runtime::{ArrayOrder, Type};

use super::view::{Selection, View};
use crate::agreement::{CallSignature, stable_hash};
use crate::comm::Comm;
use crate::error::{Result, ensure};
use crate::payload::Source;
use crate::sys::Reduction;

/// A box in a row-major array: the range of indices in each dimension. It may be empty.
pub type Block = [Range<usize>];

/// Part `index` of `0..len`, cut into `parts` whose lengths differ by at most one.
///
/// ```
/// assert_eq!(layout_mpi::npy::share(10, 3, 1), 4..7);
/// ```
///
/// # Panics
///
/// If `index` is not below `parts`.
pub fn share(len: usize, parts: usize, index: usize) -> Range<usize> {
    assert!(index < parts, "index {index} is out of range for {parts} parts");
    let start = |index: usize| index * (len / parts) + index.min(len % parts);
    start(index)..start(index + 1)
}

/// Collective: the shape of a list in rank order, and the block of this rank's `own_count` records.
pub(crate) fn locate_in_list(
    comm: &Comm,
    own_count: usize,
) -> Result<([usize; 1], [Range<usize>; 1])> {
    comm.agree_on(CallSignature::new("locate_in_list"), Ok(()))?;
    let [end] = comm.reduce_integers(Reduction::RunningSum, [own_count as i64]);
    let [total] = comm.reduce_integers(Reduction::Max, [end]);
    let own = end as usize - own_count..end as usize;
    Ok(([total as usize], [own]))
}

/// A block, as bytes of a row-major array.
pub(crate) struct BlockView {
    view: View,
    record_size: usize,
    pub record_count: usize,
}

impl BlockView {
    pub(crate) fn new(shape: &[usize], block: &Block, record_size: usize) -> Result<Self> {
        let is_inside =
            |(range, &len): (&Range<usize>, _)| range.start <= range.end && range.end <= len;
        ensure!(
            block.len() == shape.len() && block.iter().zip(shape).all(is_inside),
            "block {block:?} is out of bounds for an array of shape {shape:?}"
        );
        if block.iter().any(Range::is_empty) {
            return Ok(Self { view: View::whole(), record_size, record_count: 0 });
        }
        let (starts, lens): (Vec<_>, Vec<_>) =
            block.iter().map(|range| (range.start, range.len())).unzip();
        let record = Type::contiguous(record_size, &Type::of::<u8>())?;
        let tile = match shape {
            [] => record,
            _ => Type::subarray(shape, &lens, &starts, ArrayOrder::C, &record)?,
        };
        Ok(Self { view: View::new(0, &tile)?, record_size, record_count: lens.iter().product() })
    }

    /// [`new`](Self::new) for a block that is to be written from `source`.
    pub(crate) fn for_source(shape: &[usize], block: &Block, source: &impl Source) -> Result<Self> {
        let view = Self::new(shape, block, source.format().unit)?;
        let (expected, given) = (view.record_count, source.size() / view.record_size);
        ensure!(
            expected == given,
            "block {block:?} has {expected} records, but {given} were given"
        );
        Ok(view)
    }

    pub(crate) fn select_all(&self) -> Selection<'_> {
        let selection = self.view.select(0, self.record_count * self.record_size);
        selection.expect("the extent of a type fits a file")
    }
}

/// Collective: checks that the blocks of all ranks hold each record once.
///
/// No rank sees another's block. Each record has a pseudo-random weight modulo a prime, chosen so
/// that the weight of a box follows from its corners, and the weights must add up to that of the
/// whole array.
pub(crate) fn check_tiling(comm: &Comm, shape: &[usize], block: &Block) -> Result<()> {
    let own = compute_weight(block.iter().cloned());
    // In halves, so that the sum cannot overflow.
    let [high, low] =
        comm.reduce_integers(Reduction::Sum, [(own >> 32) as i64, i64::from(own as u32)]);
    ensure!(
        (((high as u128) << 32) + low as u128) % PRIME
            == compute_weight(shape.iter().map(|&len| 0..len)),
        "the blocks of the ranks overlap or leave a gap in the array of shape {shape:?}"
    );
    Ok(())
}

const PRIME: u128 = (1 << 61) - 1;

fn compute_weight(block: impl Iterator<Item = Range<usize>>) -> u128 {
    block.enumerate().fold(1, |weight, (dimension, range)| {
        // The hash of near numbers differs in a regular way; that of their hashes does not.
        let edge = |at: usize| u128::from(stable_hash(stable_hash((at, dimension)))) % PRIME;
        weight * (PRIME + edge(range.end) - edge(range.start)) % PRIME
    })
}
