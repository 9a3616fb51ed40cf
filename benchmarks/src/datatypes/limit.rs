//! The limit of a copy: a loop that touches each of its cache lines once, and does nothing else.

use std::collections::HashSet;

use crate::placed::CACHE_LINE;

/// One byte of the message for each cache line that it has on either side.
///
/// INVARIANT: each pair of offsets is below `lens`.
pub(super) struct LineSample {
    /// The memory offset and the packed offset of each byte, in packed order.
    offsets: Vec<[u32; 2]>,
    lens: [usize; 2],
}

impl LineSample {
    /// For a message that is the `segments` of `memory`, and all of `packed`.
    pub fn new(
        segments: impl Iterator<Item = (isize, usize)>,
        memory: &[u8],
        packed: &[u8],
    ) -> Self {
        let get_line = |side: &[u8], offset: usize| (&raw const side[offset]).addr() / CACHE_LINE;
        let (mut offsets, mut memory_lines) = (Vec::new(), HashSet::new());
        let (mut previous_memory_line, mut sampled_packed_line) = (None, None);
        let bytes = segments.flat_map(|(start, len)| start as usize..start as usize + len);
        for (position, offset) in bytes.enumerate() {
            let (memory_line, packed_line) = (get_line(memory, offset), get_line(packed, position));
            let is_new_memory_line = previous_memory_line.replace(memory_line) != Some(memory_line)
                && memory_lines.insert(memory_line);
            let ends_packed_line =
                position + 1 == packed.len() || get_line(packed, position + 1) != packed_line;
            if is_new_memory_line || ends_packed_line && sampled_packed_line != Some(packed_line) {
                offsets.push([offset, position].map(|it| it.try_into().expect("under 4 GiB")));
                sampled_packed_line = Some(packed_line);
            }
        }
        Self { offsets, lens: [memory.len(), packed.len()] }
    }

    /// Copies the sampled bytes, to `packed` if `PACK` and otherwise from it.
    #[inline(always)]
    pub fn copy<const PACK: bool>(&self, memory: &mut [u8], packed: &mut [u8]) {
        assert!([memory.len(), packed.len()] == self.lens);
        for &[offset, position] in &self.offsets {
            // SAFETY: by the invariant both offsets are below `lens`, the lengths of the slices.
            let (memory, packed) = unsafe {
                (
                    memory.get_unchecked_mut(offset as usize),
                    packed.get_unchecked_mut(position as usize),
                )
            };
            super::Move::<PACK>::one(memory, packed);
        }
    }

    /// Whether each sampled byte is equal on both sides.
    pub fn is_copied(&self, memory: &[u8], packed: &[u8]) -> bool {
        (self.offsets.iter())
            .all(|&[offset, position]| memory[offset as usize] == packed[position as usize])
    }
}
