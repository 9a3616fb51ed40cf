//! The pass for a `Switch` whose cases write only constants: a table lookup per record.
//!
//! ```text
//! target = table[min(tag - first_tag, table.len() - 1)]      the last entry is `REJECTED`
//! ```

use alloc::vec;
use alloc::vec::Vec;

use super::block::Block;
use crate::ir::{Offsets, Op, top_level};
use crate::layout::{ByteOrder, Scalar};

/// The maximum distance from the least tag to the greatest.
const MAX_TAG_SPAN: u128 = 1024;
/// The table entry of a tag that fails. Any other has at most 32 bits.
const REJECTED: u64 = 1 << 32;

#[derive(Clone)]
pub(super) struct RetagPass {
    start: Offsets,
    /// The bits of the least stored tag.
    first_tag: u32,
    /// The little-endian target bytes for that tag and each later one, and last `REJECTED`.
    table: Vec<u64>,
    translate: unsafe fn(&Self, Block) -> bool,
    /// `false` if an earlier pass has checked the tags.
    pub can_fail: bool,
}

impl RetagPass {
    /// Plans a checked `Switch` at `start` with these `cases`, which write `target_size` bytes.
    ///
    /// Returns `None` unless both sides have 1, 2 or 4 bytes, and the tags are little-endian and
    /// close together.
    pub(super) fn new(
        tag: Scalar,
        start: Offsets,
        target_size: usize,
        cases: &[Op],
        constants: &[u8],
    ) -> Option<Self> {
        macro_rules! select_loop {
            ($($from:literal $to:literal),*) => {
                match (tag.size(), target_size) {
                    (2.., _) if tag.order == ByteOrder::Big => return None,
                    $(($from, $to) => Self::translate::<$from, $to> as _,)*
                    _ => return None,
                }
            };
        }
        let translate = select_loop!(1 1, 1 2, 1 4, 2 1, 2 2, 2 4, 4 1, 4 2, 4 4);
        let mut entries = Vec::new();
        for (case, body) in top_level(cases).filter(|(_, body)| *body != [Op::Reject]) {
            let (Op::Case { tag, .. }, mut bytes) = (case, [0; 4]) else { return None };
            for op in body {
                match *op {
                    Op::Fill { target, len, constant } => {
                        bytes[target..][..len].copy_from_slice(&constants[constant..][..len])
                    }
                    Op::Zero { .. } => {}
                    _ => return None,
                }
            }
            entries.push((tag, u32::from_le_bytes(bytes)));
        }
        let (first, last) = (entries.iter().min()?.0, entries.iter().max()?.0);
        let span = Some(last.abs_diff(first)).filter(|&span| span < MAX_TAG_SPAN)?;
        let mut table = vec![REJECTED; span as usize + 2];
        entries.into_iter().for_each(|(tag, bits)| table[(tag - first) as usize] = bits.into());
        let first_tag = first as u32 & u32::MAX >> (32 - 8 * tag.size());
        Some(Self { start, first_tag, table, translate, can_fail: true })
    }

    /// The start and the span of the accepted tags, if they are contiguous.
    pub(super) fn get_tag_range(&self) -> Option<(u128, u128)> {
        let accepted = &self.table[..self.table.len() - 1];
        (!accepted.contains(&REJECTED)).then(|| (self.first_tag.into(), accepted.len() as u128 - 1))
    }

    /// Translates the tag in each record, and returns `false` if one is rejected.
    ///
    /// # Safety
    ///
    /// `block` meets its invariant, is not in place, and its records contain the `Switch`.
    pub(super) unsafe fn run(&self, block: Block) -> bool {
        // SAFETY: the caller's guarantee for `block`; `new` chose the loop for the two sizes.
        unsafe { (self.translate)(self, block) }
    }

    /// # Safety
    ///
    /// As for [`Self::run`], and the `Switch` reads `FROM` bytes and writes `TO` bytes.
    unsafe fn translate<const FROM: usize, const TO: usize>(&self, block: Block) -> bool {
        let (first_tag, table, mut all_bits) = (self.first_tag, &self.table[..], 0);
        let Some(last_index) = table.len().checked_sub(1) else { return false };
        let tags = block.nest(self.start, block.sizes, block.count);
        for record in 0..tags.count {
            let (value, mut bytes) = (tags.slice(record..record + 1), [0; 4]);
            // SAFETY: `value` points to the `FROM` and the `TO` bytes of the enum in one record.
            unsafe {
                value.source.copy_to_nonoverlapping(bytes.as_mut_ptr(), FROM);
                // Wrapping at the tag's own width serves signed tags too.
                let index =
                    u32::from_le_bytes(bytes).wrapping_sub(first_tag) & u32::MAX >> (32 - 8 * FROM);
                let bits = table[(index as usize).min(last_index)];
                value.target.copy_from_nonoverlapping(bits.to_le_bytes().as_ptr(), TO);
                all_bits |= bits;
            }
        }
        all_bits & REJECTED == 0
    }
}
