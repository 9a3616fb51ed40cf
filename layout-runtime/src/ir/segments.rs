//! Iteration over the contiguous memory ranges of a message.

use alloc::vec::Vec;
use core::iter::FusedIterator;
use core::mem;
use core::ops::Range;

use super::pattern::{Child, Pattern, PatternKind};

/// The displacement and length in bytes of each contiguous segment of a message, in packed order.
/// Segments that are adjacent in memory are merged.
#[derive(Clone, Debug)]
pub struct Segments<'a> {
    item: &'a Pattern,
    /// The displacement of the next item's first byte.
    next_item: isize,
    extent: isize,
    /// The patterns being walked, outermost first.
    stack: Vec<Frame<'a>>,
    /// The remaining iterations of an innermost loop, which need no access to the patterns.
    iterations: StridedRuns,
    /// Bytes to skip before the first segment.
    skip: usize,
    /// Bytes not yet taken from the patterns.
    remaining: usize,
    /// The start of the next segment, already taken from the patterns. Empty at the end.
    pending: (isize, usize),
}

#[derive(Clone, Debug)]
struct Frame<'a> {
    pattern: &'a Pattern,
    base: isize,
    next_child: usize,
}

/// `count` runs of `len` bytes starting at `offset`, `stride` apart.
#[derive(Clone, Debug, Default)]
pub(crate) struct StridedRuns {
    pub offset: isize,
    pub stride: isize,
    pub len: usize,
    pub count: usize,
}

impl<'a> Segments<'a> {
    /// Bytes `range` of items that are `extent` apart, the first byte of all being at `first`.
    pub(crate) fn new(item: &'a Pattern, first: isize, extent: isize, range: Range<usize>) -> Self {
        let mut segments = Self {
            item,
            next_item: first,
            extent,
            stack: Vec::new(),
            iterations: StridedRuns::default(),
            skip: 0,
            remaining: 0,
            pending: (0, 0),
        };
        if range.is_empty() {
            return segments;
        }
        if item.is_dense() && extent == item.size() as isize {
            segments.pending = (first + range.start as isize, range.len());
        } else {
            segments.next_item += (range.start / item.size()) as isize * extent;
            (segments.skip, segments.remaining) = (range.start % item.size(), range.len());
            segments.pending = segments.walk();
        }
        segments
    }

    /// The next runs, as many as are equally spaced in an innermost loop. It merges none.
    #[inline]
    pub(crate) fn next_strided(&mut self) -> Option<StridedRuns> {
        let (offset, len) = match mem::take(&mut self.pending) {
            (_, 0) if self.iterations.count > 0 => return Some(mem::take(&mut self.iterations)),
            (_, 0) => self.walk(),
            pending => pending,
        };
        (len > 0).then_some(StridedRuns { offset, stride: 0, len, count: 1 })
    }

    /// The next run before merging, or an empty one at the end. A bare pair stays in registers.
    #[inline(always)]
    fn next_run(&mut self) -> (isize, usize) {
        let StridedRuns { offset, stride, len, count } = self.iterations;
        if count == 0 {
            return self.walk();
        }
        (self.iterations.offset, self.iterations.count) = (offset.wrapping_add(stride), count - 1);
        (offset, len)
    }

    /// If the innermost pattern is a loop over one run, takes its remaining iterations that lie
    /// entirely in the range.
    #[inline]
    fn take_iterations(&mut self) {
        if let Some(frame) = self.stack.last_mut()
            && let PatternKind::Loop { count, stride, body } = frame.pattern.kind()
        {
            let (len, offset) = (
                body.size(),
                frame.base.wrapping_add(stride.wrapping_mul(frame.next_child as isize)),
            );
            let count = (count - frame.next_child).min(self.remaining / len);
            self.iterations = StridedRuns { offset, stride: *stride, len, count };
            frame.next_child += count;
            self.remaining -= count * len;
        }
    }

    #[inline]
    fn walk(&mut self) -> (isize, usize) {
        while self.remaining > 0 {
            let Some((offset, child)) = self.next_child() else { continue };
            let len = match child {
                Child::Run { size, .. } => size,
                Child::Nested(pattern) if pattern.is_dense() => pattern.size(),
                Child::Nested(pattern) => {
                    let mut next_child = 0;
                    if self.skip > 0 {
                        (next_child, self.skip) = pattern.locate(self.skip);
                    }
                    self.stack.push(Frame { pattern, base: offset, next_child });
                    continue;
                }
            };
            let skip = mem::take(&mut self.skip);
            let len = (len - skip).min(self.remaining);
            self.remaining -= len;
            self.take_iterations();
            return (offset + skip as isize, len);
        }
        (0, 0)
    }

    /// The next child of the innermost pattern, or the next item. `None` after popping a pattern.
    #[inline]
    fn next_child(&mut self) -> Option<(isize, Child<'a>)> {
        let Some(frame) = self.stack.last_mut() else {
            let offset = self.next_item;
            self.next_item = offset.wrapping_add(self.extent);
            return Some((offset, Child::Nested(self.item)));
        };
        let Some((offset, child)) = frame.pattern.child(frame.next_child) else {
            self.stack.pop();
            return None;
        };
        frame.next_child += 1;
        Some((frame.base + offset, child))
    }
}

impl Iterator for Segments<'_> {
    type Item = (isize, usize);

    #[inline]
    fn next(&mut self) -> Option<(isize, usize)> {
        let (offset, mut len) = self.pending;
        while len > 0 {
            let (next, next_len) = self.next_run();
            if next_len == 0 || next != offset + len as isize {
                self.pending = (next, next_len);
                return Some((offset, len));
            }
            len += next_len;
        }
        None
    }
}

impl FusedIterator for Segments<'_> {}
