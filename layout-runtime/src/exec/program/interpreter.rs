//! Runs ops on one record at a time, with no set-up and no allocation.
//!
//! This is the reference semantics of [`Op`]. It serves unoptimised builds, and locates the failure
//! when a block pass reports one. It accesses only the bytes that the ops name, so the padding of
//! the source may be uninitialised.

use alloc::vec::Vec;
use core::slice;

use crate::ir::{Offsets, Op, Tables, number};

/// Equally spaced source and target records.
///
/// # Contract
///
/// `count` records lie `strides` apart from `source` and from `target`. In each, the source bytes
/// that the ops read are readable and initialised, and the target bytes that they write are
/// writable. No byte is in both sets, although `source` may equal `target`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RawRecords {
    pub source: *const u8,
    pub target: *mut u8,
    pub strides: Offsets,
    pub count: usize,
}

/// Runs `ops`, which use no [`Tables`], on each record. Returns `false` at the first failed op.
///
/// # Safety
///
/// `records` meets the contract of [`RawRecords`] for `ops`.
pub(crate) unsafe fn interpret(ops: &[Op], records: RawRecords) -> bool {
    let interpreter = Interpreter { ops, tables: &Tables::default(), mode: Mode::Execute };
    // SAFETY: the caller guarantees the contract for `records` and `ops`.
    unsafe { interpreter.run(records) }.is_ok()
}

/// Returns whether the bytes that each `Copy` of `ops` would write equal those that it would read.
///
/// # Safety
///
/// `ops` are a `Lowering::IMAGE`, and `records` has `count` valid records of that layout on each
/// side. Neither side is written, so they may overlap.
pub(crate) unsafe fn compare(ops: &[Op], records: RawRecords) -> bool {
    let interpreter = Interpreter { ops, tables: &Tables::default(), mode: Mode::Compare };
    // SAFETY: the data of valid records is initialised. The `Copy` of a tag precedes its `Switch`,
    // so the payload of a variant is read only after both sides are known to have that variant.
    unsafe { interpreter.run(records) }.is_ok()
}

/// Which ops take effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mode {
    /// All. A `Default` writes zeros.
    Execute,
    /// Only those that can fail. Nothing is written.
    Check,
    /// Only `Default`, which calls its function.
    Defaults,
    /// Only `Copy`, which compares instead.
    Compare,
}

/// The first op that failed.
#[derive(Debug)]
pub(crate) struct Failure {
    /// The index of the record.
    pub record: usize,
    /// The index of the op in the program.
    pub op_index: usize,
    /// The offset in the source record of the value that failed.
    pub source_offset: usize,
    /// The element index in each enclosing `Loop`, outermost first; for a `Cast`, followed by the
    /// index of the number.
    pub indices: Vec<usize>,
}

impl Failure {
    #[cold]
    fn new(op_index: usize, source_offset: usize, indices: &[usize]) -> Self {
        Self { record: 0, op_index, source_offset, indices: indices.into() }
    }
}

pub(super) struct Interpreter<'a> {
    pub ops: &'a [Op],
    pub tables: &'a Tables,
    pub mode: Mode,
}

impl Interpreter<'_> {
    /// Runs the program on each record, up to the first failure.
    ///
    /// # Safety
    ///
    /// `records` meets the contract of [`RawRecords`] for `self.ops`.
    pub(super) unsafe fn run(&self, records: RawRecords) -> Result<(), Failure> {
        // `while` loops, since unoptimised builds pay for each iterator call.
        let mut record = 0;
        while record < records.count && !self.ops.is_empty() {
            let source = records.source.wrapping_add(record * records.strides.source);
            let target = records.target.wrapping_add(record * records.strides.target);
            // SAFETY: `source` and `target` point to one of the caller's records.
            let result =
                unsafe { self.run_range(0, self.ops.len(), source, target, Offsets::ZERO) };
            if let Err(failure) = result {
                return Err(Failure { record, ..failure });
            }
            record += 1;
        }
        Ok(())
    }

    /// Runs the ops in `index..end`, whose offsets count from `base` in the two records.
    ///
    /// # Safety
    ///
    /// The two pointers are one record that meets the contract of [`RawRecords`], and `base` is the
    /// start of the scope that contains the ops.
    unsafe fn run_range(
        &self,
        mut index: usize,
        end: usize,
        source_record: *const u8,
        target_record: *mut u8,
        base: Offsets,
    ) -> Result<(), Failure> {
        while index < end {
            let op = self.ops[index].shift(base);
            let (body, body_end) = (index + 1, index + 1 + op.body_len());
            match op {
                Op::Loop { source, target, count, strides, .. } => {
                    let mut element = 0;
                    while element < count {
                        let base = Offsets::new(source, target).advance(strides, element);
                        // SAFETY: the same record, and `base` is an element of this loop.
                        let result = unsafe {
                            self.run_range(body, body_end, source_record, target_record, base)
                        };
                        if let Err(mut failure) = result {
                            failure.indices.insert(0, element);
                            return Err(failure);
                        }
                        element += 1;
                    }
                }
                Op::Switch { source, target, tag, is_checked, .. } => {
                    // SAFETY: a `Switch` reads the `tag.size()` bytes at `source`.
                    let bytes =
                        unsafe { slice::from_raw_parts(source_record.add(source), tag.size()) };
                    match self.find_case(body, body_end, tag.read(bytes)) {
                        Some(case) => {
                            let (case_end, base) = (
                                case + 1 + self.ops[case].body_len(),
                                Offsets::new(source, target),
                            );
                            // SAFETY: the same record, and `base` is the start of this enum.
                            unsafe {
                                self.run_range(
                                    case + 1,
                                    case_end,
                                    source_record,
                                    target_record,
                                    base,
                                )
                            }?;
                        }
                        None if is_checked => return Err(Failure::new(index, source, &[])),
                        None => {}
                    }
                }
                Op::Reject => return Err(Failure::new(index, base.source, &[])),
                // SAFETY: the same record, and the offsets of `op` now count from its start.
                _ => unsafe { self.run_leaf(op, index, source_record, target_record) }?,
            }
            index = body_end;
        }
        Ok(())
    }

    /// Returns the index of the `Case` for `tag` among the ops in `index..end`.
    fn find_case(&self, mut index: usize, end: usize, tag: i128) -> Option<usize> {
        while index < end {
            if matches!(self.ops[index], Op::Case { tag: expected, .. } if expected == tag) {
                return Some(index);
            }
            index += 1 + self.ops[index].body_len();
        }
        None
    }

    /// Runs an op without a body.
    ///
    /// # Safety
    ///
    /// The two pointers are one record that meets the contract of [`RawRecords`] for `op`.
    unsafe fn run_leaf(
        &self,
        op: Op,
        op_index: usize,
        source_record: *const u8,
        target_record: *mut u8,
    ) -> Result<(), Failure> {
        // SAFETY: called only for source bytes that `op` reads, which are initialised.
        let read = |source, len| unsafe { slice::from_raw_parts(source_record.add(source), len) };
        // SAFETY: called only for target bytes that `op` writes, and initialises them before they
        // are borrowed. The borrow ends with the op.
        let zero = |target, len| unsafe {
            target_record.add(target).write_bytes(0, len);
            slice::from_raw_parts_mut(target_record.add(target), len)
        };
        let require = |is_valid: bool, source| match is_valid {
            true => Ok(()),
            false => Err(Failure::new(op_index, source, &[])),
        };
        match (self.mode, op) {
            // SAFETY: `op` reads and writes these `len` bytes, and the two ranges are disjoint.
            (Mode::Execute, Op::Copy { source, target, len, swap_width }) => unsafe {
                let target = target_record.add(target);
                target.copy_from_nonoverlapping(source_record.add(source), len);
                if swap_width > 1 {
                    let words = slice::from_raw_parts_mut(target, len).chunks_exact_mut(swap_width);
                    words.for_each(<[u8]>::reverse);
                }
            },
            (Mode::Execute, Op::Zero { target, len } | Op::Default { target, len, .. }) => {
                _ = zero(target, len)
            }
            (Mode::Execute, Op::Fill { target, len, constant }) => {
                zero(target, len).copy_from_slice(&self.tables.constants[constant..][..len]);
            }
            (Mode::Execute | Mode::Check, Op::Cast { source, target, count, from, to, rounds }) => {
                for index in 0..count {
                    let source = source + index * from.size();
                    let bits = number::cast(from, to, rounds, read(source, from.size()))
                        .ok_or_else(|| Failure::new(op_index, source, &[index]))?;
                    if self.mode == Mode::Execute {
                        number::write_bits(to, bits, zero(target + index * to.size(), to.size()));
                    }
                }
            }
            (Mode::Execute | Mode::Check, Op::CheckRange { source, scalar, start, span }) => {
                require(
                    number::is_in_range(scalar, start, span, read(source, scalar.size())),
                    source,
                )?;
            }
            (Mode::Execute | Mode::Check, Op::CheckZero { source, len }) => {
                require(read(source, len).iter().all(|&byte| byte == 0), source)?;
            }
            (Mode::Defaults, Op::Default { target, len, function }) => {
                self.tables.defaults[function].write_part(zero(target, len));
            }
            (Mode::Compare, Op::Copy { source, target, len, .. }) => {
                // SAFETY: in this mode the caller guarantees that these `len` bytes are initialised.
                let other = unsafe { slice::from_raw_parts(target_record.add(target), len) };
                require(read(source, len) == other, source)?;
            }
            _ => {}
        }
        Ok(())
    }
}
