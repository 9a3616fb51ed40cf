//! The entry point: copies any number of items of one pattern, whole or by packed range.

use alloc::boxed::Box;
use core::convert::Infallible;
use core::ops::Range;
use core::sync::atomic::{AtomicBool, Ordering};

use once_cell::race::OnceBox;

use super::addressing::{Addressing, PointerPair};
use super::node::{Compiler, Copies, Node};
use crate::ir::Pattern;
use crate::kernel::parallel;
use crate::kernel::strided::copy_contiguous;
use crate::kernel::tuning::MAX_TINY_RUNS;

/// Copies items of `pattern` that are `stride` apart. Creating one allocates nothing: each
/// executable tree is compiled when a call needs it.
pub(crate) struct Executor {
    pattern: Pattern,
    stride: isize,
    single_item: OnceBox<Node>,
    item_loop: OnceBox<ItemLoop>,
    /// Whether a single item has been copied. A tiny one is compiled only when that happens again.
    has_run: AtomicBool,
}

/// Any number of items as one loop, fused with the item's own outer loop where possible.
struct ItemLoop {
    copies: Copies,
    stride: isize,
    iterations_per_item: usize,
}

impl Executor {
    #[inline(always)]
    pub(crate) fn new(pattern: Pattern, stride: isize) -> Self {
        let (single_item, item_loop) = (OnceBox::new(), OnceBox::new());
        Self { pattern, stride, single_item, item_loop, has_run: AtomicBool::new(false) }
    }

    /// The pattern of one item.
    #[inline(always)]
    pub(crate) fn pattern(&self) -> &Pattern {
        &self.pattern
    }

    /// Copies `count` items, of `size` packed bytes in total. A large copy may use several threads.
    ///
    /// # Safety
    ///
    /// `pointers` is valid for them. Unless `PACK`, they contain no byte of memory twice.
    #[inline(always)]
    pub(crate) unsafe fn run<const PACK: bool>(
        &self,
        pointers: PointerPair,
        count: usize,
        size: usize,
    ) {
        // SAFETY: the caller guarantees that `pointers` is valid for `count` items of `size` bytes,
        // and that the destination has no byte twice.
        unsafe {
            match parallel::is_parallel(size) {
                true => self.run_parallel::<PACK>(pointers, size),
                false => self.run_serial::<PACK>(pointers, count, size),
            }
        }
    }

    /// [`Self::run`] on the calling thread.
    ///
    /// # Safety
    ///
    /// `pointers` is valid for the items.
    #[inline(always)]
    pub(super) unsafe fn run_serial<const PACK: bool>(
        &self,
        pointers: PointerPair,
        count: usize,
        size: usize,
    ) {
        // SAFETY: the caller guarantees that `pointers` is valid for `count` items, which are the
        // iterations of the item loop.
        unsafe {
            match count {
                _ if size == 0 => {}
                1 if let Some(item) = self.single_item.get() => item.run::<PACK>(pointers),
                1 => self.run_uncompiled_item::<PACK>(pointers),
                _ => {
                    let &ItemLoop { ref copies, stride, iterations_per_item } =
                        self.get_item_loop();
                    let count = count * iterations_per_item;
                    copies.run::<PACK>(pointers, Addressing::Strided { count, stride });
                }
            }
        }
    }

    /// # Safety
    ///
    /// As for [`Self::run`].
    #[inline(never)]
    unsafe fn run_parallel<const PACK: bool>(&self, pointers: PointerPair, size: usize) {
        // SAFETY: the caller guarantees that `pointers` is valid for `size` packed bytes. Disjoint
        // ranges write disjoint bytes, since holes are never written and no byte occurs twice.
        let Ok(()) = unsafe {
            parallel::for_each_range::<Infallible>(size, 1, |range| {
                self.run_range::<PACK>(pointers.advance(0, range.start), range);
                Ok(())
            })
        };
    }

    /// Copies the packed bytes in `range` of consecutive items.
    ///
    /// # Safety
    ///
    /// `pointers` is valid for those bytes.
    pub(crate) unsafe fn run_range<const PACK: bool>(
        &self,
        pointers: PointerPair,
        range: Range<usize>,
    ) {
        let ItemLoop { copies, stride, .. } = self.get_item_loop();
        // SAFETY: the caller guarantees that `pointers` is valid for `range`, and `copies` was
        // compiled for `stride`.
        unsafe { copies.run_range::<PACK>(pointers, *stride, range) }
    }

    /// Copies one item, before its tree exists.
    ///
    /// # Safety
    ///
    /// `pointers` is valid for the item.
    #[inline(never)]
    unsafe fn run_uncompiled_item<const PACK: bool>(&self, mut pointers: PointerPair) {
        if self.pattern.run_count() > MAX_TINY_RUNS || self.has_run.load(Ordering::Relaxed) {
            let compile = || Box::new(Compiler::default().compile(&self.pattern));
            // SAFETY: the caller guarantees that `pointers` is valid for the pattern.
            return unsafe { self.single_item.get_or_init(compile).run::<PACK>(pointers) };
        }
        self.has_run.store(true, Ordering::Relaxed);
        self.pattern.for_each_run(0, &mut |offset, len, word| {
            let PointerPair { memory, packed } = pointers.advance(offset, 0);
            // SAFETY: these are the `len` bytes of one run of the pattern on each side, for which
            // the caller guarantees that `pointers` is valid.
            unsafe { copy_contiguous::<PACK>(memory, packed, 0, len, word.size()) };
            pointers = pointers.advance(0, len);
        });
    }

    #[inline(always)]
    fn get_item_loop(&self) -> &ItemLoop {
        self.item_loop.get_or_init(|| {
            let (iterations_per_item, stride, body) = self.pattern.fuse_loop(self.stride);
            let copies = Compiler::default().compile_copies(body, Some(stride));
            Box::new(ItemLoop { copies, stride, iterations_per_item })
        })
    }
}

/// The clone shares the pattern, and compiles its own trees.
impl Clone for Executor {
    fn clone(&self) -> Self {
        Self::new(self.pattern.clone(), self.stride)
    }
}
