//! Conversion from bytes to bytes, with no Rust type at hand.

use alloc::string::ToString;
use alloc::sync::Arc;
use alloc::vec;
use core::fmt;

use once_cell::race::OnceBox;

use super::block::{byte_range, check_len};
use super::compiled::Compiled;
use super::difference::{Change, Difference, Differences, Matching, Mismatch};
use super::lower::Program;
use super::matcher::{self, Comparison};
use super::threads;
use crate::kernel::parallel;
use crate::layout::path;
use crate::{Error, Layout};

/// Returns every difference between two layouts, the lossless ones included.
///
/// ```
/// use layout_runtime::{Datatype, convert};
///
/// assert!(convert::differences(u16::LAYOUT, u16::LAYOUT).is_empty());
/// assert_eq!(convert::differences(u16::LAYOUT, u32::LAYOUT).len(), 1);
/// ```
pub fn differences(stored: &Layout, target: &Layout) -> Differences {
    matcher::compare(stored, stored, target).differences
}

/// A plan for rewriting records of a stored layout as images of a target layout.
///
/// For a Rust type use [`Converter`](super::Converter), which runs validators too.
///
/// ```
/// use layout_runtime::Datatype;
/// use layout_runtime::convert::{Conversion, Matching};
///
/// let conversion = Conversion::new(i8::LAYOUT, i16::LAYOUT, Matching::Exact)?;
/// let mut target = [0; 2];
/// conversion.convert(&[0xFE], &mut target)?;
/// assert_eq!(i16::from_ne_bytes(target), -2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Conversion {
    stored: Layout,
    target: Arc<Layout>,
    differences: Differences,
    program: Arc<Program>,
    is_identity: bool,
    copies_padding: bool,
    /// Planned on first use, since readers bypass an identity conversion.
    compiled: OnceBox<Compiled>,
}

impl Conversion {
    /// Matches the fields and variants of the two layouts by name.
    ///
    /// # Errors
    ///
    /// If a difference is one that `matching` does not allow.
    pub fn new(stored: &Layout, target: &Layout, matching: Matching) -> Result<Self, Mismatch> {
        Self::of_part(stored, stored, target, matching)
    }

    /// `stored` is all or some of `record`.
    fn of_part(
        record: &Layout,
        stored: &Layout,
        target: &Layout,
        matching: Matching,
    ) -> Result<Self, Mismatch> {
        let Comparison { mapping, differences, copies_padding } =
            matcher::compare(record, stored, target);
        if !differences.are_allowed_by(matching) {
            return Err(Mismatch { differences, matching });
        }
        Ok(Self {
            stored: stored.clone(),
            target: target.clone().into(),
            differences,
            program: Program::new(&mapping, target.size()).into(),
            is_identity: stored.size() == target.size() && mapping.is_in_place(),
            copies_padding,
            compiled: OnceBox::new(),
        })
    }

    /// Converts only the part of each record at `path`, such as `pos`, `pos[2]` or `hits[0].cell`.
    /// A path that passes through an array with no index, such as `hits.cell`, gives an array.
    ///
    /// # Errors
    ///
    /// If there is no such part, or as for [`new`](Self::new).
    pub fn of_field(
        stored: &Layout,
        path: &str,
        target: &Layout,
        matching: Matching,
    ) -> Result<Self, Mismatch> {
        let Some((part, target)) = path::project(stored, path, target) else {
            let target = Some(target.type_name().to_string());
            let absent =
                Difference { path: path.into(), stored: None, target, change: Change::NotFound };
            return Err(Mismatch { differences: Differences(vec![absent]), matching });
        };
        Self::of_part(stored, &part, &target, matching)
    }

    /// The size of one stored record in bytes.
    #[inline]
    pub fn stored_size(&self) -> usize {
        self.stored.size()
    }

    /// The size of one converted record in bytes.
    pub fn target_size(&self) -> usize {
        self.target.size()
    }

    /// How the two layouts differ.
    pub fn differences(&self) -> &Differences {
        &self.differences
    }

    /// Whether stored records are images of the target already, but for their padding.
    #[inline]
    pub fn is_identity(&self) -> bool {
        self.is_identity
    }

    /// Fills `target` with the zero-padded images of the records in `stored`.
    ///
    /// # Errors
    ///
    /// If the slices do not hold the same number of whole records, or a value does not fit or is
    /// invalid. The records before [`Error::record`] have then been converted, and the later
    /// bytes of `target` are unspecified.
    pub fn convert(&self, stored: &[u8], target: &mut [u8]) -> Result<(), Error> {
        let count = match self.target_size() {
            0 => self.count_records(stored),
            size => target.len() / size,
        };
        self.check_stored_len(stored, count)?;
        check_len(&self.target, count, target)?;
        let (compiled, stored_size) = (self.get_compiled(), self.stored_size());
        let schedule = &compiled.schedule(count);
        if !parallel::is_parallel(stored.len().max(target.len())) || compiled.has_defaults() {
            return compiled.convert_to_bytes(stored, target, count, schedule);
        }
        threads::for_each_partition(
            count,
            stored_size.max(self.target_size()),
            [target],
            &|records, targets| {
                let stored = &stored[byte_range(&records, stored_size)];
                compiled.convert_to_bytes(stored, targets[0], records.len(), schedule)
            },
        )
    }

    #[inline]
    pub(super) fn get_compiled(&self) -> &Compiled {
        self.compiled.get().unwrap_or_else(|| self.compile())
    }

    #[cold]
    fn compile(&self) -> &Compiled {
        self.compiled.get_or_init(|| {
            let (program, target) = (self.program.clone(), self.target.clone());
            Compiled::new(program, self.stored_size(), target, self.copies_padding).into()
        })
    }

    pub(super) fn target(&self) -> &Layout {
        &self.target
    }

    /// The number of records that start in `stored`.
    #[inline]
    pub(super) fn count_records(&self, stored: &[u8]) -> usize {
        stored.len().div_ceil(self.stored_size().max(1))
    }

    #[inline]
    pub(super) fn check_stored_len(&self, stored: &[u8], count: usize) -> Result<(), Error> {
        check_len(&self.stored, count, stored)
    }
}

impl fmt::Debug for Conversion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Conversion")
            .field("stored_size", &self.stored_size())
            .field("target_size", &self.target_size())
            .finish_non_exhaustive()
    }
}
