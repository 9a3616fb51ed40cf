//! Turns the ops that move one record into a constant list of straight-line steps.

use core::marker::PhantomData;

use super::operation::Operation;
use crate::Datatype;
use crate::ir::{Builder, Lowering, Offsets, Op};
use crate::kernel::tuning::MAX_INLINED_OPS;
use crate::kernel::unroll::MAX_UNROLLED;
use crate::layout::{Kind, Layout};

/// The most ops that are lowered during compilation. It bounds the cost of each constant, since the
/// ops of nested enums grow exponentially with their depth.
pub(super) const MAX_CONSTANT_OPS: usize = 256;

/// The size limit of an enum that is moved as [`Strategy::Optional`].
pub(super) const MAX_OPTIONAL_BYTES: usize = 128;

/// A `Copy`, fused with the `Zero` that follows it in the target. Either may be empty.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub offsets: Offsets,
    pub len: usize,
    pub swap_width: usize,
    pub zero_len: usize,
}

impl Step {
    /// The offset after the last target byte of this step.
    const fn get_target_end(&self) -> usize {
        self.offsets.target + self.len + self.zero_len
    }
}

/// The steps that move one record.
pub(super) struct Steps {
    pub list: [Step; MAX_UNROLLED],
    /// Zero if the record is not flat.
    pub len: usize,
}

impl Steps {
    const NONE: Self = Self {
        list: [Step { offsets: Offsets::ZERO, len: 0, swap_width: 1, zero_len: 0 }; _],
        len: 0,
    };

    /// Unrolls `ops`. With a `case_index`, they may have one `Switch`, of which that case is taken.
    pub(super) const fn from_ops(ops: &[Op], mut case_index: Option<usize>) -> Self {
        let mut flattened = [Op::NONE; 2 * MAX_UNROLLED + 1];
        let mut builder = Builder::new(&mut flattened);
        if !builder.push_flattened(ops, Offsets::ZERO, &mut case_index) {
            return Self::NONE;
        }
        let Some(op_count) = builder.finish() else { return Self::NONE };
        // Copies come first, since reordered fields put a gap far from the field that it follows.
        let (mut steps, ops) = (Self::NONE, flattened.split_at(op_count).0);
        if steps.push_copies(ops) && steps.push_zeros(ops) { steps } else { Self::NONE }
    }

    /// Appends a step for each `Copy` of `ops`. Returns `false` if the list is full.
    const fn push_copies(&mut self, mut ops: &[Op]) -> bool {
        while let [op, later @ ..] = ops {
            ops = later;
            let step = match *op {
                Op::Copy { source, target, len, swap_width } => {
                    Step { offsets: Offsets::new(source, target), len, swap_width, zero_len: 0 }
                }
                Op::Zero { .. } => continue,
                _ => panic!("a flattened move has only `Copy` and `Zero` ops"),
            };
            if !self.push(step) {
                return false;
            }
        }
        true
    }

    /// Adds each `Zero` of `ops` to the step that ends at its target, or else appends a step for it.
    /// Returns `false` if the list is full.
    const fn push_zeros(&mut self, mut ops: &[Op]) -> bool {
        while let [op, later @ ..] = ops {
            ops = later;
            let Op::Zero { target, len } = *op else { continue };
            let mut index = 0;
            while index < self.len && self.list[index].get_target_end() != target {
                index += 1;
            }
            let offsets = Offsets::new(0, target);
            if index < self.len {
                self.list[index].zero_len += len;
            } else if !self.push(Step { offsets, len: 0, swap_width: 1, zero_len: len }) {
                return false;
            }
        }
        true
    }

    /// Returns `false` if the list is full.
    const fn push(&mut self, step: Step) -> bool {
        if self.len == MAX_UNROLLED {
            return false;
        }
        self.list[self.len] = step;
        self.len += 1;
        true
    }

    pub(super) const fn as_slice(&self) -> &[Step] {
        self.list.split_at(self.len).0
    }
}

/// How one record is moved.
#[derive(Clone, Copy)]
pub(super) enum Strategy {
    /// By its steps.
    Flat,
    /// An enum like `Option`, whose first variant is all zeros: by the steps of the second variant,
    /// which read either the record or a block of zeros. That needs no branch.
    Optional,
    /// By visiting its parts.
    Visited,
    /// By visiting its parts in a function of its own. Inlining it at every use would make the code
    /// grow exponentially with the depth of nesting.
    Outlined,
}

/// The constant plan of operation `O` on one `T`.
pub(super) struct MovePlan<T, O>(PhantomData<(T, O)>);

impl<T: Datatype, O: Operation> MovePlan<T, O> {
    const PLAN: &'static (Strategy, Steps) = &plan_move(O::LOWERING, T::LAYOUT, O::OVERWRITES);

    pub(super) const STRATEGY: Strategy = Self::PLAN.0;
    pub(super) const STEPS: &'static [Step] = Self::PLAN.1.as_slice();
    pub(super) const IS_FLAT: bool = matches!(Self::STRATEGY, Strategy::Flat);
}

const fn plan_move(lowering: Lowering, layout: &Layout, overwrites: bool) -> (Strategy, Steps) {
    let mut buffer = [Op::NONE; MAX_CONSTANT_OPS];
    let Some(op_count) = lowering.write(layout, &mut buffer) else {
        return (Strategy::Outlined, Steps::NONE);
    };
    let is_optional = overwrites && is_optional(layout);
    let steps =
        Steps::from_ops(buffer.split_at(op_count).0, if is_optional { Some(1) } else { None });
    let strategy = match steps.len {
        0 if op_count > MAX_INLINED_OPS => Strategy::Outlined,
        0 => Strategy::Visited,
        _ if is_optional => Strategy::Optional,
        _ => Strategy::Flat,
    };
    (strategy, steps)
}

/// Whether `layout` is a small enum of an empty variant with tag 0, and one variant with data.
const fn is_optional(layout: &Layout) -> bool {
    if let Kind::Enum(description) = layout.kind()
        && let [empty, _] = description.variants()
    {
        let is_zeros = empty.discriminant() == 0 && empty.fields().as_slice().is_empty();
        return is_zeros && layout.has_data_enum() && layout.size() <= MAX_OPTIONAL_BYTES;
    }
    false
}
