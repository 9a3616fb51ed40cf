//! How a command ends.

pub(crate) type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

/// The exit status. That of a whole file is the greatest of its arrays'.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Status {
    CleanOrEqual = 0,
    DirtyOrDifferent = 1,
    Error = 2,
}

impl Status {
    pub(crate) fn from_findings(has_findings: bool) -> Self {
        if has_findings { Self::DirtyOrDifferent } else { Self::CleanOrEqual }
    }
}
