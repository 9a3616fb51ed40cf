//! A program with its plan: the entry points for slices of records.

use alloc::vec::Vec;
use core::mem::MaybeUninit;

use once_cell::race::OnceBox;

use super::block::Block;
use super::bounds::verify_bounds;
use super::interpreter::{Failure, Interpreter, Mode};
use super::plan::{Pass, Plan};
use super::planner::{Context, plan_cheapest, plan_fused};
use crate::ir::{Lowering, Offsets, Op, Tables};
use crate::kernel::blocking::BlockSize;
use crate::kernel::tuning::{
    MAX_INTERPRETED_BYTES, MAX_INTERPRETED_RECORDS, MAX_SHORT_COUNT, MIN_CACHED_BLOCK_RECORDS,
    MIN_UNCACHED_BLOCK_RECORDS, UNCACHED_BYTES,
};
use crate::layout::Layout;

/// Runs a program on many records, in passes over cache-sized blocks.
///
/// The passes only report success. If they do not, the interpreter runs the block again, and either
/// locates the first failure or completes the block.
#[derive(Clone)]
pub(crate) struct Executor {
    ops: Vec<Op>,
    tables: Tables,
    sizes: Offsets,
    /// Each plan is made on first use.
    long_plan: OnceBox<Plan>,
    short_plan: OnceBox<Option<Plan>>,
    /// Set by the first call on few records, which is interpreted. It allocates nothing.
    first_short_call: OnceBox<()>,
    /// Whether the ops only zero part of the record. Otherwise they write every target byte.
    is_in_place: bool,
}

impl Executor {
    /// Plans `ops`, which write every byte of the target. A program of checks has a target size of 0.
    ///
    /// # Panics
    ///
    /// If an op is outside records of `sizes`, or a target byte is not written exactly once.
    pub(crate) fn new(ops: Vec<Op>, sizes: Offsets) -> Self {
        Self::with_tables(ops, Tables::default(), sizes)
    }

    /// As [`Self::new`], for ops that use `tables`.
    pub(crate) fn with_tables(ops: Vec<Op>, tables: Tables, sizes: Offsets) -> Self {
        assert!(verify_bounds(&ops, sizes), "the ops do not write each target byte once");
        Self::from_verified(ops, tables, sizes, false)
    }

    /// Plans `lowering`, which must be a check, for records of `layout`.
    pub(crate) fn for_checks(lowering: Lowering, layout: &Layout) -> Self {
        Self::new(lowering.to_vec(layout), lowering.record_sizes(layout))
    }

    /// Plans [`Self::zero_in_place`] for the padding of images of `layout`.
    pub(crate) fn for_padding(layout: &Layout) -> Self {
        let (ops, sizes) = (Lowering::ZERO.to_vec(layout), Lowering::ZERO.record_sizes(layout));
        verify_bounds(&ops, sizes);
        Self::from_verified(ops, Tables::default(), sizes, true)
    }

    fn from_verified(ops: Vec<Op>, tables: Tables, sizes: Offsets, is_in_place: bool) -> Self {
        let (long_plan, short_plan, first_short_call) = Default::default();
        Self { ops, tables, sizes, long_plan, short_plan, first_short_call, is_in_place }
    }

    fn get_context(&self) -> Context<'_> {
        Context { constants: &self.tables.constants, is_in_place: self.is_in_place }
    }

    fn get_long_plan(&self) -> &Plan {
        self.long_plan
            .get_or_init(|| plan_cheapest(&self.ops, self.sizes, None, self.get_context()).into())
    }

    /// Chooses the plan and the block size for an operation on `count` records.
    #[inline]
    pub(crate) fn schedule(&self, count: usize) -> Schedule<'_> {
        let max_size = self.sizes.source.max(self.sizes.target);
        match self.short_plan.get() {
            Some(Some(plan)) if (plan.min_count..=MAX_SHORT_COUNT).contains(&count) => {
                Schedule { executor: self, plan, block_size: BlockSize::new(0, max_size) }
            }
            _ => self.create_schedule(count, max_size),
        }
    }

    #[inline(never)]
    fn create_schedule(&self, count: usize, max_size: usize) -> Schedule<'_> {
        let create_short_plan =
            || plan_fused(&self.ops, self.sizes, None, self.get_context()).into();
        let get_short_plan = || self.short_plan.get_or_init(create_short_plan).as_ref();
        let preferred = if self.is_first_short_call(count, max_size) {
            Some(Plan::EMPTY)
        } else if count <= MAX_SHORT_COUNT {
            get_short_plan().filter(|plan| count >= plan.min_count)
        } else if count.saturating_mul(max_size) >= UNCACHED_BYTES {
            // Uncached blocks are short too, and waiting for memory hides the slower loops.
            get_short_plan().filter(|plan| plan.cost / 2 <= self.get_long_plan().cost)
        } else {
            None
        };
        let plan = preferred.unwrap_or_else(|| self.get_long_plan());
        let min_uncached = plan.min_block_records.max(MIN_UNCACHED_BLOCK_RECORDS);
        let block_size =
            BlockSize::with_min_records(count, max_size, MIN_CACHED_BLOCK_RECORDS, min_uncached);
        Schedule { executor: self, plan, block_size }
    }

    fn is_first_short_call(&self, count: usize, max_size: usize) -> bool {
        count <= MAX_INTERPRETED_RECORDS
            && count.saturating_mul(max_size) <= MAX_INTERPRETED_BYTES
            && self.first_short_call.get().is_none()
            && self.first_short_call.set(().into()).is_ok()
    }

    /// Returns whether all the whole records in `records` pass a program of checks.
    ///
    /// # Panics
    ///
    /// If the program has a target.
    #[inline]
    pub(crate) fn check(&self, records: &[u8]) -> bool {
        // That pass divides its input into blocks itself, so it needs no schedule.
        if let Some([Pass::CheckBytes(bounds)]) = self.long_plan.get().map(|plan| &plan.passes[..])
            && bounds.check(records)
        {
            return true;
        }
        self.ops.is_empty() || self.find_failed_record(records).is_none()
    }

    /// Returns the index of the first whole record in `records` that fails a program of checks.
    ///
    /// # Panics
    ///
    /// If the program has a target.
    #[inline]
    pub(crate) fn find_failed_record(&self, records: &[u8]) -> Option<usize> {
        let size = self.sizes.source;
        let count = records.len().checked_div(size)?;
        let schedule = self.schedule(count);
        schedule.block_size.split(0..count).find_map(|block| {
            let source = &records[block.start * size..block.end * size];
            schedule
                .run(source, &mut [], block.len())
                .err()
                .map(|failure| block.start + failure.record)
        })
    }

    /// Zeroes the bytes that the ops name, in each whole record of `records`.
    ///
    /// # Panics
    ///
    /// If the executor was not made by [`Self::for_padding`].
    pub(crate) fn zero_in_place(&self, records: &mut [u8]) {
        assert!(self.is_in_place, "the program does not run in place");
        if self.ops.is_empty() || self.sizes.target == 0 {
            return;
        }
        let (target, count) = (records.as_mut_ptr(), records.len() / self.sizes.target);
        let all = Block { source: target, target, sizes: self.sizes, count };
        let schedule = self.schedule(count);
        for block in schedule.block_size.split(0..count) {
            // SAFETY: the block is within `records`, which is initialised and exclusively borrowed.
            let result = unsafe { schedule.run_block(all.slice(block)) };
            debug_assert!(result.is_ok(), "zeroing cannot fail");
        }
    }

    /// Interprets only the first `op_count` ops, on one record, to reproduce a rejected target.
    ///
    /// # Panics
    ///
    /// If a slice is not one record long, or one of those ops fails.
    #[cold]
    pub(crate) fn run_prefix(&self, op_count: usize, source: &[u8], target: &mut [u8]) {
        assert_eq!(Offsets::new(source.len(), target.len()), self.sizes);
        let block = Block {
            source: source.as_ptr(),
            target: target.as_mut_ptr(),
            sizes: self.sizes,
            count: 1,
        };
        let interpreter =
            Interpreter { ops: &self.ops[..op_count], tables: &self.tables, mode: Mode::Execute };
        // SAFETY: both lengths were just checked, and the bounds of the ops have been verified.
        unsafe { interpreter.run(block.to_raw_records()) }.expect("the first ops succeed");
    }

    /// Unless `is_done`, runs the records before the first failure. Then writes their defaults.
    ///
    /// # Safety
    ///
    /// As for [`Schedule::run_block`].
    #[inline(never)]
    unsafe fn interpret_block(&self, mut block: Block, is_done: bool) -> Result<(), Failure> {
        let interpret = |mode: Mode, block: Block| {
            let interpreter = Interpreter { ops: &self.ops, tables: &self.tables, mode };
            // SAFETY: the invariant of `Block` and the verified bounds imply the contract.
            unsafe { interpreter.run(block.to_raw_records()) }
        };
        let mut result = Ok(());
        if !is_done {
            result = interpret(Mode::Check, block);
            block.count = result.as_ref().map_or_else(|failure| failure.record, |()| block.count);
            interpret(Mode::Execute, block)?;
        }
        if !self.tables.defaults.is_empty() {
            interpret(Mode::Defaults, block)?;
        }
        result
    }
}

/// An executor with the plan and the block size for one operation.
#[derive(Clone, Copy)]
pub(crate) struct Schedule<'a> {
    executor: &'a Executor,
    plan: &'a Plan,
    pub block_size: BlockSize,
}

impl Schedule<'_> {
    /// Whether [`Self::run`] leaves the failed record and all later ones unwritten, and calls no
    /// function that can panic.
    #[inline]
    pub(crate) fn is_atomic(&self) -> bool {
        self.plan.checks_before_writing && self.executor.tables.defaults.is_empty()
    }

    /// The number of records per block that amortises the fixed cost of all passes.
    pub(crate) fn min_block_records(&self) -> usize {
        self.plan.min_block_records
    }

    /// Runs the program on one block of `count` records, which should fit the cache. It writes only
    /// initialised bytes. On success it has written all of `target`, and on failure all the records
    /// before the failed one.
    ///
    /// # Panics
    ///
    /// If a slice is not `count` records long, or the program runs in place.
    #[inline]
    pub(crate) fn run(
        &self,
        source: &[u8],
        target: &mut [MaybeUninit<u8>],
        count: usize,
    ) -> Result<(), Failure> {
        let holds = |len: usize, size: usize| size.checked_mul(count) == Some(len);
        assert!(
            holds(source.len(), self.executor.sizes.source)
                && holds(target.len(), self.executor.sizes.target)
                && !self.executor.is_in_place
        );
        let (source, target) = (source.as_ptr(), target.as_mut_ptr().cast());
        // SAFETY: both lengths were just checked, and the borrows are disjoint.
        unsafe { self.run_block(Block { source, target, sizes: self.executor.sizes, count }) }
    }

    /// # Safety
    ///
    /// `block` meets its invariant and has the executor's sizes. It is in place only if the program is.
    #[inline]
    unsafe fn run_block(&self, block: Block) -> Result<(), Failure> {
        // SAFETY: the caller's guarantee for `block`; the bounds of the ops have been verified.
        unsafe {
            let is_done = block.count == 0 || self.plan.run(block);
            if is_done && self.executor.tables.defaults.is_empty() {
                Ok(())
            } else {
                self.executor.interpret_block(block, is_done)
            }
        }
    }
}
