//! Overlays a pattern on an array of records: checks that it selects only their data, and lowers
//! the validity checks of those bytes to ops on the packed message.
//!
//! Offsets are taken modulo the record size, and called *phases*. The time therefore depends on the
//! description and on the record, not on the number of elements.

use alloc::collections::BTreeMap;
use core::ops::Range;

use super::checks::{Checks, ChecksBuilder};
use super::engine::Engine;
use super::error::PlanError;
use super::record_map::{Content, RecordMap};
use crate::ir::{Child, Lowering, Pattern, PatternKind};
use crate::layout::{Form, Layout};

/// Returns the checks for a message of `count` items of `engine`, in an array of `record`. The
/// packed size of those items must fit an `isize`.
pub(super) fn fit_items(
    engine: &Engine,
    record: &Layout,
    count: usize,
) -> Result<Checks, PlanError> {
    // A slice of zero-sized records has no byte, so the bounds check rejects any other type.
    let Some((item, first)) = engine.item().filter(|_| record.size() > 0 && count > 0) else {
        return Ok(Checks::none(0));
    };
    let mut fit = Fit { map: &RecordMap::new(record), cache: BTreeMap::new() };
    let checks = fit.visit_loop(item, fit.advance(0, first), count, engine.ty().extent())?;
    // A validator needs its whole value, which the message need not contain.
    Ok(if record.has_validator() { Checks::staged() } else { checks })
}

struct Fit<'a> {
    map: &'a RecordMap<'a>,
    /// The results by pattern identity and phase.
    cache: BTreeMap<(usize, usize), Checks>,
}

impl Fit<'_> {
    fn advance(&self, phase: usize, offset: isize) -> usize {
        let size = self.map.size;
        let sum = phase + offset.rem_euclid(size as isize) as usize;
        if sum < size { sum } else { sum - size }
    }

    fn visit_loop(
        &mut self,
        body: &Pattern,
        first_phase: usize,
        count: usize,
        stride: isize,
    ) -> Result<Checks, PlanError> {
        let (mut cycle, mut phase) = (ChecksBuilder::new(), first_phase);
        for cycle_len in 1..=count {
            cycle.append(self.visit_pattern(body, phase)?);
            phase = self.advance(phase, stride);
            if phase == first_phase && cycle_len < count {
                let mut all = ChecksBuilder::new();
                all.append(cycle.finish().repeat(count / cycle_len));
                all.append(self.visit_loop(body, first_phase, count % cycle_len, stride)?);
                return Ok(all.finish());
            }
        }
        Ok(cycle.finish())
    }

    fn visit_pattern(&mut self, pattern: &Pattern, phase: usize) -> Result<Checks, PlanError> {
        if let Some(checks) = self.cache.get(&(pattern.identity(), phase)) {
            return Ok(checks.clone());
        }
        let mut builder = ChecksBuilder::new();
        match pattern.kind() {
            PatternKind::Loop { count, stride, body } => {
                builder.append(self.visit_loop(body, phase, *count, *stride)?);
            }
            PatternKind::List { offsets, body } => {
                let size = self.map.size;
                for group in offsets.chunk_by(|one, next| one.abs_diff(*next).is_multiple_of(size))
                {
                    let checks = self.visit_pattern(body, self.advance(phase, group[0]))?;
                    builder.append(checks.repeat(group.len()));
                }
            }
            _ => {
                for (offset, child) in pattern.children() {
                    let start = self.advance(phase, offset);
                    builder.append(match child {
                        Child::Nested(nested) => self.visit_pattern(nested, start)?,
                        Child::Run { primitive, size } => {
                            let run =
                                Run { start, word: primitive.size(), record_size: self.map.size };
                            run.visit_elements(self.map, 0, start..start + size)?
                        }
                    });
                }
            }
        }
        let checks = builder.finish();
        self.cache.insert((pattern.identity(), phase), checks.clone());
        Ok(checks)
    }
}

/// A run of the pattern. Offsets count from the start of the record in which it starts.
struct Run {
    start: usize,
    /// The message has the bytes of each word of this size in reverse order.
    word: usize,
    record_size: usize,
}

impl Run {
    /// Visits the `bytes` of the run that lie in an array of `element`s at offset `base`.
    fn visit_elements(
        &self,
        element: &RecordMap<'_>,
        base: usize,
        bytes: Range<usize>,
    ) -> Result<Checks, PlanError> {
        let (size, mut start, mut builder) = (element.size, bytes.start, ChecksBuilder::new());
        while start < bytes.end {
            let element_start = start - (start - base) % size;
            let end = bytes.end.min(element_start + size);
            let checks = self.visit_element(element, element_start, start..end)?;
            // One whole element stands for all, if the words divide each in the same way.
            let count = if end - start == size { (bytes.end - start) / size } else { 1 };
            let is_uniform = count == 1 || checks.is_empty() || size.is_multiple_of(self.word);
            builder.append(if is_uniform { checks.repeat(count) } else { Checks::staged() });
            start += (end - start) * count;
        }
        Ok(builder.finish())
    }

    /// Visits the `bytes` of the run that lie in one `element` at offset `base`.
    fn visit_element(
        &self,
        element: &RecordMap<'_>,
        base: usize,
        bytes: Range<usize>,
    ) -> Result<Checks, PlanError> {
        let mut builder = ChecksBuilder::new();
        for (range, content) in element.find_overlapping(bytes.start - base..bytes.end - base) {
            let value = base + range.start..base + range.end;
            let selected = value.start.max(bytes.start)..value.end.min(bytes.end);
            builder.append(match *content {
                Content::Plain => Checks::none(selected.len()),
                Content::Array(ref inner) => self.visit_elements(inner, value.start, selected)?,
                Content::Checked(layout) if selected == value => self.lower_check(layout, value),
                Content::Checked(_) => Checks::staged(),
                Content::Forbidden(what) => {
                    let offset = selected.start % self.record_size;
                    return Err(PlanError::NotData { offset, what });
                }
            });
        }
        Ok(builder.finish())
    }

    /// The checks of the scalar or tag of `layout`, which occupies `bytes`.
    fn lower_check(&self, layout: &Layout, bytes: Range<usize>) -> Checks {
        let lowering = Lowering::check(Form::Packed);
        let is_one_word =
            bytes.len() == self.word && (bytes.start - self.start).is_multiple_of(self.word);
        match self.word {
            1 => Checks::from_ops(bytes.len(), lowering.to_vec(layout)),
            _ if is_one_word => {
                Checks::from_ops(bytes.len(), lowering.with_swapped_source().to_vec(layout))
            }
            _ => Checks::staged(),
        }
    }
}
