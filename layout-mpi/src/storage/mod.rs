//! Moves the data of all ranks to and from one file.
//!
//! Ranks make independent `pread` and `pwrite` calls, each on its own descriptor. MPI-IO is not
//! used, since its status cannot be trusted: collective calls hide I/O errors or hang on them, and
//! Open MPI discards the result of `close`, which is where NFS reports a full volume. Data that is
//! finely interleaved in the file is first redistributed with messages, so that every access is long.

mod block;
mod descriptor;
mod independent;
mod masked;
mod redistribution;
mod runs;
mod view;

pub use block::{Block, share};
pub(crate) use block::{BlockView, check_tiling, locate_in_list};
pub(crate) use descriptor::{
    agree_on_path, broadcast_path, close_on_all_ranks, open_on_all_ranks,
    open_temporary_on_all_ranks,
};
pub(crate) use independent::{AccessCost, is_independent};
pub(crate) use masked::write_masked;
pub(crate) use redistribution::{
    Coverage, load_bytes, read_bytes, read_redistributed, read_selection, write_selection,
};
pub(crate) use view::{Selection, View};
