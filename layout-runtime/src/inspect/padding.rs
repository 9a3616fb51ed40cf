//! Finds and zeroes the padding in images.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::ops::Range;

use crate::exec::program::{Executor, count_records};
use crate::ir::Lowering;
use crate::kernel::blocking::BlockSize;
use crate::layout::runs::{RunKind, Runs, Traversal};
use crate::layout::{Escaped, Layout, path};
use crate::{Error, Form};

/// A range of padding in which some byte is not zero.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DirtyPadding<'a> {
    /// The index of the record.
    pub record: usize,
    /// The byte range in the record.
    pub range: Range<usize>,
    /// The bytes in that range.
    pub bytes: &'a [u8],
    layout: &'a Layout,
}

impl DirtyPadding<'_> {
    /// The path of the field that the padding follows or is part of; empty if there is none.
    pub fn field(&self) -> String {
        path::format_offset(self.layout, Form::Image, self.range.start)
    }
}

impl fmt::Display for DirtyPadding<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MAX_SHOWN_BYTES: usize = 16;
        write!(f, "record {}, bytes {:?}", self.record, self.range)?;
        match self.field().as_str() {
            "" => f.write_str(":")?,
            field => write!(f, " (padding of `{}`):", Escaped(field))?,
        }
        self.bytes.iter().take(MAX_SHOWN_BYTES).try_for_each(|byte| write!(f, " {byte:02x}"))?;
        f.write_str(if self.bytes.len() > MAX_SHOWN_BYTES { " .." } else { "" })
    }
}

/// Returns each maximal range of padding in `images` that is not all zero, in order.
///
/// An enum with an invalid tag has no known padding, and so none that is dirty.
///
/// ```
/// use layout_runtime::{Datatype, inspect};
///
/// #[derive(Datatype)]
/// #[repr(C)]
/// struct Hit { kind: u8, cell: u16 }
///
/// let mut images = [1, 0, 2, 2, 1, 0xAA, 2, 2];
/// let dirty = inspect::dirty_padding(Hit::LAYOUT, &images)?.next().unwrap();
/// assert_eq!(dirty.to_string(), "record 1, bytes 1..2 (padding of `kind`): aa");
///
/// inspect::scrub(Hit::LAYOUT, &mut images)?;
/// assert_eq!(images, [1, 0, 2, 2, 1, 0, 2, 2]);
/// # Ok::<(), layout_runtime::Error>(())
/// ```
///
/// # Errors
///
/// If `images` are not a whole number of records.
pub fn dirty_padding<'a>(
    layout: &'a Layout,
    images: &'a [u8],
) -> Result<impl Iterator<Item = DirtyPadding<'a>>, Error> {
    let count = count_records(layout, Form::Image, images.len())?;
    let (size, count) = (layout.size(), if layout.has_padding() { count } else { 0 });
    let checks = Executor::for_checks(Lowering::CHECK_PADDING, layout);
    let blocks = BlockSize::new(count, size).split(0..count);
    let dirty_blocks =
        blocks.filter(move |block| !checks.check(&images[block.start * size..block.end * size]));
    let records =
        dirty_blocks.flatten().map(move |record| (record, &images[record * size..][..size]));
    Ok(records.flat_map(move |(record, image)| {
        let mut dirty = Vec::new();
        for_each_gap(layout, image, &mut |range| {
            let bytes = &image[range.clone()];
            if bytes.iter().any(|&byte| byte != 0) {
                dirty.push(DirtyPadding { record, range, bytes, layout });
            }
        });
        dirty
    }))
}

/// Sets the padding in `images` to zero. An enum with an invalid tag is left as it is.
///
/// # Errors
///
/// If `images` are not a whole number of records.
pub fn scrub(layout: &Layout, images: &mut [u8]) -> Result<(), Error> {
    count_records(layout, Form::Image, images.len())?;
    Executor::for_padding(layout).zero_in_place(images);
    Ok(())
}

/// Calls `visit` with each maximal range of padding in one record, in order.
fn for_each_gap(layout: &Layout, image: &[u8], visit: &mut dyn FnMut(Range<usize>)) {
    let mut end = 0;
    for_each_data_range(layout, image, &mut |data| {
        if end < data.start {
            visit(end..data.start);
        }
        end = data.end;
    });
    if end < layout.size() {
        visit(end..layout.size());
    }
}

/// Calls `visit` with the non-empty ranges of data in one record, in order. An enum with data and an
/// invalid tag is all data.
pub(super) fn for_each_data_range(
    layout: &Layout,
    image: &[u8],
    visit: &mut dyn FnMut(Range<usize>),
) {
    visit_runs(&mut Runs::new(layout, Traversal::Memory), image, 0, visit);
}

fn visit_runs(runs: &mut Runs<'_>, image: &[u8], base: usize, visit: &mut dyn FnMut(Range<usize>)) {
    for run in runs {
        let range = base + run.image..base + run.image + run.len;
        match run.kind {
            RunKind::Gap => {}
            RunKind::Data(_) => visit(range),
            RunKind::Array(array) => {
                for start in range.step_by(array.element().size()) {
                    visit_runs(
                        &mut Runs::new(array.element(), Traversal::Memory),
                        image,
                        start,
                        visit,
                    );
                }
            }
            RunKind::Enum(layout, description) => {
                let (tag, variants) = (description.tag(), description.variants());
                let variant = description.variant(tag.read(&image[range.start..]));
                match variant.and_then(|variant| variants.element_offset(variant)) {
                    None if layout.has_data_enum() => visit(range),
                    index => {
                        visit(range.start..range.start + tag.size());
                        let payload =
                            &mut Runs::of_variant(layout, index.unwrap_or(0), Traversal::Memory);
                        visit_runs(payload, image, range.start, visit);
                    }
                }
            }
        }
    }
}
