//! Passes a type's ops to the interpreter: in unoptimised builds, where specialised code is slow to
//! compile and no faster to run, and for a hand-written layout that cannot be visited.

use core::marker::PhantomData;
use core::ptr;

use super::operation::{Decode, Operation, PointerPair};
use super::steps::MAX_CONSTANT_OPS;
use crate::Datatype;
use crate::exec::program::{self, RawRecords};
use crate::ir::{Lowering, Op};
use crate::layout::Layout;

/// The ops of one lowering, in an array of any length.
struct OpArray<A: ?Sized> {
    /// `None` if the array is too short.
    len: Option<usize>,
    ops: A,
}

const fn lower<const N: usize>(lowering: Lowering, layout: &Layout) -> OpArray<[Op; N]> {
    let mut ops = [Op::NONE; N];
    OpArray { len: lowering.write(layout, &mut ops), ops }
}

/// A [`Lowering`] as a type.
pub(super) trait ConstLowering {
    const LOWERING: Lowering;
}

/// The move of operation `O`.
pub(super) struct MoveOf<O>(PhantomData<O>);

impl<O: Operation> ConstLowering for MoveOf<O> {
    const LOWERING: Lowering = O::LOWERING;
}

/// The check of operation `O`.
pub(super) struct CheckOf<O>(PhantomData<O>);

impl<O: Decode> ConstLowering for CheckOf<O> {
    const LOWERING: Lowering = O::CHECK;
}

/// The constant ops of lowering `L` for `T`.
pub(super) struct ConstOps<T, L>(PhantomData<(T, L)>);

impl<T: Datatype, L: ConstLowering> ConstOps<T, L> {
    /// An array's length cannot be computed from a type parameter, so this is the shortest of three.
    const ARRAY: &'static OpArray<[Op]> = match () {
        () if lower::<12>(L::LOWERING, T::LAYOUT).len.is_some() => {
            &lower::<12>(L::LOWERING, T::LAYOUT)
        }
        () if lower::<48>(L::LOWERING, T::LAYOUT).len.is_some() => {
            &lower::<48>(L::LOWERING, T::LAYOUT)
        }
        () => &lower::<MAX_CONSTANT_OPS>(L::LOWERING, T::LAYOUT),
    };

    /// `None` if there are more than [`MAX_CONSTANT_OPS`].
    pub(super) const OPS: Option<&'static [Op]> = match Self::ARRAY.len {
        Some(len) => Some(Self::ARRAY.ops.split_at(len).0),
        None => None,
    };
}

/// Applies `O` to `count` records. Returns `false` if a comparison finds a difference.
///
/// # Safety
///
/// `pointers` meets the contract of [`Operation`] for `count` records.
pub(super) unsafe fn apply<T: Datatype, O: Operation>(pointers: PointerPair, count: usize) -> bool {
    let (ops, run) = (
        ConstOps::<T, MoveOf<O>>::OPS,
        const { if O::COMPARES { program::compare as Run } else { program::interpret as Run } },
    );
    // SAFETY: the contract of `Operation` implies that of `RawRecords` for the ops of `O::LOWERING`.
    unsafe { run_ops(run, ops, O::LOWERING, T::LAYOUT, pointers, count) }
}

/// Whether `count` records pass the check of `O`.
///
/// # Safety
///
/// `source` is readable and initialised for `count` records in form `O::SOURCE`.
pub(super) unsafe fn check<T: Datatype, O: Decode>(source: *const u8, count: usize) -> bool {
    let (ops, pointers) =
        (ConstOps::<T, CheckOf<O>>::OPS, PointerPair { source, target: ptr::null_mut() });
    // SAFETY: the ops of a check read only within each record at `source`, and have no target.
    unsafe { run_ops(program::interpret, ops, O::CHECK, T::LAYOUT, pointers, count) }
}

type Run = unsafe fn(&[Op], RawRecords) -> bool;

/// Calls `run` with `constant_ops`, or else with ops that are lowered now.
///
/// # Safety
///
/// `pointers` meets the contract of `run` for `count` records and the ops of `lowering` for `layout`.
unsafe fn run_ops(
    run: Run,
    constant_ops: Option<&[Op]>,
    lowering: Lowering,
    layout: &Layout,
    PointerPair { source, target }: PointerPair,
    count: usize,
) -> bool {
    let records = RawRecords { source, target, strides: lowering.record_sizes(layout), count };
    // SAFETY: the caller guarantees the contract of `run` for `records`.
    unsafe {
        match constant_ops {
            Some(ops) => run(ops, records),
            None => run(&lowering.to_vec(layout), records),
        }
    }
}
