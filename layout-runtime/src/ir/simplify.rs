//! Builds patterns, applying the rewrites that `docs/datatypes.md` lists.
//!
//! Intermediate displacements may wrap. A pattern keeps only their differences, which are distances
//! within one type and therefore exact.

use alloc::vec::Vec;

use super::pattern::{Pattern, PatternKind};
use crate::layout::Primitive;

/// A sequence inside another is spliced into it if it has at most this many children, so that its
/// runs can merge with their neighbours. Longer ones stay shared.
const MAX_SPLICED_CHILDREN: usize = 16;

/// Equal blocks are cheaper to address than unequal ones, so adjacent blocks of a list are merged
/// only if that divides their number by this factor.
const MIN_MERGE_FACTOR: usize = 4;

/// Patterns that were built separately are compared only up to this many runs, which bounds the time.
/// Larger ones gain nothing from sharing a loop.
const MAX_COMPARED_RUNS: usize = 1 << 16;

/// A pattern whose first byte is at `displacement`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Displaced {
    pub displacement: isize,
    pub pattern: Pattern,
}

impl Pattern {
    /// `count` copies, `stride` apart. `count` is not 0.
    pub(crate) fn repeated(self, count: usize, stride: isize) -> Self {
        match *self.kind() {
            _ if count == 1 => self,
            PatternKind::Run { primitive, count: inner_count }
                if stride == self.size() as isize =>
            {
                Self::from_run(primitive, count * inner_count)
            }
            _ => {
                let (count, stride, body) = match self.fuse_loop(stride) {
                    (1, ..) => (count, stride, self),
                    (inner_count, stride, body) => (count * inner_count, stride, body.clone()),
                };
                Self::new(PatternKind::Loop { count, stride, body })
            }
        }
    }

    /// Copies of this pattern that are `stride` apart, as one loop: its iterations per copy, its
    /// stride and its body.
    pub(crate) fn fuse_loop(&self, stride: isize) -> (usize, isize, &Self) {
        match self.kind() {
            PatternKind::Loop { count, stride: inner, body }
                if inner.checked_mul(*count as isize) == Some(stride) =>
            {
                (*count, *inner, body)
            }
            _ => (1, stride, self),
        }
    }

    /// A copy at each of `offsets`, which start with 0.
    fn listed(mut self, mut offsets: Vec<isize>) -> Self {
        while let Some((count, stride)) = find_innermost_loop(&offsets) {
            self = self.repeated(count, stride);
            offsets = offsets.into_iter().step_by(count).collect();
        }
        if offsets.len() == 1 {
            return self;
        }
        if let PatternKind::Run { primitive, .. } = *self.kind() {
            let len = self.size();
            let gap_count = offsets
                .array_windows()
                .filter(|[displacement, next]| next - displacement != len as isize)
                .count();
            if (gap_count + 1) * MIN_MERGE_FACTOR <= offsets.len() {
                let runs = offsets.into_iter().map(|offset| (offset, len));
                return Displaced::from_runs(primitive, runs)
                    .expect("the list is not empty")
                    .pattern;
            }
        }
        offsets.shrink_to_fit();
        Self::new(PatternKind::List { offsets, body: self })
    }
}

/// The count and stride of a loop such that `offsets` consist only of copies of it.
fn find_innermost_loop(offsets: &[isize]) -> Option<(usize, isize)> {
    let stride = *offsets.get(1)?;
    let count_steps = |offsets: &[isize]| {
        offsets
            .array_windows()
            .take_while(|[displacement, next]| next - displacement == stride)
            .count()
    };
    let count = count_steps(offsets) + 1;
    let is_periodic = offsets.len().is_multiple_of(count)
        && offsets.chunks_exact(count).skip(1).all(|copy| count_steps(copy) == count - 1);
    is_periodic.then_some((count, stride))
}

/// Subtracts the first of `offsets` from all of them, and returns it.
fn rebase(offsets: &mut [isize]) -> Option<isize> {
    let first = *offsets.first()?;
    offsets.iter_mut().for_each(|offset| *offset = offset.wrapping_sub(first));
    Some(first)
}

/// Each constructor returns `None` if the result is empty.
impl Displaced {
    pub(crate) fn shifted(self, bytes: isize) -> Self {
        Self { displacement: self.displacement.wrapping_add(bytes), ..self }
    }

    #[inline(always)]
    pub(crate) fn repeated(self, count: usize, stride: isize) -> Option<Self> {
        match count {
            0 => None,
            1 => Some(self),
            _ => Some(Self { pattern: self.pattern.repeated(count, stride), ..self }),
        }
    }

    pub(crate) fn listed(self, mut displacements: Vec<isize>) -> Option<Self> {
        let first = rebase(&mut displacements)?;
        Some(Self { pattern: self.pattern.listed(displacements), ..self }.shifted(first))
    }

    /// Runs of `primitive`, each given by its displacement and its length in bytes.
    pub(crate) fn from_runs(
        primitive: Primitive,
        runs: impl Iterator<Item = (isize, usize)>,
    ) -> Option<Self> {
        let capacity = runs.size_hint().1.unwrap_or(0);
        let (mut offsets, mut starts) =
            (Vec::with_capacity(capacity), Vec::with_capacity(capacity + 1));
        let (mut size, mut previous_end) = (0, None);
        for (displacement, len) in runs.filter(|&(_, len)| len > 0) {
            if previous_end != Some(displacement) {
                offsets.push(displacement);
                starts.push(size);
            }
            (size, previous_end) = (size + len, Some(displacement.wrapping_add_unsigned(len)));
        }
        starts.push(size);
        let displacement = rebase(&mut offsets)?;
        let pattern = if starts.array_windows().all(|[start, end]| end - start == starts[1]) {
            Pattern::from_run(primitive, starts[1] / primitive.size()).listed(offsets)
        } else {
            Pattern::new(PatternKind::Runs { primitive, offsets, starts })
        };
        Some(Self { displacement, pattern })
    }

    pub(crate) fn from_members(mut members: Vec<Self>) -> Option<Self> {
        // Look for copies before splicing hides them, and again after merging has made some.
        if !are_all_equal(&members) {
            members = splice(members);
        }
        let first = members.first()?;
        if let PatternKind::Run { primitive, .. } = *first.pattern.kind()
            && members.iter().all(|member| member.get_run_length(primitive).is_some())
        {
            let runs = members.iter().map(|member| (member.displacement, member.pattern.size()));
            return Self::from_runs(primitive, runs);
        }
        let mut offsets: Vec<isize> = members.iter().map(|member| member.displacement).collect();
        let displacement = rebase(&mut offsets)?;
        if are_all_equal(&members) {
            return Some(Self { displacement, pattern: first.pattern.clone().listed(offsets) });
        }
        let ends = members.iter().scan(0, |end, member| {
            *end += member.pattern.size();
            Some(*end)
        });
        let starts = [0].into_iter().chain(ends).collect();
        let members = members.into_iter().map(|member| member.pattern).collect();
        Some(Self {
            displacement,
            pattern: Pattern::new(PatternKind::Sequence { offsets, starts, members }),
        })
    }

    /// The length, if this is one run of `expected`.
    fn get_run_length(&self, expected: Primitive) -> Option<usize> {
        match *self.pattern.kind() {
            PatternKind::Run { primitive, count } if primitive == expected => Some(count),
            _ => None,
        }
    }
}

fn are_all_equal(members: &[Displaced]) -> bool {
    members.windows(2).all(|pair| {
        let (one, next) = (&pair[0].pattern, &pair[1].pattern);
        one.identity() == next.identity() || (one.run_count() <= MAX_COMPARED_RUNS && one == next)
    })
}

/// `members`, with short sequences inlined and adjacent runs merged.
fn splice(members: Vec<Displaced>) -> Vec<Displaced> {
    let mut result: Vec<Displaced> = Vec::with_capacity(members.len());
    let mut push = |next: Displaced| {
        if let PatternKind::Run { primitive, count } = *next.pattern.kind()
            && let Some(last) = result.last_mut()
            && let Some(previous_count) = last.get_run_length(primitive)
            && last.displacement.wrapping_add_unsigned(last.pattern.size()) == next.displacement
        {
            last.pattern = Pattern::from_run(primitive, previous_count + count);
        } else {
            result.push(next);
        }
    };
    for member in members {
        let displace = |displacement: isize, pattern: Pattern| {
            Displaced { displacement, pattern }.shifted(member.displacement)
        };
        match member.pattern.kind() {
            PatternKind::Sequence { offsets, members, .. }
                if offsets.len() <= MAX_SPLICED_CHILDREN =>
            {
                offsets
                    .iter()
                    .zip(members)
                    .for_each(|(&displacement, inner)| push(displace(displacement, inner.clone())));
            }
            PatternKind::Runs { offsets, .. } if offsets.len() <= MAX_SPLICED_CHILDREN => {
                member.pattern.for_each_run(0, &mut |displacement, len, primitive| {
                    push(displace(
                        displacement,
                        Pattern::from_run(primitive, len / primitive.size()),
                    ));
                });
            }
            _ => push(member),
        }
    }
    result
}
