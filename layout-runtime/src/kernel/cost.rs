//! The cost model that chooses between copying each run and a vector shuffle.
//!
//! The unit of cost is one store that stays within a cache line.

use super::permute::{Gaps, Run};
use super::shuffle::Shuffle;
use super::tuning::{CACHE_LINE, SHUFFLE_ACCESS_COST};

/// The cost of copying `len` bytes, reversing each `word` of them.
pub(crate) fn estimate_run_cost(len: usize, word: usize) -> usize {
    match word {
        1 if len.is_power_of_two() && len < CACHE_LINE => 1,
        1 => (2 * len.div_ceil(CACHE_LINE)).min(len / CACHE_LINE + 2),
        _ => len / word,
    }
}

/// A shuffle of `runs`, if it is cheaper than copying each run and paying `gap_cost` per record to
/// zero the gaps. The other arguments are those of [`Shuffle::new`].
pub(crate) fn plan_shuffle(
    runs: &[Run],
    from_stride: usize,
    to_stride: usize,
    gaps: Gaps,
    gap_cost: usize,
) -> Option<Shuffle> {
    let run_costs = runs.iter().map(|run| estimate_run_cost(run.len, run.word));
    let cost = run_costs.fold(gap_cost, usize::saturating_add);
    // Planning is slow, and a shuffle takes at least a load and a store per destination line.
    if runs.is_empty() || cost.saturating_mul(2) <= 3 * (to_stride / CACHE_LINE) {
        return None;
    }
    let (numerator, denominator) = SHUFFLE_ACCESS_COST;
    Shuffle::new(runs, from_stride, to_stride, gaps)
        .filter(|shuffle| numerator * shuffle.accesses() < denominator * cost * shuffle.group())
}
