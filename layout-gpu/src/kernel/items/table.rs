//! Encodes a [`Pattern`] as an array of words that `locate` in gather.c descends.
//!
//! ```text
//! LOOP      body  body size  magic  shift  stride
//! LIST      body  body size  magic  shift  offsets...
//! RUNS      count  starts...  offsets...
//! SEQUENCE  count  starts...  offsets...  members...
//! ```
//!
//! A `body` or member is the index of its node, or 0 for a run. The root is at index 0.

use std::collections::HashMap;

use layout_runtime::ir::{Pattern, PatternKind};

use super::divisor::find_reciprocal;

const LOOP: u64 = 0;
const LIST: u64 = 1;
const RUNS: u64 = 2;
const SEQUENCE: u64 = 3;

/// The macros by which the kernel knows the node kinds.
pub(super) const NODE_KINDS: [(&str, u64); 3] =
    [("NODE_LOOP", LOOP), ("NODE_LIST", LIST), ("NODE_SEQUENCE", SEQUENCE)];

#[derive(Default)]
pub(super) struct Table {
    pub(super) words: Vec<u64>,
    /// The bitwise OR of all sizes, offsets and strides, which has their common alignment.
    pub(super) alignment_bits: usize,
    /// By [`Pattern::identity`], so that the table is as small as the pattern's description.
    node_indices: HashMap<usize, u64>,
}

impl Table {
    pub(super) fn new(pattern: &Pattern) -> Self {
        let mut table = Self::default();
        table.add_node(pattern);
        table
    }

    fn add_node(&mut self, pattern: &Pattern) -> u64 {
        if let Some(&index) = self.node_indices.get(&pattern.identity()) {
            return index;
        }
        let index = self.words.len() as u64;
        self.alignment_bits |= pattern.size();
        match pattern.kind() {
            PatternKind::Run { .. } => return 0,
            PatternKind::Loop { stride, body, .. } => self.add_repetition(LOOP, body, &[*stride]),
            PatternKind::List { offsets, body } => self.add_repetition(LIST, body, offsets),
            PatternKind::Runs { offsets, starts, .. } => self.add_parts(RUNS, starts, offsets),
            PatternKind::Sequence { offsets, starts, members } => {
                self.add_parts(SEQUENCE, starts, offsets);
                let first_member = self.words.len();
                self.words.resize(first_member + members.len(), 0);
                for (position, member) in (first_member..).zip(members) {
                    self.words[position] = self.add_node(member);
                }
            }
        }
        self.node_indices.insert(pattern.identity(), index);
        index
    }

    fn add_repetition(&mut self, kind: u64, body: &Pattern, offsets: &[isize]) {
        let body_position = self.words.len() + 1;
        self.words.extend([kind, 0, body.size() as u64]);
        self.words.extend(find_reciprocal(body.size(), u64::BITS));
        self.add_byte_counts(offsets.iter().map(|offset| offset.cast_unsigned()));
        self.words[body_position] = self.add_node(body);
    }

    fn add_parts(&mut self, kind: u64, starts: &[usize], offsets: &[isize]) {
        self.words.extend([kind, offsets.len() as u64]);
        self.add_byte_counts(starts[..offsets.len()].iter().copied());
        self.add_byte_counts(offsets.iter().map(|offset| offset.cast_unsigned()));
    }

    fn add_byte_counts(&mut self, values: impl Iterator<Item = usize>) {
        for value in values {
            self.alignment_bits |= value;
            self.words.push(value.cast_signed() as u64);
        }
    }
}
