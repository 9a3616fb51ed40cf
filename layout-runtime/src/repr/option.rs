//! The representation of an `Option` of any payload.

use crate::__derive::{Label, NumericField};
use crate::Datatype;

/// An `Option` with a specified layout, and the schema of `Option<T>`.
#[derive(Datatype, Debug)]
#[layout(crate = crate)]
#[repr(u8)]
pub enum OptionRepr<T> {
    /// `None`.
    None = 0,
    /// `Some`.
    Some(T) = 1,
}

// SAFETY: the payloads meet the contract, and the fingerprint covers the tag.
#[diagnostic::do_not_recommend]
unsafe impl<T: NumericField> NumericField for OptionRepr<T> {
    type Labeled<L: Label> = OptionRepr<T::Labeled<L>>;
}
