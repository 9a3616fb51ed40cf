//! The members that hold one array.

use std::string::String;
use std::vec::Vec;

use super::header::Header;
use super::member::Member;

#[derive(Debug)]
pub(super) enum Storage {
    Records(Member),
    #[cfg_attr(
        not(feature = "checkpoint"),
        expect(dead_code, reason = "only checkpoints have columns")
    )]
    Columns {
        header: Header,
        /// One for each column of the header's type.
        members: Vec<Member>,
    },
}

impl Storage {
    pub(super) fn header(&self) -> &Header {
        match self {
            Self::Records(member) => &member.header,
            Self::Columns { header, .. } => header,
        }
    }

    pub(super) fn members(&self) -> &[Member] {
        match self {
            Self::Records(member) => core::slice::from_ref(member),
            Self::Columns { members, .. } => members,
        }
    }
}

/// A member that another program added under the name of a column, but that cannot be one. Reading
/// a type with that field is an error, since its default would silently replace the stored values.
#[derive(Debug)]
pub(super) struct RejectedColumn {
    pub path: String,
    pub reason: String,
}
