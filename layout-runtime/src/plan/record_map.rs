//! What each byte of a record holds, in a form that can be searched by offset.

use alloc::vec::Vec;
use core::ops::Range;

use crate::layout::Layout;
use crate::layout::runs::{RunKind, Runs, Traversal};

/// The ranges that partition one record, in memory order.
pub(super) struct RecordMap<'a> {
    pub size: usize,
    ranges: Vec<(Range<usize>, Content<'a>)>,
}

pub(super) enum Content<'a> {
    /// Data for which any bytes are valid.
    Plain,
    /// One `bool`, `char` or `NonZero`, or the tag of a fieldless enum.
    Checked(&'a Layout),
    /// Elements that are not entirely plain.
    Array(RecordMap<'a>),
    /// Bytes that a type map must not select, and their description for the error.
    Forbidden(&'static str),
}

impl<'a> RecordMap<'a> {
    pub(super) fn new(layout: &'a Layout) -> Self {
        const PADDING: Content<'_> = Content::Forbidden("padding");
        let is_plain = |layout: &Layout| !layout.has_padding() && !layout.has_invalid_patterns();
        let mut ranges = Vec::new();
        for run in Runs::new(layout, Traversal::Scalars) {
            let (start, end) = (run.image, run.image + run.len);
            let content = match run.kind {
                RunKind::Gap => PADDING,
                RunKind::Data(value) if value.has_invalid_patterns() => Content::Checked(value),
                RunKind::Data(_) => Content::Plain,
                RunKind::Array(array) if is_plain(array.element()) => Content::Plain,
                RunKind::Array(array) => Content::Array(Self::new(array.element())),
                RunKind::Enum(value, _) if value.has_data_enum() => {
                    Content::Forbidden("an enum with data")
                }
                RunKind::Enum(value, description) => {
                    let tag_end = start + description.tag().size();
                    ranges.push((start..tag_end, Content::Checked(value)));
                    ranges.extend((tag_end < end).then_some((tag_end..end, PADDING)));
                    continue;
                }
            };
            ranges.push((start..end, content));
        }
        ranges.sort_unstable_by_key(|(range, _)| range.start);
        // INVARIANT: the ranges partition the record, so `find_overlapping` misses no byte.
        let end =
            ranges.iter().try_fold(0, |end, (next, _)| (next.start == end).then_some(next.end));
        assert_eq!(end, Some(layout.size()), "the runs do not partition the record");
        Self { size: layout.size(), ranges }
    }

    /// The ranges that overlap `bytes`, which is not empty.
    pub(super) fn find_overlapping(
        &self,
        bytes: Range<usize>,
    ) -> impl Iterator<Item = &(Range<usize>, Content<'a>)> {
        let first = self.ranges.partition_point(|(range, _)| range.end <= bytes.start);
        self.ranges[first..].iter().take_while(move |(range, _)| range.start < bytes.end)
    }
}
