//! The executable tree: a pattern with a kernel at each node, run whole or by packed range.

use alloc::collections::BTreeMap;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::Range;

use super::addressing::{Addressing, PointerPair, copy_blocks};
use super::repeat::Repeat;
use super::unrolled::{Unrolled, plan_moves};
use crate::ir::{Child, Pattern, PatternKind};
use crate::kernel::strided::{BlockCopy, MoveList, copy_contiguous, copy_ragged};
use crate::kernel::tuning::{
    CACHE_LINE, LIST_BATCH, LIST_PREFETCH_DISTANCE, MAX_TINY_RUNS, MAX_UNROLLED_RUNS,
    MIN_INNER_LOOP_ITERATIONS, MIN_ROW_BLOCKS, UNCACHED_BYTES,
};
use crate::kernel::{Kernel, prefetch};

pub(super) struct Node {
    pattern: Pattern,
    shortcut: Shortcut,
    children: Children,
}

/// One kernel call that copies the whole pattern, so that small messages skip the tree.
enum Shortcut {
    Moves(MoveList),
    Memcpy { len: usize },
    Blocks { copy: BlockCopy, len: usize, count: usize, stride: isize },
    Unrolled(Unrolled),
    None,
}

/// The kernels for any range of a pattern's children.
enum Children {
    /// One run, or runs of words to reverse.
    Runs,
    /// Runs of bytes, of unequal lengths.
    Ragged(Kernel),
    Copies(Copies),
    Members(Vec<Arc<Node>>),
}

/// Any number of copies of one pattern.
pub(super) struct Copies {
    repeat: Repeat,
    body: Arc<Node>,
}

/// Compiles each pattern once, however often it occurs in a tree.
#[derive(Default)]
pub(super) struct Compiler {
    /// By pattern identity. `None` until the first sequence, since only that can share a node.
    cache: Option<BTreeMap<usize, Arc<Node>>>,
}

impl Compiler {
    pub(super) fn compile(&mut self, pattern: &Pattern) -> Node {
        let children = match pattern.kind() {
            PatternKind::Runs { primitive, .. } if primitive.size() == 1 => {
                Children::Ragged(Kernel::active())
            }
            PatternKind::Run { .. } | PatternKind::Runs { .. } => Children::Runs,
            PatternKind::Loop { stride, body, .. } => {
                Children::Copies(self.compile_copies(body, Some(*stride)))
            }
            PatternKind::List { body, .. } => Children::Copies(self.compile_copies(body, None)),
            PatternKind::Sequence { members, .. } => {
                self.cache.get_or_insert_default();
                Children::Members(members.iter().map(|it| self.compile_shared(it)).collect())
            }
        };
        Node { pattern: pattern.clone(), shortcut: Shortcut::choose(pattern, &children), children }
    }

    /// Copies of `body` that are `stride` apart or, without a stride, at listed offsets.
    pub(super) fn compile_copies(&mut self, body: &Pattern, stride: Option<isize>) -> Copies {
        Copies { repeat: Repeat::new(body, stride), body: self.compile_shared(body) }
    }

    fn compile_shared(&mut self, pattern: &Pattern) -> Arc<Node> {
        if let Some(node) = self.cache.as_ref().and_then(|cache| cache.get(&pattern.identity())) {
            return node.clone();
        }
        let node = Arc::new(self.compile(pattern));
        if let Some(cache) = &mut self.cache {
            cache.insert(pattern.identity(), node.clone());
        }
        node
    }
}

impl Shortcut {
    fn choose(pattern: &Pattern, children: &Children) -> Self {
        // A single loop over blocks loads no table, and so overtakes the moves sooner.
        let max_runs = match pattern.kind() {
            PatternKind::Run { primitive, .. } if primitive.size() == 1 => {
                return Self::Memcpy { len: pattern.size() };
            }
            PatternKind::Loop { body, .. } if body.run_count() == 1 => MIN_ROW_BLOCKS,
            _ => MAX_TINY_RUNS,
        };
        if pattern.run_count() <= max_runs
            && let Some(moves) = plan_moves(pattern)
        {
            return Self::Moves(moves);
        }
        let has_short_calls = match (pattern.kind(), children) {
            (&PatternKind::Loop { count, stride, ref body }, Children::Copies(copies))
                if let Some(&copy) = copies.repeat.as_block_copy(count) =>
            {
                return Self::Blocks { copy, len: body.size(), count, stride };
            }
            (_, Children::Copies(copies)) => copies.repeat.has_short_calls(pattern.child_count()),
            (_, Children::Runs) => false,
            (_, Children::Ragged(_) | Children::Members(_)) => true,
        };
        let unrolls = has_short_calls && pattern.run_count() <= MAX_UNROLLED_RUNS;
        unrolls.then(|| Unrolled::new(pattern)).flatten().map_or(Self::None, Self::Unrolled)
    }
}

impl Node {
    /// Whether many copies of this pattern are fastest with all its loops unrolled.
    #[inline(always)]
    fn prefers_unrolled<const PACK: bool>(&self) -> bool {
        match (&self.shortcut, &self.children) {
            (Shortcut::Moves(_) | Shortcut::Unrolled(_), _) => true,
            (_, Children::Copies(copies)) => copies.repeat.has_short_scalar_rows::<PACK>(),
            _ => false,
        }
    }

    /// Copies the whole pattern.
    ///
    /// # Safety
    ///
    /// `pointers` is valid for all its packed bytes.
    #[inline(always)]
    pub(super) unsafe fn run<const PACK: bool>(&self, pointers: PointerPair) {
        // SAFETY: the caller guarantees that `pointers` is valid for the pattern, and each
        // shortcut was derived from that pattern.
        unsafe {
            if let Shortcut::Moves(moves) = &self.shortcut {
                moves.apply_to_record::<PACK>(pointers.memory, pointers.packed);
            } else if let Shortcut::Blocks { ref copy, len, count, stride } = self.shortcut {
                copy_blocks::<PACK>(copy, pointers, Addressing::Strided { count, stride }, len);
            } else if let Shortcut::Unrolled(unrolled) = &self.shortcut {
                unrolled.run::<PACK>(pointers, Addressing::Strided { count: 1, stride: 0 });
            } else {
                self.run_general::<PACK>(pointers);
            }
        }
    }

    /// The rest of [`Self::run`]. It is not inlined, so that tiny messages save no registers.
    ///
    /// # Safety
    ///
    /// As for [`Self::run`].
    #[inline(never)]
    unsafe fn run_general<const PACK: bool>(&self, pointers: PointerPair) {
        // SAFETY: the caller guarantees that `pointers` is valid for the pattern, and each
        // shortcut was derived from that pattern.
        unsafe {
            match self.shortcut {
                Shortcut::Memcpy { len } => {
                    copy_contiguous::<PACK>(pointers.memory, pointers.packed, 0, len, 1);
                }
                _ => self.run_children::<PACK>(pointers, 0..self.pattern.child_count()),
            }
        }
    }

    /// Copies the children at `indices`.
    ///
    /// # Safety
    ///
    /// The pattern has those children, and `pointers` is valid for their packed bytes.
    unsafe fn run_children<const PACK: bool>(&self, pointers: PointerPair, indices: Range<usize>) {
        // SAFETY: the caller guarantees that `pointers` is valid for the children at `indices`,
        // and each arm passes the offsets of exactly those.
        unsafe {
            match (&self.children, self.pattern.kind()) {
                (Children::Copies(copies), &PatternKind::Loop { stride, .. }) => {
                    let first = pointers.advance(indices.start as isize * stride, 0);
                    copies.run::<PACK>(first, Addressing::Strided { count: indices.len(), stride });
                }
                (_, PatternKind::List { offsets, .. } | PatternKind::Runs { offsets, .. })
                    if indices.len() > LIST_BATCH
                        && self.pattern.span().len() >= UNCACHED_BYTES =>
                {
                    self.run_prefetched::<PACK>(pointers, offsets, indices);
                }
                (Children::Copies(copies), PatternKind::List { offsets, .. }) => {
                    copies.run::<PACK>(pointers, Addressing::Indexed(&offsets[indices]));
                }
                (&Children::Ragged(kernel), PatternKind::Runs { offsets, starts, .. }) => {
                    let starts = &starts[indices.start..=indices.end];
                    let PointerPair { memory, packed } = pointers;
                    copy_ragged::<PACK>(kernel, memory, &offsets[indices], packed, starts);
                }
                _ => {
                    indices.fold(pointers, |pointers, index| {
                        self.run_in_child::<PACK>(pointers, index, 0, None)
                    });
                }
            }
        }
    }

    /// Copies children at `offsets` that exceed the caches, which no hardware prefetcher predicts.
    ///
    /// # Safety
    ///
    /// As for [`Self::run_children`].
    unsafe fn run_prefetched<const PACK: bool>(
        &self,
        pointers: PointerPair,
        offsets: &[isize],
        indices: Range<usize>,
    ) {
        let last_byte = match self.pattern.kind() {
            PatternKind::List { body, .. } => body.span().end - 1,
            // Short runs are copied through a window of one cache line.
            _ => CACHE_LINE as isize - 1,
        };
        let start = self.pattern.child_start(indices.start);
        for first in indices.clone().step_by(LIST_BATCH) {
            let upcoming = offsets[first..indices.end].iter().skip(LIST_PREFETCH_DISTANCE);
            for &offset in upcoming.take(LIST_BATCH) {
                let child = pointers.memory.wrapping_offset(offset);
                prefetch(child);
                prefetch(child.wrapping_offset(last_byte));
            }
            let batch = pointers.advance(0, self.pattern.child_start(first) - start);
            // SAFETY: `batch.packed` is at child `first`, and the batch lies within `indices`, for
            // which the caller guarantees that `pointers` is valid.
            unsafe { self.run_children::<PACK>(batch, first..indices.end.min(first + LIST_BATCH)) };
        }
    }

    /// Copies the packed bytes in `range`, in time independent of `range.start`.
    ///
    /// # Safety
    ///
    /// `range` is within the pattern and not empty, and `pointers` is valid for it.
    #[inline(always)]
    unsafe fn run_range<const PACK: bool>(&self, pointers: PointerPair, range: Range<usize>) {
        // SAFETY: the caller guarantees that `pointers` is valid for `range`, and `copies` was
        // compiled for the stride of this loop.
        unsafe {
            match (self.pattern.kind(), &self.children) {
                (PatternKind::Run { primitive, .. }, _) => {
                    let (PointerPair { memory, packed }, word) = (pointers, primitive.size());
                    copy_contiguous::<PACK>(memory, packed, range.start, range.len(), word);
                }
                (&PatternKind::Loop { stride, .. }, Children::Copies(copies)) => {
                    copies.run_range::<PACK>(pointers, stride, range);
                }
                _ => self.run_listed_range::<PACK>(pointers, range),
            }
        }
    }

    /// [`Self::run_range`], for children at listed offsets.
    ///
    /// # Safety
    ///
    /// As for [`Self::run_range`].
    #[inline(never)]
    unsafe fn run_listed_range<const PACK: bool>(
        &self,
        pointers: PointerPair,
        range: Range<usize>,
    ) {
        // Only the outermost range has two partial ends, so most calls need one search.
        let (first, start) =
            if range.start > 0 { self.pattern.locate(range.start) } else { (0, 0) };
        let (last, end) = match range.end < self.pattern.size() {
            true => self.pattern.locate(range.end),
            false => (self.pattern.child_count(), 0),
        };
        // SAFETY: the caller guarantees that `pointers` is valid for `range`, which is the tail of
        // child `first`, the whole children in between, and the first `end` bytes of child `last`.
        unsafe {
            if first == last {
                self.run_in_child::<PACK>(pointers, first, start, Some(end));
                return;
            }
            let (middle, whole) = match start {
                0 => (pointers, first..last),
                _ => (self.run_in_child::<PACK>(pointers, first, start, None), first + 1..last),
            };
            if !whole.is_empty() {
                self.run_children::<PACK>(middle, whole);
            }
            if end > 0 {
                let head = pointers.advance(0, range.len() - end);
                self.run_in_child::<PACK>(head, last, 0, Some(end));
            }
        }
    }

    /// Copies packed bytes `start..end` of the child at `index`, by default to its end. Returns the
    /// pointers for the bytes that follow.
    ///
    /// # Safety
    ///
    /// The child has those bytes, and `pointers` is valid for them.
    #[inline(always)]
    unsafe fn run_in_child<const PACK: bool>(
        &self,
        pointers: PointerPair,
        index: usize,
        start: usize,
        end: Option<usize>,
    ) -> PointerPair {
        let (offset, child) = self.pattern.child(index).expect("`index` is in range");
        let inner = pointers.advance(offset, 0);
        let node = match (child, &self.children) {
            (Child::Run { primitive, size }, _) => {
                let (len, word) = (end.unwrap_or(size) - start, primitive.size());
                // SAFETY: `inner.memory` is the start of the run, and the caller guarantees that
                // its `len` bytes from `start` are valid on both sides.
                unsafe { copy_contiguous::<PACK>(inner.memory, inner.packed, start, len, word) };
                return pointers.advance(0, len);
            }
            (Child::Nested(_), Children::Copies(copies)) => &copies.body,
            (Child::Nested(_), Children::Members(members)) => &members[index],
            (Child::Nested(_), _) => unreachable!("runs have no nested pattern"),
        };
        let range = start..end.unwrap_or(node.pattern.size());
        let len = range.len();
        // SAFETY: `inner.memory` is the first byte of `node`, and the caller guarantees that
        // `range` of it is valid on both sides.
        unsafe {
            match len == node.pattern.size() {
                true => node.run::<PACK>(inner),
                false => node.run_range::<PACK>(inner, range),
            }
        }
        pointers.advance(0, len)
    }
}

impl Copies {
    /// Copies the body at each offset of `addressing`.
    ///
    /// # Safety
    ///
    /// `addressing` has the stride that this was compiled for, and `pointers` is valid for it.
    #[inline(always)]
    pub(super) unsafe fn run<const PACK: bool>(
        &self,
        pointers: PointerPair,
        addressing: Addressing<'_>,
    ) {
        // SAFETY: the caller guarantees that `pointers` is valid for a body at each offset. A block
        // is the whole body, and so are the moves.
        unsafe {
            if let Some(copy) = self.repeat.as_block_copy(addressing.count()) {
                copy_blocks::<PACK>(copy, pointers, addressing, copy.block_len());
            } else if let Shortcut::Moves(moves) = &self.body.shortcut
                && addressing.count() < MIN_INNER_LOOP_ITERATIONS
            {
                for copy in addressing.pointers(pointers, self.body.pattern.size()) {
                    moves.apply_to_record::<PACK>(copy.memory, copy.packed);
                }
            } else {
                self.run_general::<PACK>(pointers, addressing);
            }
        }
    }

    /// # Safety
    ///
    /// As for [`Self::run`].
    #[inline(never)]
    unsafe fn run_general<const PACK: bool>(
        &self,
        pointers: PointerPair,
        addressing: Addressing<'_>,
    ) {
        // SAFETY: the caller guarantees that `pointers` is valid for a body at each offset.
        unsafe {
            let prefers_unrolled = || self.body.prefers_unrolled::<PACK>();
            if !self.repeat.try_run::<PACK>(pointers, addressing, prefers_unrolled) {
                for copy in addressing.pointers(pointers, self.body.pattern.size()) {
                    self.body.run::<PACK>(copy);
                }
            }
        }
    }

    /// Copies the packed bytes in `range` of copies that are `stride` apart.
    ///
    /// # Safety
    ///
    /// This was compiled for `stride`, and `pointers` is valid for `range`.
    #[inline(never)]
    pub(super) unsafe fn run_range<const PACK: bool>(
        &self,
        pointers: PointerPair,
        stride: isize,
        range: Range<usize>,
    ) {
        let size = self.body.pattern.size();
        // A division takes as long as several short runs, and most ranges start in the first copy.
        let divide = |bytes| if bytes < size { (0, bytes) } else { (bytes / size, bytes % size) };
        let ((first, start), (last, end)) = (divide(range.start), divide(range.end));
        let locate = |index: usize| {
            pointers.advance(index as isize * stride, (index * size).saturating_sub(range.start))
        };
        // SAFETY: the caller guarantees that `pointers` is valid for `range`, which is the tail of
        // copy `first`, the whole copies in between, and the first `end` bytes of copy `last`.
        // `locate` points to a copy in memory, and to its first packed byte within `range`.
        unsafe {
            if first == last {
                if start < end {
                    self.body.run_range::<PACK>(locate(first), start..end);
                }
                return;
            }
            if start > 0 {
                self.body.run_range::<PACK>(locate(first), start..size);
            }
            let whole = first + usize::from(start > 0)..last;
            if !whole.is_empty() {
                let addressing = Addressing::Strided { count: whole.len(), stride };
                self.run::<PACK>(locate(whole.start), addressing);
            }
            if end > 0 {
                self.body.run_range::<PACK>(locate(last), 0..end);
            }
        }
    }
}
