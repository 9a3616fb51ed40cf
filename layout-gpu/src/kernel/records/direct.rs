//! The kernel for records that do not fit in registers. It accesses global memory directly:
//!
//! ```text
//! LANES threads share one record, and all of them run every op:
//!     Copy, Zero   each lane takes every LANES-th vector, word or byte
//!     Loop         each lane takes every LANES-th element, and runs the body alone;
//!                  if there are only a few large elements, all lanes share each in turn
//! ```
//!
//! No op reads what another writes, so lanes need no barrier and can span work-groups.

use layout_runtime::ir::Offsets;

use super::ops::{Cursor, write_ops};
use super::program::Pass;
use super::{Geometry, Signature};
use crate::Result;
use crate::kernel::code::Code;

const GROUP_SIZE: usize = 256;

/// One warp, so that accesses coalesce.
const MIN_LANE_COUNT: usize = 32;

const MAX_LANE_COUNT: usize = 1 << 20;

/// The bytes per lane and op that amortise the cost of every lane running every op.
const BYTES_PER_LANE: usize = 32;

pub(super) fn generate(passes: &[Pass], signature: &Signature) -> Result<(String, Geometry)> {
    let record_size = signature.operands.iter().map(|operand| operand.size).max().unwrap_or(0);
    let op_count: usize = passes.iter().map(|pass| pass.ops.len()).sum();
    let lane_count = record_size / (op_count * BYTES_PER_LANE);
    let lane_count = lane_count.clamp(MIN_LANE_COUNT, MAX_LANE_COUNT).next_power_of_two();

    let mut code = Code::new(GROUP_SIZE);
    code.define("LANES", lane_count);
    code.include(include_str!("direct.h"));
    signature.write_kernel(&mut code, |code| {
        code.write_line("u64 thread_index = GROUP_INDEX * THREADS + THREAD_INDEX;");
        code.write_line("u64 record = thread_index / LANES;");
        code.write_line("u32 lane = thread_index % LANES;");
        code.write_line("if (record >= count) return;");
        signature.write_record(code, "record", |code| {
            passes.iter().try_for_each(|Pass { source, target, ops }| {
                let cursor = MemoryCursor {
                    source: format!("buffer{} + record * {}", source.index, source.size),
                    target: format!("buffer{} + record * {}", target.index, target.size),
                    offsets: Offsets::ZERO,
                    lane_count,
                    depth: 0,
                };
                write_ops(code, ops, &cursor, target.access)
            })
        })
    })?;
    Ok((code.finish(), Geometry { group_size: GROUP_SIZE, threads: lane_count, records: 1 }))
}

/// Constant `offsets` from two pointer expressions.
#[derive(Clone)]
struct MemoryCursor {
    source: String,
    target: String,
    offsets: Offsets,
    /// The number of threads that reach this position: all lanes, or 1.
    lane_count: usize,
    /// The number of enclosing loops.
    depth: usize,
}

impl MemoryCursor {
    fn format_source(&self) -> String {
        format!("{} + {}", self.source, self.offsets.source)
    }

    fn format_target(&self) -> String {
        format!("{} + {}", self.target, self.offsets.target)
    }

    /// The last three arguments of the functions in direct.h.
    fn format_range(&self, len: usize) -> String {
        format!("{len}, {}", if self.lane_count == 1 { "0, 1" } else { "lane, LANES" })
    }
}

impl Cursor for MemoryCursor {
    fn advance(&self, offsets: Offsets) -> Self {
        Self { offsets: self.offsets.advance(offsets, 1), ..self.clone() }
    }

    fn read(&self, len: usize) -> String {
        format!("read_integer({}, {len})", self.format_source())
    }

    fn write_copy(&self, code: &mut Code, len: usize) {
        let (source, target) = (self.format_source(), self.format_target());
        code.write_line(format_args!(
            "copy_bytes({target}, {source}, {});",
            self.format_range(len)
        ));
    }

    fn write_comparison(&self, code: &mut Code, len: usize) {
        let (left, right, range) =
            (self.format_source(), self.format_target(), self.format_range(len));
        code.write_line(format_args!("has_failed |= has_difference({left}, {right}, {range});"));
    }

    fn write_zero(&self, code: &mut Code, len: usize) {
        let (target, range) = (self.format_target(), self.format_range(len));
        code.write_line(format_args!("zero_bytes({target}, {range});"));
    }

    fn write_loop(
        &self,
        code: &mut Code,
        count: usize,
        strides: Offsets,
        write_body: impl Fn(&mut Code, &Self) -> Result<()>,
    ) -> Result<()> {
        if count == 1 {
            return write_body(code, self);
        }
        let is_split = self.lane_count > 1
            && (count >= self.lane_count || strides.source.max(strides.target) <= count);
        let (start, step) = if is_split { ("lane", "LANES") } else { ("0", "1") };
        let index = format!("i{}", self.depth);
        let element = Self {
            source: format!("{} + {index} * {}", self.source, strides.source),
            target: format!("{} + {index} * {}", self.target, strides.target),
            offsets: self.offsets,
            lane_count: if is_split { 1 } else { self.lane_count },
            depth: self.depth + 1,
        };
        let header = format!("for (u64 {index} = {start}; {index} < {count}; {index} += {step})");
        code.write_block(header, |code| write_body(code, &element))
    }
}
