//! Where the bytes of a message are: a small tree of runs, loops, lists and sequences.

use alloc::vec::Vec;
use core::ops::Range;
use core::{fmt, mem};

use crate::layout::Primitive;
use crate::shared::Shared;

/// A node of a simplified type map. It is never empty.
///
/// Offsets and strides are in bytes, relative to the pattern's *first* byte: the one that is packed
/// first, which need not have the lowest address. Every list of offsets therefore starts with 0.
#[derive(Clone)]
pub struct Pattern(Shared<Node>);

struct Node {
    size: usize,
    span: Range<isize>,
    run_count: usize,
    is_ascending: bool,
    kind: PatternKind,
}

/// Runs of 1 to 32 bytes, which are the leaves of most patterns and need no allocation.
static SHORT_RUNS: [Node; 32] = {
    let mut nodes = [const { Node::from_run(Primitive::Byte, 1) }; 32];
    let mut index = 0;
    while index < nodes.len() {
        // Constants cannot run the destructor that an assignment would.
        mem::forget(mem::replace(&mut nodes[index], Node::from_run(Primitive::Byte, index + 1)));
        index += 1;
    }
    nodes
};

impl Node {
    #[inline(always)]
    const fn from_run(primitive: Primitive, count: usize) -> Self {
        let (size, kind) = (count * primitive.size(), PatternKind::Run { primitive, count });
        Self { size, span: 0..size as isize, run_count: 1, is_ascending: true, kind }
    }
}

/// The structure of a [`Pattern`]. Every kind but `Run` has at least two children.
///
/// Where there are `starts`, child `i` is bytes `starts[i]..starts[i + 1]` of the packed pattern.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each variant's sentence explains its fields")]
pub enum PatternKind {
    /// `count` contiguous values.
    Run { primitive: Primitive, count: usize },
    /// A run at each of `offsets`. The runs differ in length.
    Runs { primitive: Primitive, offsets: Vec<isize>, starts: Vec<usize> },
    /// `count` copies of `body`, `stride` apart.
    Loop { count: usize, stride: isize, body: Pattern },
    /// A copy of `body` at each of `offsets`.
    List { offsets: Vec<isize>, body: Pattern },
    /// Each of `members` at its offset.
    Sequence { offsets: Vec<isize>, starts: Vec<usize>, members: Vec<Pattern> },
}

/// One child of a pattern: a list entry, a loop iteration or a sequence member.
#[derive(Clone, Copy)]
pub(crate) enum Child<'a> {
    /// Contiguous values, `size` bytes in total.
    Run {
        primitive: Primitive,
        size: usize,
    },
    Nested(&'a Pattern),
}

impl Pattern {
    /// `count` contiguous values. `count` must not be 0.
    #[inline]
    pub(crate) fn from_run(primitive: Primitive, count: usize) -> Self {
        Self(match SHORT_RUNS.get(count - 1) {
            Some(node) if primitive == Primitive::Byte => Shared::Static(node),
            _ => Shared::new(Node::from_run(primitive, count)),
        })
    }

    /// Wraps `kind` without simplifying it. Its packed size and its span must fit an `isize`.
    #[inline(always)]
    pub(super) fn new(kind: PatternKind) -> Self {
        let (size, run_count, (span, is_ascending)) = match &kind {
            PatternKind::Run { primitive, count } => return Self::from_run(*primitive, *count),
            PatternKind::Runs { offsets, starts, .. } => {
                let lens = starts.array_windows().map(|[start, end]| (end - start) as isize);
                let spans = offsets.iter().zip(lens).map(|(&offset, len)| offset..offset + len);
                (starts[offsets.len()], offsets.len(), merge_spans(spans, true))
            }
            PatternKind::Loop { count, stride, body } => {
                let (last, Range { start, end }) = ((count - 1) as isize * stride, body.span());
                let is_ascending = body.is_ascending() && *stride >= end - start;
                let span = start + last.min(0)..end + last.max(0);
                (count * body.size(), count * body.run_count(), (span, is_ascending))
            }
            PatternKind::List { offsets, body } => {
                let (count, Range { start, end }) = (offsets.len(), body.span());
                let spans = offsets.iter().map(|offset| offset + start..offset + end);
                // Most lists are sorted, and that test is faster than merging every span.
                let merged = match offsets.is_sorted_by(|one, next| next - one >= end - start) {
                    true => (start..offsets[count - 1] + end, body.is_ascending()),
                    false => merge_spans(spans, false),
                };
                (count * body.size(), count * body.run_count(), merged)
            }
            PatternKind::Sequence { offsets, starts, members } => {
                let spans = (offsets.iter().zip(members.iter().map(Self::span)))
                    .map(|(offset, span)| offset + span.start..offset + span.end);
                let run_count = members.iter().map(Self::run_count).sum();
                let merged = merge_spans(spans, members.iter().all(Self::is_ascending));
                (starts[offsets.len()], run_count, merged)
            }
        };
        Self(Shared::new(Node { size, span, run_count, is_ascending, kind }))
    }

    /// The structure of this node.
    #[inline]
    pub fn kind(&self) -> &PatternKind {
        &self.0.kind
    }

    /// The packed size in bytes.
    #[inline]
    pub fn size(&self) -> usize {
        self.0.size
    }

    /// The offsets from the lowest byte to just past the highest.
    #[inline]
    pub fn span(&self) -> Range<isize> {
        self.0.span.clone()
    }

    /// Whether every value lies entirely above the preceding one.
    #[inline]
    pub fn is_ascending(&self) -> bool {
        self.0.is_ascending
    }

    /// A key that is equal for all clones and differs from that of any other live pattern. A node
    /// can occur many times in one tree; a back end uses this key to compile it once.
    pub fn identity(&self) -> usize {
        self.0.identity()
    }

    /// The number of runs with all loops unrolled.
    #[inline]
    pub fn run_count(&self) -> usize {
        self.0.run_count
    }

    /// Whether the packed bytes are exactly the bytes of the span, in order.
    pub(crate) fn is_dense(&self) -> bool {
        self.is_ascending() && self.span().len() == self.size()
    }

    /// The number of children. A run is its own only child.
    #[inline]
    pub fn child_count(&self) -> usize {
        match self.kind() {
            PatternKind::Run { .. } => 1,
            PatternKind::Loop { count, .. } => *count,
            PatternKind::Runs { offsets, .. }
            | PatternKind::List { offsets, .. }
            | PatternKind::Sequence { offsets, .. } => offsets.len(),
        }
    }

    /// The offset of the child at `index` and that child, or `None` if `index` is out of range.
    #[inline]
    pub(crate) fn child(&self, index: usize) -> Option<(isize, Child<'_>)> {
        Some(match self.kind() {
            &PatternKind::Run { primitive, .. } if index == 0 => {
                (0, Child::Run { primitive, size: self.size() })
            }
            PatternKind::Loop { count, stride, body } if index < *count => {
                (index as isize * stride, Child::Nested(body))
            }
            PatternKind::Run { .. } | PatternKind::Loop { .. } => return None,
            &PatternKind::Runs { primitive, ref offsets, ref starts } => (
                *offsets.get(index)?,
                Child::Run { primitive, size: starts[index + 1] - starts[index] },
            ),
            PatternKind::List { offsets, body } => (*offsets.get(index)?, Child::Nested(body)),
            PatternKind::Sequence { offsets, members, .. } => {
                (*offsets.get(index)?, Child::Nested(&members[index]))
            }
        })
    }

    /// Every child with its offset, in packed order.
    pub(crate) fn children(&self) -> impl Iterator<Item = (isize, Child<'_>)> {
        (0..).map_while(|index| self.child(index))
    }

    /// The packed position at which the child at `index` starts.
    pub(crate) fn child_start(&self, index: usize) -> usize {
        match self.kind() {
            PatternKind::Run { .. } => 0,
            PatternKind::Loop { body, .. } | PatternKind::List { body, .. } => index * body.size(),
            PatternKind::Runs { starts, .. } | PatternKind::Sequence { starts, .. } => {
                starts[index]
            }
        }
    }

    /// The index of the child that holds packed byte `position`, and the position within it.
    #[inline]
    pub fn locate(&self, position: usize) -> (usize, usize) {
        match self.kind() {
            PatternKind::Run { .. } => (0, position),
            PatternKind::Loop { body, .. } | PatternKind::List { body, .. } => {
                (position / body.size(), position % body.size())
            }
            PatternKind::Runs { starts, .. } | PatternKind::Sequence { starts, .. } => {
                let index = starts.partition_point(|&start| start <= position) - 1;
                (index, position - starts[index])
            }
        }
    }

    /// Calls `visit` with the offset from `base`, the length and the primitive of every run, in
    /// packed order.
    pub(crate) fn for_each_run(
        &self,
        base: isize,
        visit: &mut impl FnMut(isize, usize, Primitive),
    ) {
        for (offset, child) in self.children() {
            match child {
                Child::Run { primitive, size } => visit(base + offset, size, primitive),
                Child::Nested(nested) => nested.for_each_run(base + offset, visit),
            }
        }
    }
}

/// The hull of `spans`, and whether they ascend. `is_ascending` says whether each does internally.
fn merge_spans(
    spans: impl Iterator<Item = Range<isize>>,
    mut is_ascending: bool,
) -> (Range<isize>, bool) {
    let (mut low, mut high) = (0, isize::MIN);
    for span in spans {
        is_ascending &= span.start >= high;
        (low, high) = (low.min(span.start), high.max(span.end));
    }
    (low..high, is_ascending)
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
            || (self.size() == other.size() && self.kind() == other.kind())
    }
}

impl Eq for Pattern {}

impl fmt::Debug for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.kind().fmt(f)
    }
}
