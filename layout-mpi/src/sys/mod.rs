//! Every call into the MPI library, behind safe interfaces.
//!
//! The types here hold raw handles, and stay on the thread that `running::enter` admitted.

mod call;
mod channel;
mod datatype;
mod lent;
mod running;
mod slots;
mod transfer;
mod window;

pub(crate) use channel::{Channel, Reduction, Route, SendMode};
pub(crate) use datatype::{Committed, Elements, shared_datatype};
pub(crate) use lent::{Lent, LentMut, as_packed_bytes};
pub(crate) use running::{call_before_finalize, is_running, may_wait};
pub(crate) use slots::{SlotIndex, Slots};
pub(crate) use transfer::{Receipt, Transfer, spin_until};
