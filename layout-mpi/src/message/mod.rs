//! The message protocol.
//!
//! The *head* of a message goes under the user's tag, and is never longer than a receive expects,
//! so every message can be consumed whatever it holds. A short message is all head. A long one
//! announces a *body*, which follows in *chunks* on another communicator, under a tag of its own:
//! one chunk is packed while another is in transit and a third is unpacked.
//!
//! Within a node, a chunk is packed into shared memory if a slot there is free, and only the index
//! of the slot is sent. Nothing ever depends on a slot becoming free. Between nodes, a body that
//! needs no packing is sent from the user's memory, once the receiver reports that it is ready.
//!
//! A receiver posts the receives for a body only while it is in this crate. MPI's progress rule
//! demands that the send completes regardless, so a sender that stalls packs the remainder, leaves
//! it to its communicator, and returns.

mod head;
mod link;
mod progress;
mod receiver;
mod receiving;
mod sender;
mod sending;
mod tags;
mod transport;

pub(crate) use link::Link;
pub(crate) use progress::make_progress;
pub use receiver::Status;
pub(crate) use receiving::PendingReceives;
pub use receiving::Receiving;
pub(crate) use sender::{send, send_while, start_send};
pub(crate) use sending::PendingSends;
pub use sending::Sending;
pub(crate) use tags::COLLECTIVE_TAG;
pub(crate) use transport::Transport;
