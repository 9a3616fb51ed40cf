//! Reduces the constructors to the few ways in which they arrange copies of other types.

use super::array::{Axes, Selection};
use super::error::{TypeError, check_lengths};
use super::tree::{Constructor, Type};
use crate::layout::{Layout, Primitive};

/// Where a constructor puts copies of its children. The copies in a block are one extent apart,
/// and strides and displacements count `unit` bytes.
pub(crate) enum Placement<'a> {
    Primitive(Primitive),
    Record(&'a Layout),
    Same(&'a Type),
    Strided { count: usize, block: usize, stride: isize, unit: isize, of: &'a Type },
    Listed { blocks: BlockLengths<'a>, displacements: &'a [isize], unit: isize, of: &'a Type },
    Members { blocks: &'a [usize], displacements: &'a [isize], types: &'a [Type] },
    Array { axes: Axes<'a>, of: &'a Type },
}

/// The number of copies in each block of a list.
#[derive(Clone, Copy)]
pub(crate) enum BlockLengths<'a> {
    All(usize),
    Each(&'a [usize]),
}

impl Constructor {
    /// Checks that the arguments agree with each other.
    #[inline(always)]
    pub(super) fn validate(&self) -> Result<(), TypeError> {
        match self.placement() {
            Placement::Listed { blocks: BlockLengths::Each(blocks), displacements, .. } => {
                check_lengths(("blocks", blocks.len()), &[("displacements", displacements.len())])
            }
            Placement::Members { blocks, displacements, types } => {
                let lists = [("displacements", displacements.len()), ("types", types.len())];
                check_lengths(("blocks", blocks.len()), &lists)
            }
            Placement::Array { axes, .. } => axes.validate(),
            _ => Ok(()),
        }
    }

    #[inline(always)]
    pub(crate) fn placement(&self) -> Placement<'_> {
        let unit = match self {
            Self::Vector { of, .. } | Self::Indexed { of, .. } | Self::IndexedBlock { of, .. } => {
                of.extent()
            }
            _ => 1,
        };
        match self {
            Self::Primitive(primitive) => Placement::Primitive(*primitive),
            Self::Record { layout } => Placement::Record(layout),
            Self::Resized { of, .. } | Self::Dup { of } => Placement::Same(of),
            Self::Contiguous { count, of } => {
                Placement::Strided { count: 1, block: *count, stride: 0, unit, of }
            }
            Self::Vector { count, block, stride, of }
            | Self::Hvector { count, block, stride, of } => {
                Placement::Strided { count: *count, block: *block, stride: *stride, unit, of }
            }
            Self::Indexed { blocks, displacements, of }
            | Self::Hindexed { blocks, displacements, of } => {
                Placement::Listed { blocks: BlockLengths::Each(blocks), displacements, unit, of }
            }
            Self::IndexedBlock { block, displacements, of }
            | Self::HindexedBlock { block, displacements, of } => {
                Placement::Listed { blocks: BlockLengths::All(*block), displacements, unit, of }
            }
            Self::Struct { blocks, displacements, types } => {
                Placement::Members { blocks, displacements, types }
            }
            Self::Subarray { sizes, subsizes, starts, order, of } => {
                let selection = Selection::Box { subsizes, starts };
                Placement::Array { axes: Axes { sizes, order: *order, selection }, of }
            }
            Self::Darray { ranks, rank, sizes, distributions, arguments, grid, order, of } => {
                let selection = Selection::Distributed {
                    ranks: *ranks,
                    rank: *rank,
                    distributions,
                    arguments,
                    grid,
                };
                Placement::Array { axes: Axes { sizes, order: *order, selection }, of }
            }
        }
    }
}
