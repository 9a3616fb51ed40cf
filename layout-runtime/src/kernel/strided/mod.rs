//! Copies of many blocks, whose offsets are given by a stride or by a list.
//!
//! Every loop here touches the bytes of its blocks and no others.

mod block;
mod compress;
pub(super) mod mover;
mod moves;
mod ragged;
mod transpose;

pub(crate) use block::{Axis, BlockCopy, Grid};
pub(crate) use compress::CompressPlan;
pub(crate) use moves::{MoveList, MoveListBuilder};
pub(crate) use ragged::{copy_contiguous, copy_ragged, copy_short};
