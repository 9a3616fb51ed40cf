//! The [`Datatype`] trait, and the types that implement it without the derive.

mod aligned;
mod assertions;
mod blob;
mod compound;
mod constructors;
mod contract;
mod duration;
mod enums;
mod example;
mod field_type;
mod fixed_string;
mod logical;
mod message;
mod opaque;
mod option;
mod probe;
mod scalars;
mod storage;
mod third_party;

pub use aligned::{Align2, Align4, Align8, Align16, Align32, Align64};
pub use blob::{Blob, BlobKind};
pub use contract::{Datatype, ValidationResult, Visitor};
pub use fixed_string::{FixedString, FixedStringError};
pub use layout_derive::Datatype;

/// Everything that the derive's output names. Not part of the API.
#[doc(hidden)]
pub mod __derive {
    pub use core::default::Default;
    pub use core::marker::{PhantomData, Sized};
    pub use core::mem::{ManuallyDrop, MaybeUninit, offset_of, size_of};
    pub use core::option::Option;
    pub use core::primitive::{i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize};
    pub use core::unreachable;

    pub use super::assertions::*;
    pub use super::constructors::*;
    pub use super::contract::{Datatype, Visitor};
    pub use super::enums::*;
    pub use super::field_type::*;
    pub use super::logical::*;
    pub use super::opaque::*;
    pub use super::probe::*;
    pub use super::storage::*;
    pub use crate::layout::{
        Field, FieldDefault, Fields, Layout, LogicalType, Name, OrderedFields, Variant,
    };
}
