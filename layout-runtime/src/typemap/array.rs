//! Which indices of each dimension a subarray or a darray selects.

use super::error::{TypeError, check_lengths};

/// The order of a multidimensional array's elements in memory or in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
pub enum ArrayOrder {
    /// Row-major: the last index varies fastest, as in Rust.
    C,
    /// Column-major: the first index varies fastest.
    Fortran,
}

/// How [`Type::darray`](crate::Type::darray) distributes one dimension among processes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
pub enum Distribution {
    /// One block each; by default the shortest that covers the dimension.
    Block,
    /// Blocks assigned round-robin; by default of one element.
    Cyclic,
    /// Not distributed: the grid is one process wide.
    None,
}

/// The indices selected from a dimension of `size`: from `start`, `blocks` blocks of `block` indices
/// that begin `period` apart, and one period on, a last and shorter block of `tail`.
#[derive(Clone, Copy)]
pub(crate) struct IndexSet {
    pub size: usize,
    pub start: usize,
    pub blocks: usize,
    pub block: usize,
    pub period: usize,
    pub tail: usize,
}

impl IndexSet {
    fn range(size: usize, start: usize, len: usize) -> Self {
        Self { size, start, blocks: 1, block: len, period: len, tail: 0 }
    }

    /// The indices of process `coordinate` of `processes`, in a round-robin of `block` indices each.
    fn cyclic(size: usize, block: usize, processes: usize, coordinate: usize) -> Self {
        let start = block.saturating_mul(coordinate).min(size);
        let (period, rest) = (block.saturating_mul(processes), size - start);
        if rest <= period {
            return Self::range(size, start, rest.min(block));
        }
        let (blocks, tail) = match rest % period {
            remainder if remainder >= block => (rest / period + 1, 0),
            remainder => (rest / period, remainder),
        };
        Self { size, start, blocks, block, period, tail }
    }

    /// The number of selected indices.
    pub(super) fn len(&self) -> usize {
        self.blocks * self.block + self.tail
    }

    /// The last selected index, if there is one.
    pub(super) fn last(&self) -> Option<usize> {
        let end = match self.tail {
            0 => (self.blocks - 1) * self.period + self.block,
            tail => self.blocks * self.period + tail,
        };
        Some(self.start + end.checked_sub(1)?)
    }
}

/// The arguments of a subarray or a darray.
#[derive(Clone, Copy)]
pub(crate) struct Axes<'a> {
    pub(super) sizes: &'a [usize],
    pub(super) order: ArrayOrder,
    pub(super) selection: Selection<'a>,
}

/// Which part of the array is selected.
#[derive(Clone, Copy)]
pub(super) enum Selection<'a> {
    Box {
        subsizes: &'a [usize],
        starts: &'a [usize],
    },
    Distributed {
        ranks: usize,
        rank: usize,
        distributions: &'a [Distribution],
        arguments: &'a [Option<usize>],
        grid: &'a [usize],
    },
}

impl Axes<'_> {
    #[inline]
    pub(super) fn validate(self) -> Result<(), TypeError> {
        let dimensions = ("sizes", self.sizes.len());
        match self.selection {
            Selection::Box { subsizes, starts } => {
                check_lengths(
                    dimensions,
                    &[("subsizes", subsizes.len()), ("starts", starts.len())],
                )?;
                for (dimension, &size) in self.sizes.iter().enumerate() {
                    let (subsize, start) = (subsizes[dimension], starts[dimension]);
                    if subsize > size || start > size - subsize {
                        return Err(TypeError::OutsideArray { dimension, start, subsize, size });
                    }
                }
            }
            Selection::Distributed { ranks, rank, distributions, arguments, grid } => {
                let lists = [
                    ("distributions", distributions.len()),
                    ("arguments", arguments.len()),
                    ("grid", grid.len()),
                ];
                check_lengths(dimensions, &lists)?;
                if rank >= ranks {
                    return Err(TypeError::NoSuchRank { rank, ranks });
                }
                if grid.iter().try_fold(1, |all: usize, &side| all.checked_mul(side)) != Some(ranks)
                {
                    return Err(TypeError::GridMismatch { ranks });
                }
                for (dimension, &size) in self.sizes.iter().enumerate() {
                    resolve_block_length(
                        distributions[dimension],
                        arguments[dimension],
                        size,
                        grid[dimension],
                    )
                    .map_err(|reason| TypeError::BadDistribution { dimension, reason })?;
                }
            }
        }
        if self.sizes.is_empty() { Err(TypeError::NoDimensions) } else { Ok(()) }
    }

    /// The axes of an array that passed [`validate`](Self::validate).
    #[inline(always)]
    pub(crate) fn fastest_first(self) -> impl Iterator<Item = IndexSet> {
        let (dimensions, is_c) = (self.sizes.len(), self.order == ArrayOrder::C);
        // The product of the sides of the grid visited so far.
        let mut grid_product = 1;
        (0..dimensions).map(move |index| {
            let dimension = if is_c { dimensions - 1 - index } else { index };
            let size = self.sizes[dimension];
            match self.selection {
                Selection::Box { subsizes, starts } => {
                    IndexSet::range(size, starts[dimension], subsizes[dimension])
                }
                Selection::Distributed { ranks, rank, distributions, arguments, grid } => {
                    let side = grid[dimension];
                    // The grid is numbered in row-major order, whatever the order of the array.
                    let ranks_per_step =
                        if is_c { grid_product } else { ranks / grid_product / side };
                    grid_product *= side;
                    let block = resolve_block_length(
                        distributions[dimension],
                        arguments[dimension],
                        size,
                        side,
                    );
                    IndexSet::cyclic(
                        size,
                        block.expect("a checked distribution"),
                        side,
                        rank / ranks_per_step % side,
                    )
                }
            }
        })
    }
}

fn resolve_block_length(
    distribution: Distribution,
    argument: Option<usize>,
    size: usize,
    processes: usize,
) -> Result<usize, &'static str> {
    match (distribution, argument) {
        (Distribution::None, _) if processes == 1 => Ok(size),
        (Distribution::None, _) => Err("`none` needs a grid that is one process wide"),
        (_, Some(0)) => Err("its block length is 0"),
        (Distribution::Block, Some(block)) if block.saturating_mul(processes) < size => {
            Err("one block for each process does not cover it")
        }
        (_, Some(block)) => Ok(block),
        (Distribution::Block, None) => Ok(size.div_ceil(processes)),
        (Distribution::Cyclic, None) => Ok(1),
    }
}
