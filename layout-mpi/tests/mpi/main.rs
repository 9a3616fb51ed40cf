//! Each test starts itself again on several ranks, with the launcher that `MPIEXEC` names.

mod checkpoints;
mod collectives;
mod endings;
#[expect(unreachable_pub, reason = "the file is shared with the tests of other crates")]
#[path = "../../../tests/faults/mod.rs"]
mod faults;
mod files;
#[expect(unreachable_pub, reason = "the file belongs to the tests of datatypes")]
#[path = "../../../tests/datatypes/generate.rs"]
mod generate;
mod io_errors;
mod large;
mod messages;
mod native;
mod npy;
mod openqcd;
mod particle_in_cell;
mod progress;
mod reductions;
mod representations;
mod requests;
mod shared_memory;
mod store;
mod support;
