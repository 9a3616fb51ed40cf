//! The kernel for small records. Global memory is accessed only in coalesced 16-byte vectors, and
//! bytes are rearranged in registers:
//!
//! ```text
//! each work-group, for ROWS consecutive records:
//!     copy each input to local memory                      load_tile
//!     each thread, for each of its rows:
//!         read the row of each input into registers        load_row
//!         run the ops, unrolled to shifts and masks
//!     write the rows of each output over the same memory   store_row
//!     copy each output to global memory                    store_tile
//! ```

use layout_runtime::ir::Offsets;

use super::ops::{Cursor, write_ops};
use super::program::{Access, Operand, Pass};
use super::{Geometry, Signature};
use crate::Result;
use crate::kernel::code::Code;

/// The largest record that a thread can hold in registers.
pub(super) const MAX_RECORD_SIZE: usize = 512;

/// The preferred size of a tile. OpenCL guarantees 32 KiB of local memory.
const TILE_SIZE: usize = 16 * 1024;

const MAX_GROUP_SIZE: usize = 256;

/// With at least 16 rows, every tile of an aligned buffer is aligned too.
const MIN_ROW_COUNT: usize = 16;

const MAX_ROW_COUNT: usize = 8 * MAX_GROUP_SIZE;

/// An operand, and its start in local memory, in 16-byte vectors.
type Tile = (Operand, usize);

pub(super) fn generate(passes: &[Pass], signature: &Signature) -> Result<(String, Geometry)> {
    let select = |has_access: fn(Access) -> bool| {
        signature.operands.iter().copied().filter(move |operand| has_access(operand.access))
    };
    let get_row_size = |has_access| select(has_access).map(|operand| operand.size).sum::<usize>();
    let row_size = get_row_size(Access::reads).max(get_row_size(Access::writes));
    let row_count = 1 << (TILE_SIZE / row_size).clamp(MIN_ROW_COUNT, MAX_ROW_COUNT).ilog2();
    let group_size = MAX_GROUP_SIZE.min(row_count);
    let (inputs, input_len) = allocate_tiles(select(Access::reads), row_count);
    let (outputs, output_len) = allocate_tiles(select(Access::writes), row_count);

    let mut code = Code::new(group_size);
    code.define("ROWS", row_count);
    code.include(include_str!("tiled.h"));
    signature.write_kernel(&mut code, |code| {
        // `load_row` reads past the last row.
        code.write_line(format_args!("LOCAL_ARRAY u32x4 tile[{}];", input_len.max(output_len) + 1));
        code.write_line("u64 first = GROUP_INDEX * ROWS;");
        code.write_line("u32 row_count = count - first < ROWS ? (u32)(count - first) : ROWS;");
        for (Operand { index, size, .. }, start) in &inputs {
            code.write_line(format_args!(
                "load_tile(tile + {start}, buffer{index} + first * {size}, row_count, {size});"
            ));
        }
        for Operand { index, size, .. } in &signature.operands {
            // `store_row` reads one word past a row of unaligned size.
            let word_count = size / 4 + 1;
            code.write_line(format_args!(
                "u32 words{index}[ROWS / THREADS][{word_count}] = {{{{0}}}};"
            ));
        }
        code.write_line("WAIT_FOR_COPIES();");
        code.write_line("BARRIER();");
        write_row_loop(code, |code| write_passes(code, passes, &inputs, signature))?;
        if !outputs.is_empty() {
            write_outputs(code, &outputs);
        }
        Ok(())
    })?;
    Ok((code.finish(), Geometry { group_size, threads: group_size, records: row_count }))
}

/// Lays out a tile for each operand, and returns them with their total length in vectors.
fn allocate_tiles(operands: impl Iterator<Item = Operand>, row_count: usize) -> (Vec<Tile>, usize) {
    let (mut tiles, mut len) = (Vec::new(), 0);
    for operand in operands {
        tiles.push((operand, len));
        // This is `PITCH` of tiled.h.
        let pitch = operand.size + if operand.size.is_multiple_of(32) { 16 } else { 0 };
        len += row_count * pitch / 16;
    }
    (tiles, len)
}

fn write_row_loop<R>(code: &mut Code, write_body: impl FnOnce(&mut Code) -> R) -> R {
    code.write_block("UNROLL for (u32 step = 0; step < ROWS / THREADS; step++)", |code| {
        code.write_line("u32 row = step * THREADS + THREAD_INDEX;");
        code.write_block("if (row < row_count)", write_body)
    })
}

fn write_passes(
    code: &mut Code,
    passes: &[Pass],
    inputs: &[Tile],
    signature: &Signature,
) -> Result<()> {
    for (Operand { index, size, .. }, start) in inputs {
        code.write_line(format_args!("load_row(words{index}[step], tile + {start}, row, {size});"));
    }
    signature.write_record(code, "first + row", |code| {
        passes.iter().try_for_each(|pass| {
            let cursor = RegisterCursor { pass, offsets: Offsets::ZERO };
            write_ops(code, &pass.ops, &cursor, pass.target.access)
        })
    })
}

fn write_outputs(code: &mut Code, outputs: &[Tile]) {
    code.write_line("BARRIER();");
    write_row_loop(code, |code| {
        for (Operand { index, size, .. }, start) in outputs {
            code.write_line(format_args!(
                "store_row(tile + {start}, row, words{index}[step], {size});"
            ));
        }
    });
    code.write_line("BARRIER();");
    for (Operand { index, size, .. }, start) in outputs {
        code.write_line(format_args!(
            "store_tile(buffer{index} + first * {size}, tile + {start}, row_count, {size});"
        ));
    }
}

/// A constant position in two arrays of 32-bit words. A target that is only written starts as zero.
#[derive(Clone, Copy)]
struct RegisterCursor<'a> {
    pass: &'a Pass,
    offsets: Offsets,
}

impl RegisterCursor<'_> {
    /// Splits the next `len` bytes at every word boundary of either side. Yields the number of bytes
    /// before each fragment, and the fragment in the source and in the target.
    fn split_fragments(&self, len: usize) -> impl Iterator<Item = (usize, Fragment, Fragment)> {
        let mut position = 0;
        std::iter::from_fn(move || {
            let (start, Offsets { source, target }) = (position, self.offsets);
            let (source, target) = (source + start, target + start);
            let len = (len - start).min(4 - source % 4).min(4 - target % 4);
            position += len;
            let source = Fragment { operand: self.pass.source.index, offset: source, len };
            let target = Fragment { operand: self.pass.target.index, offset: target, len };
            (len > 0).then_some((start, source, target))
        })
    }
}

/// `len` bytes at `offset` in the row of an operand, all in one word.
struct Fragment {
    operand: usize,
    offset: usize,
    len: usize,
}

impl Fragment {
    fn format_word(&self) -> String {
        format!("words{}[step][{}]", self.operand, self.offset / 4)
    }

    fn format_value(&self) -> String {
        format!("({} >> {} & {:#x}u)", self.format_word(), self.shift(), self.mask())
    }

    fn shift(&self) -> usize {
        self.offset % 4 * 8
    }

    fn mask(&self) -> u32 {
        u32::MAX >> (32 - 8 * self.len)
    }
}

impl Cursor for RegisterCursor<'_> {
    fn advance(&self, offsets: Offsets) -> Self {
        Self { offsets: self.offsets.advance(offsets, 1), ..*self }
    }

    fn read(&self, len: usize) -> String {
        let terms = self
            .split_fragments(len)
            .map(|(start, source, _)| format!("(u64){} << {}", source.format_value(), 8 * start));
        format!("({})", terms.collect::<Vec<_>>().join(" | "))
    }

    fn write_copy(&self, code: &mut Code, len: usize) {
        for (_, source, target) in self.split_fragments(len) {
            let (word, value) = (target.format_word(), source.format_value());
            code.write_line(format_args!("{word} |= {value} << {};", target.shift()));
        }
    }

    fn write_comparison(&self, code: &mut Code, len: usize) {
        for (_, source, target) in self.split_fragments(len) {
            let (left, right) = (source.format_value(), target.format_value());
            code.write_line(format_args!("has_failed |= {left} != {right};"));
        }
    }

    fn write_zero(&self, code: &mut Code, len: usize) {
        if self.pass.target.access == Access::Update {
            for (_, _, target) in self.split_fragments(len) {
                let mask = !(target.mask() << target.shift());
                code.write_line(format_args!("{} &= {mask:#x}u;", target.format_word()));
            }
        }
    }

    fn write_loop(
        &self,
        code: &mut Code,
        count: usize,
        strides: Offsets,
        write_body: impl Fn(&mut Code, &Self) -> Result<()>,
    ) -> Result<()> {
        (0..count).try_for_each(|index| {
            write_body(code, &Self { offsets: self.offsets.advance(strides, index), ..*self })
        })
    }
}
