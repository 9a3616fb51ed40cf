//! Translates IR ops to statements, for a record in registers or in global memory.
//!
//! A failed check or comparison sets the kernel's variable `has_failed`.

use layout_runtime::ir::{Offsets, Op, top_level};
use layout_runtime::layout::{ByteOrder, Scalar};

use super::program::Access;
use crate::kernel::code::Code;
use crate::{Error, Result};

/// A position in a source record and a target record, and the statements that access them there.
pub(super) trait Cursor: Sized {
    /// Returns the cursor `offsets` further on.
    fn advance(&self, offsets: Offsets) -> Self;

    /// Returns a `u64` expression for the next `len` source bytes, at most 8.
    fn read(&self, len: usize) -> String;

    fn write_copy(&self, code: &mut Code, len: usize);

    fn write_comparison(&self, code: &mut Code, len: usize);

    fn write_zero(&self, code: &mut Code, len: usize);

    /// Writes a loop over `count` elements, and calls `write_body` with the cursor of an element.
    fn write_loop(
        &self,
        code: &mut Code,
        count: usize,
        strides: Offsets,
        write_body: impl Fn(&mut Code, &Self) -> Result<()>,
    ) -> Result<()>;
}

/// Writes `ops` at `cursor`, for a target buffer with this `access`.
pub(super) fn write_ops<C: Cursor>(
    code: &mut Code,
    ops: &[Op],
    cursor: &C,
    access: Access,
) -> Result<()> {
    let at = |source, target| cursor.advance(Offsets::new(source, target));
    for (op, body) in top_level(ops) {
        match op {
            Op::Copy { source, target, len, swap_width: 1 } => match access {
                Access::Compare => at(source, target).write_comparison(code, len),
                _ => at(source, target).write_copy(code, len),
            },
            Op::Zero { target, len } if access.writes() => at(0, target).write_zero(code, len),
            Op::Zero { .. } => {}
            Op::CheckRange { source, scalar, start, span } => {
                let condition = format_range_check(&at(source, 0), scalar, start, span)?;
                code.write_line(format_args!("has_failed |= {condition};"));
            }
            Op::Loop { source, target, count, strides, .. } => {
                at(source, target).write_loop(code, count, strides, |code, element| {
                    write_ops(code, body, element, access)
                })?;
            }
            Op::Switch { source, target, tag, is_checked, .. } => {
                write_switch(code, body, &at(source, target), tag, access)?;
                if is_checked {
                    code.write_line(if body.is_empty() { "" } else { "else" });
                    code.write_line("    has_failed = true;");
                }
            }
            _ => return Err(Error::Unsupported { feature: format!("the op {op:?}") }),
        }
    }
    Ok(())
}

/// Writes an `if`-`else` chain: C cannot `switch` on a 128-bit tag.
fn write_switch<C: Cursor>(
    code: &mut Code,
    cases: &[Op],
    cursor: &C,
    tag: Scalar,
    access: Access,
) -> Result<()> {
    let words = read_scalar(cursor, tag)?;
    for (index, (case, body)) in top_level(cases).enumerate() {
        let Op::Case { tag: value, .. } = case else { unreachable!("a switch holds only cases") };
        let expected = split_words(value as u128 & get_mask(tag));
        let terms = words.iter().zip(expected).map(|(word, value)| format!("{word} == {value}"));
        let keyword = if index == 0 { "if" } else { "else if" };
        let header = format!("{keyword} ({})", terms.collect::<Vec<_>>().join(" && "));
        code.write_block(header, |code| write_ops(code, body, cursor, access))?;
    }
    Ok(())
}

/// Returns the condition under which [`Op::CheckRange`] fails.
fn format_range_check(
    cursor: &impl Cursor,
    scalar: Scalar,
    start: u128,
    span: u128,
) -> Result<String> {
    let ([start_low, start_high], [span_low, span_high]) = (split_words(start), split_words(span));
    let [mask, _] = split_words(get_mask(scalar));
    Ok(match read_scalar(cursor, scalar)?.as_slice() {
        [value] => format!("(({value} - {start_low}) & {mask}) > {span_low}"),
        words => format!(
            "is_outside_128({}, {start_low}, {start_high}, {span_low}, {span_high})",
            words.join(", ")
        ),
    })
}

/// Returns an expression for each 64-bit word of `scalar`, the low word first.
fn read_scalar(cursor: &impl Cursor, scalar: Scalar) -> Result<Vec<String>> {
    let size = scalar.size();
    if size > 1 && scalar.order != ByteOrder::Little {
        return Err(Error::Unsupported { feature: "big-endian byte order".into() });
    }
    let read_word = |offset| cursor.advance(Offsets::new(offset, 0)).read(size.min(8));
    Ok((0..size).step_by(8).map(read_word).collect())
}

fn get_mask(scalar: Scalar) -> u128 {
    u128::MAX >> (128 - 8 * scalar.size())
}

/// Returns the low and the high word of `value` as C expressions.
fn split_words(value: u128) -> [String; 2] {
    [value as u64, (value >> 64) as u64].map(|word| format!("(u64){word:#x}u"))
}
