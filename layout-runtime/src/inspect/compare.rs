//! Finds the fields in which images differ.

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use alloc::{format, vec};
use core::fmt;

use super::padding::for_each_data_range;
use super::value::{Value, select_fields};
use crate::exec::program::count_records;
use crate::layout::{Escaped, Kind, Layout, path};
use crate::{Error, Form};

/// A field in which two sequences of records differ, or the index at which the shorter one ends.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// The index of the record.
    pub record: usize,
    /// The path of the field, such as `hits[2].kind`; empty for the record as a whole.
    pub field: String,
    /// The value on the left, as text.
    pub left: String,
    /// The value on the right, as text.
    pub right: String,
}

impl Difference {
    #[doc(hidden)]
    pub fn of_lengths(left: usize, right: usize) -> Self {
        let record = left.min(right);
        let [left, right] = [left, right].map(|len| format!("a length of {len}"));
        Self { record, field: String::new(), left, right }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "record {}", self.record)?;
        if !self.field.is_empty() {
            write!(f, ", field `{}`", Escaped(&self.field))?;
        }
        write!(f, ": {} != {}", self.left, self.right)
    }
}

/// Returns every field whose bits differ between two sequences of images, in order, and last any
/// difference in length. Padding is ignored.
///
/// ```
/// use layout_runtime::{Datatype, image, inspect};
///
/// let [left, right] = [[Some(1_u32), None], [Some(1), Some(2)]].map(|values| image(&values));
/// let first = inspect::differences(<Option<u32>>::LAYOUT, &left, &right)?.next().unwrap();
/// assert_eq!(first.to_string(), "record 1: None != Some(2)");
/// # Ok::<(), layout_runtime::Error>(())
/// ```
///
/// # Errors
///
/// If either side is not a whole number of records.
pub fn differences<'a>(
    layout: &'a Layout,
    left: &'a [u8],
    right: &'a [u8],
) -> Result<impl Iterator<Item = Difference>, Error> {
    let left_count = count_records(layout, Form::Image, left.len())?;
    let right_count = count_records(layout, Form::Image, right.len())?;
    let size = layout.size().max(1);
    let pairs = left.chunks(size).zip(right.chunks(size)).enumerate();
    let fields = pairs
        .filter(|(_, (left, right))| left != right)
        .flat_map(|(index, (left, right))| RecordDifferences::new(layout, index, left, right));
    let lengths =
        (left_count != right_count).then(|| Difference::of_lengths(left_count, right_count));
    Ok(fields.chain(lengths))
}

/// The differences within one record, found lazily.
pub(crate) struct RecordDifferences<'a, B> {
    record: usize,
    sides: [B; 2],
    /// The values that enclose the current position, outermost first.
    stack: Vec<Frame<'a>>,
}

struct Frame<'a> {
    layout: &'a Layout,
    offset: usize,
    /// Its segment of the field path.
    segment: String,
    /// The number of its fields or elements that have been compared.
    visited_count: usize,
}

impl<'a, B: AsRef<[u8]>> RecordDifferences<'a, B> {
    pub(crate) fn new(layout: &'a Layout, record: usize, left: B, right: B) -> Self {
        let whole = Frame { layout, offset: 0, segment: String::new(), visited_count: 0 };
        Self { record, sides: [left, right], stack: vec![whole] }
    }

    fn get_bytes(&self, layout: &Layout, offset: usize) -> [&[u8]; 2] {
        self.sides.each_ref().map(|side| &side.as_ref()[offset..][..layout.size()])
    }

    /// Whether a part is compared as a whole, as an enum is when its variants differ.
    fn is_leaf(&self, part: &Frame<'_>) -> bool {
        let [left, right] = self.get_bytes(part.layout, part.offset);
        match part.layout.kind() {
            Kind::Scalar(_) | Kind::Opaque(_) => true,
            Kind::Array(_) => part.layout.logical_type().is_some(),
            Kind::Struct(_) | Kind::Wrapper(_) => false,
            Kind::Enum(description) => {
                let tag = description.tag().read(left);
                tag != description.tag().read(right) || description.variant(tag).is_none()
            }
        }
    }

    /// The next part of `part` whose bytes differ, and its index.
    fn find_next_unequal(&self, part: &Frame<'a>) -> Option<(usize, Frame<'a>)> {
        let differs = |layout, offset| {
            let [left, right] = self.get_bytes(layout, part.offset + offset);
            left != right
        };
        let (index, layout, offset, segment) = if let Kind::Array(array) = part.layout.kind() {
            let (element, stride) = (array.element(), array.element().size());
            let index = (part.visited_count..array.count())
                .find(|index| differs(element, index * stride))?;
            (index, element, index * stride, format!("[{index}]"))
        } else {
            let (fields, variant) =
                select_fields(part.layout, self.get_bytes(part.layout, part.offset)[0])?;
            let mut unvisited = fields.iter().enumerate().skip(part.visited_count);
            let (index, field) =
                unvisited.find(|(_, field)| differs(field.layout(), field.offset()))?;
            let segment =
                path::format_field(part.layout, variant.map(|variant| variant.name()), field);
            (index, field.layout(), field.offset(), segment)
        };
        Some((index, Frame { layout, offset: part.offset + offset, segment, visited_count: 0 }))
    }

    /// The difference in the innermost frame, a leaf, unless it is only in padding.
    fn describe_leaf(&self, leaf: &Frame<'_>) -> Option<Difference> {
        let [left, right] = self.get_bytes(leaf.layout, leaf.offset);
        let mut first = None;
        for_each_data_range(leaf.layout, left, &mut |mut range| {
            first = first.or_else(|| range.find(|&offset| left[offset] != right[offset]));
        });
        let first = first?;
        let format_value =
            |side| Value::new(leaf.layout, side).map_or(String::new(), |value| value.to_string());
        let mut texts = [left, right].map(format_value);
        if texts[0] == texts[1] {
            // The difference is in the truncated part of the text.
            texts = [left, right].map(|side| format!("{:#04x} at byte {first}", side[first]));
        }
        let mut field = String::new();
        self.stack.iter().for_each(|part| path::push(&mut field, &part.segment));
        let [left, right] = texts;
        Some(Difference { record: self.record, field, left, right })
    }
}

impl<B: AsRef<[u8]>> Iterator for RecordDifferences<'_, B> {
    type Item = Difference;

    fn next(&mut self) -> Option<Difference> {
        loop {
            let part = self.stack.last()?;
            if self.is_leaf(part) {
                let difference = self.describe_leaf(part);
                self.stack.pop();
                if difference.is_some() {
                    return difference;
                }
            } else if let Some((index, inner)) = self.find_next_unequal(part) {
                self.stack.last_mut()?.visited_count = index + 1;
                self.stack.push(inner);
            } else {
                self.stack.pop();
            }
        }
    }
}
