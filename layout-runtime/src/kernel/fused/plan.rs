//! Packs the effects on single bytes into as few vector steps as a greedy search finds.

use alloc::vec::Vec;

use super::effect::{Action, Condition, Effect, Selector};
use super::run::Sweep;
use super::step::{Check, Continuation, MAX_SELECTORS, Row, Step, Steps, WIDTH, Write};
use crate::kernel::dispatch::Kernel;
use crate::kernel::isa::{Isa, Job};

/// A shuffle index that gives zero.
const UNUSED: u8 = 0x80;

/// Applies a list of effects to many records.
#[derive(Clone, Debug)]
pub(crate) struct FusedPlan {
    kernel: Kernel,
    steps: Steps,
}

impl FusedPlan {
    /// The maximum size of a record, which bounds the time to plan.
    pub(crate) const MAX_RECORD_BYTES: usize = 2048;
    /// The maximum number of selectors.
    pub(crate) const MAX_SELECTORS: usize = MAX_SELECTORS;

    /// Plans for the active kernel. Returns `None` if that has no vectors, or if the records are
    /// empty, too large or have too many selectors.
    ///
    /// A target byte without an effect may be set to zero. With `is_in_place`, the source is also
    /// the target, the only writing action is `Zero`, and all other bytes keep their values.
    ///
    /// # Panics
    ///
    /// If an offset is outside its record, or a condition names no earlier selector.
    pub(crate) fn new(
        effects: &[Effect],
        selectors: &[Selector],
        (source_stride, target_stride): (usize, usize),
        is_in_place: bool,
    ) -> Option<Self> {
        let kernel = Kernel::active();
        let min_stride =
            if target_stride == 0 { source_stride } else { source_stride.min(target_stride) };
        let group = WIDTH.div_ceil(min_stride.max(1));
        if !kernel.run(IsSupported)
            || source_stride == 0
            || source_stride.max(target_stride) > Self::MAX_RECORD_BYTES
            || group * selectors.len() > MAX_SELECTORS
        {
            return None;
        }
        let steps = Steps { group, source_stride, target_stride, ..Steps::default() };
        let mut planner = Planner { steps, is_in_place };
        let (mut checks, mut writes) = (Vec::new(), Vec::with_capacity(group * effects.len()));
        for record in 0..group {
            let first_selector = record * selectors.len();
            let shift = |Condition { selector, case }| Condition {
                selector: first_selector + selector,
                case,
            };
            for selector in selectors {
                assert!(selector.source < source_stride, "a tag is outside the source record");
                let source = record * source_stride + selector.source;
                let condition = selector.condition.map(shift);
                planner.add_selector(Selector { source, condition, cases: selector.cases });
            }
            for &Effect { action, condition, source, target } in effects {
                assert!(
                    source + action.source_len() <= source_stride,
                    "a read is outside its record"
                );
                assert!(
                    action.is_check() || target < target_stride,
                    "a write is outside its record"
                );
                let (source, target) =
                    (record * source_stride + source, record * target_stride + target);
                let effect = Effect { action, condition: condition.map(shift), source, target };
                if action.is_check() { checks.push(effect) } else { writes.push(effect) }
            }
        }
        planner.add_checks(checks);
        planner.add_writes(writes);
        Some(Self { kernel, steps: planner.steps })
    }

    /// The minimum number of records that [`Self::apply`] takes.
    #[inline]
    pub(crate) fn min_count(&self) -> usize {
        self.steps.group
    }

    /// The cost for [`Self::min_count`] records, in units of one load or store.
    pub(crate) fn estimate_cost(&self) -> usize {
        let Steps { selectors, checks, wide_copies, writes, .. } = &self.steps;
        let checks = checks.iter().map(|step| match step.operation {
            Check::Maximum => 1,
            Check::Bytes | Check::Signs | Check::Integer => 2,
            Check::Floats => 3,
        });
        let writes = writes.iter().map(|step| {
            let store_cost = if step.continuation == Continuation::Store { 2 } else { 0 };
            store_cost
                + match step.operation {
                    Write::WidenFloats | Write::NarrowFloats => 4,
                    _ if step.selector.is_some() => 3,
                    _ => 1,
                }
        });
        // The tile itself costs as much as a selector or a wide copy.
        2 * (1 + selectors.len() + wide_copies.len()) + checks.chain(writes).sum::<usize>()
    }

    /// Applies the effects to `count` records, and returns whether it is certain that all passed
    /// their checks and were converted exactly. Neither a record that fails a check nor any later
    /// one is written.
    ///
    /// # Safety
    ///
    /// `count` is at least [`Self::min_count`]. `source` is readable and initialised, and `target`
    /// writable, for `count` records. They are equal if the plan is in place, and otherwise disjoint.
    #[inline(never)]
    pub(crate) unsafe fn apply(&self, source: *const u8, target: *mut u8, count: usize) -> bool {
        self.kernel.run(Sweep { steps: &self.steps, source, target, count })
    }
}

struct IsSupported;

impl Job for IsSupported {
    type Output = bool;

    #[inline(always)]
    fn run<I: Isa>(self, _: I) -> bool {
        I::HAS_VECTORS && cfg!(target_endian = "little")
    }
}

/// Establishes the invariant of [`Steps`]. Effects have offsets within a group.
struct Planner {
    steps: Steps,
    is_in_place: bool,
}

impl Planner {
    fn add_selector(&mut self, selector: Selector) {
        let index = self.steps.selectors.len();
        assert!(
            selector.condition.is_none_or(|outer| outer.selector < index),
            "selectors are out of order"
        );
        self.steps.selectors.push(selector);
    }

    fn add_checks(&mut self, mut effects: Vec<Effect>) {
        let mut checks = Vec::new();
        self.pack_effects(&mut effects, 0, select_check, &mut checks);
        for step in &mut checks {
            if step.operation == Check::Bytes && step.selector.is_none() && step.row.0 == [0; WIDTH]
            {
                step.operation = Check::Maximum;
            }
        }
        self.steps.checks = checks;
    }

    /// Covers the written bytes with vectors, of which the last may overlap the one before it.
    fn add_writes(&mut self, mut effects: Vec<Effect>) {
        effects.sort_by_key(|effect| effect.target);
        let index_of = |target: usize| effects.partition_point(|effect| effect.target < target);
        let (target_len, mut next, mut scratch) =
            (self.steps.group * self.steps.target_stride, 0, Vec::new());
        while let Some(first) = effects.get(next) {
            let continues_copy = |(effect, index): (&Effect, usize)| {
                (effect.action, effect.source, effect.target)
                    == (Action::Copy, first.source + index, first.target + index)
                    && effect.condition.is_none()
            };
            let wide = &effects[next..index_of(first.target + 2 * WIDTH)];
            if wide.len() == 2 * WIDTH && wide.iter().zip(0..).all(continues_copy) {
                self.steps.wide_copies.push((first.source as u32, first.target as u32));
                next += wide.len();
            } else {
                let start = first.target.min(target_len - WIDTH);
                next = index_of(start + WIDTH);
                scratch.extend_from_slice(&effects[index_of(start)..next]);
                self.add_vector(&mut scratch, start);
            }
        }
    }

    /// Drains `effects` into the steps that compute and store the target vector at `start`.
    fn add_vector(&mut self, effects: &mut Vec<Effect>, start: usize) {
        let (mut writes, mut initial) =
            (core::mem::take(&mut self.steps.writes), Row([UNUSED; WIDTH], [0; WIDTH]));
        let first = writes.len();
        if self.is_in_place {
            initial.0 = core::array::from_fn(|index| index as u8);
            for effect in effects.extract_if(.., |effect| effect.condition.is_none()) {
                initial.0[effect.target - start] = UNUSED;
            }
        } else {
            effects.retain(|effect| !matches!(effect.action, Action::Zero | Action::Fill(0)));
        }
        self.pack_effects(effects, start, select_write, &mut writes);
        let is_plain =
            |step: &Step<Write>| step.operation == Write::Shuffle && step.selector.is_none();
        if !writes.get(first).is_some_and(is_plain) {
            let source = if self.is_in_place { start } else { 0 };
            writes.insert(first, self.create_step(Write::Shuffle, None, source, &[initial]));
        }
        let mut continuation = Continuation::Store;
        for step in writes[first..].iter_mut().rev() {
            (step.continuation, step.target) = (continuation, start as u32);
            continuation =
                if is_plain(step) { Continuation::Shuffle } else { Continuation::Transform };
        }
        self.steps.writes = writes;
    }

    /// Drains `effects`, which are checks or write to the vector at `vector_start`, into `steps`.
    /// Each window starts at the lowest source byte that the earlier ones missed.
    fn pack_effects<O: Copy + Ord>(
        &mut self,
        effects: &mut Vec<Effect>,
        vector_start: usize,
        select_operation: impl Fn(&Effect) -> O,
        steps: &mut Vec<Step<O>>,
    ) {
        let key =
            |effect: &Effect| (effect.condition.map(|it| it.selector), select_operation(effect));
        let (source_len, mut rows) = (self.steps.group * self.steps.source_stride, Vec::new());
        // An effect that reads nothing joins the first window of its operation.
        let rank = |effect: &&Effect| (key(effect), effect.action.source_len() == 0, effect.source);
        while let Some(&first) = effects.iter().min_by_key(rank) {
            let (selector, operation) = key(&first);
            let width = if matches!(first.action, Action::CheckInteger { .. }) {
                size_of::<u64>()
            } else {
                WIDTH
            };
            let window = first.source.min(source_len - width);
            rows.clear();
            rows.resize(self.count_rows(selector), create_neutral_row(first.action));
            effects.retain(|effect| {
                let (action, offset) = (effect.action, effect.source.saturating_sub(window));
                let is_in_window =
                    action.source_len() == 0 || offset + action.source_len() <= width;
                let (row, lane) = (
                    effect.condition.map_or(0, |it| it.case),
                    effect.target.wrapping_sub(vector_start),
                );
                !(is_in_window
                    && key(effect) == (selector, operation)
                    && try_insert(&mut rows[usize::from(row)], action, offset, lane))
            });
            steps.push(self.create_step(operation, selector, window, &rows));
        }
    }

    fn create_step<O>(
        &mut self,
        operation: O,
        selector: Option<usize>,
        source: usize,
        rows: &[Row],
    ) -> Step<O> {
        let first_row = self.steps.rows.len() as u32;
        if selector.is_some() {
            self.steps.rows.extend_from_slice(rows);
        }
        let (selector, continuation) = (selector.map(|index| index as u8), Continuation::Store);
        Step {
            operation,
            continuation,
            selector,
            first_row,
            row: rows[0],
            source: source as u32,
            target: 0,
        }
    }

    fn count_rows(&self, selector: Option<usize>) -> usize {
        // Adding 1 counts the row of `NO_CASE`, and wraps `REJECTED` to 0.
        let cases = selector.map_or(&[][..], |index| &self.steps.selectors[index].cases);
        cases.iter().fold(1, |count, case| case.wrapping_add(1).max(count)).into()
    }
}

fn select_check(effect: &Effect) -> Check {
    match effect.action {
        Action::CheckSign { .. } => Check::Signs,
        Action::CheckNarrowFloat { .. } => Check::Floats,
        Action::CheckInteger { .. } => Check::Integer,
        _ => Check::Bytes,
    }
}

fn select_write(effect: &Effect) -> Write {
    match effect.action {
        Action::Fill(_) if effect.condition.is_none() => Write::Constant,
        Action::ExtendSign => Write::ExtendSigns,
        Action::WidenFloat { .. } => Write::WidenFloats,
        Action::NarrowFloat { .. } => Write::NarrowFloats,
        Action::Zero => Write::Clear,
        _ => Write::Shuffle,
    }
}

/// The operands with which the step for `action` has no effect.
fn create_neutral_row(action: Action) -> Row {
    let (a, b) = match action {
        Action::CheckByte(_) => (0, u8::MAX),
        Action::CheckInteger { .. } => (0, 0),
        Action::WidenFloat { .. } | Action::NarrowFloat { .. } => (UNUSED, UNUSED),
        _ => (UNUSED, 0),
    };
    Row([a; WIDTH], [b; WIDTH])
}

/// Adds `action` to a row, for the source at `offset` in the window and the target byte at `lane`.
/// Returns `false` if the row has no room for it, which an empty row always has.
fn try_insert(Row(a, b): &mut Row, action: Action, offset: usize, lane: usize) -> bool {
    match action {
        Action::Copy => a[lane] = offset as u8,
        Action::Fill(value) => b[lane] = value,
        Action::Zero | Action::ExtendSign => b[lane] = u8::MAX,
        Action::WidenFloat { index, is_swapped } => {
            let Some(slot) = claim_float_slot(a, offset, 4, is_swapped) else { return false };
            b[lane] = 8 * slot + index;
        }
        Action::NarrowFloat { index, is_swapped } => {
            let Some(slot) = claim_float_slot(a, offset, 8, is_swapped) else { return false };
            b[lane] = 4 * slot + index;
        }
        Action::CheckNarrowFloat { is_swapped } => {
            return claim_float_slot(a, offset, 8, is_swapped).is_some();
        }
        Action::CheckByte(_) if b[offset] != u8::MAX => return false,
        Action::CheckByte(range) => (a[offset], b[offset]) = (range.low, range.span),
        Action::CheckSign { extension, .. } if b[offset + usize::from(extension)] != 0 => {
            return false;
        }
        Action::CheckSign { sign, extension } => {
            let checked = offset + usize::from(extension);
            (a[checked], b[checked]) = (offset as u8 + sign, u8::MAX);
        }
        Action::CheckInteger { .. } if *a != [0; WIDTH] => return false,
        Action::CheckInteger { mask, start, span, .. } => {
            let [mask, start, span] =
                [mask, start, span].map(|bits| u128::from(bits << (8 * offset)));
            (*a, *b) = ((mask | start << 64).to_le_bytes(), span.to_le_bytes());
        }
    }
    true
}

/// Returns which of the two float slots of a shuffle holds the `size` bytes at `offset`, after
/// assigning a free slot if necessary.
fn claim_float_slot(
    indices: &mut [u8; WIDTH],
    offset: usize,
    size: usize,
    is_swapped: bool,
) -> Option<u8> {
    let index_of = |byte: usize| (offset + if is_swapped { size - 1 - byte } else { byte }) as u8;
    let slot = (0..2).find(|slot| [UNUSED, index_of(0)].contains(&indices[slot * size]))?;
    (0..size).for_each(|byte| indices[slot * size + byte] = index_of(byte));
    Some(slot as u8)
}
