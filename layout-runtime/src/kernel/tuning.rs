//! Every size threshold and prefetch distance, with the reason for its value.
//!
//! These affect only speed: any positive value gives the same bytes. A limit that sizes a table or
//! a buffer is defined beside that table.

// The memory hierarchy.

/// The size of a cache line in bytes.
pub(crate) const CACHE_LINE: usize = 64;
/// Operations on at least this many bytes assume that their data is in no cache. They prefetch,
/// use streaming stores and, with the `rayon` feature, run in parallel.
pub(crate) const UNCACHED_BYTES: usize = 16 << 20;
/// About the size of L2. Beyond it, the hardware prefetcher falls behind masked accesses.
pub(crate) const L2_BYTES: usize = 512 << 10;

// Block sizes.

/// The size of a block that stays in L1 while several passes run over it.
pub(crate) const L1_BLOCK_BYTES: usize = 16 << 10;
/// The maximum size of a block of wide records, which stays in L2.
pub(crate) const L2_BLOCK_BYTES: usize = 128 << 10;
/// The block size of a single pass over uncached data. Short blocks keep reads and writes in flight
/// together.
pub(crate) const STREAMING_BLOCK_BYTES: usize = 1 << 10;
/// The block size of several passes over uncached data, which keeps reads in flight between passes.
pub(crate) const MULTI_PASS_BLOCK_BYTES: usize = 2 << 10;
/// The minimum records per cached block that amortises the fixed cost of each pass.
pub(crate) const MIN_CACHED_BLOCK_RECORDS: usize = 64;
/// The minimum records per uncached block that amortises the fixed cost of each pass.
pub(crate) const MIN_UNCACHED_BLOCK_RECORDS: usize = 12;
/// The block size of a shuffle with several passes, each of which reloads its tables.
pub(crate) const SHUFFLE_BLOCK_BYTES: usize = 4 << 10;

// Prefetching.

/// The prefetch distance inside a vector loop, which runs at the speed of L2.
pub(crate) const KERNEL_PREFETCH_DISTANCE: usize = 2 << 10;
/// The prefetch distance before a block that one pass reads.
pub(crate) const BLOCK_PREFETCH_DISTANCE: usize = 4 << 10;
/// The prefetch distance before a block that several passes read.
pub(crate) const MULTI_PASS_PREFETCH_DISTANCE: usize = 8 << 10;
/// The maximum stride that is prefetched. On longer records the hardware prefetcher alone is faster.
pub(crate) const MAX_PREFETCHED_STRIDE: usize = 2 * STREAMING_BLOCK_BYTES;

// Typed records.

/// Up to this many bytes, calling a kernel costs more than its vectors save.
pub(crate) const MAX_INLINE_BYTES: usize = 128;
/// The same for the number of values to check in a slice.
pub(crate) const MAX_INLINE_CHECKS: usize = 24;
/// One larger record is still moved inline if it takes at most this many steps.
pub(crate) const MAX_INLINE_STEPS: usize = 4;
/// A type with more ops than this, if it is not flat, is compiled once and called. The code of a type
/// then grows with its own number of fields, not with the product over all levels of nesting.
pub(crate) const MAX_INLINED_OPS: usize = 96;
/// The most range checks of one record that are unrolled and evaluated without a branch.
pub(crate) const MAX_UNROLLED_CHECKS: usize = 32;
/// If the steps of a record are this long on average, `memcpy` is as fast as a kernel.
pub(crate) const MIN_MEMCPY_STEP_BYTES: usize = 384;
/// The size limit of a record whose loop the compiler may vectorise. It compares every pair of
/// accesses, which takes many minutes for a record with a thousand fields.
pub(crate) const MAX_AUTOVECTORISED_BYTES: usize = 64;
/// The size limit of a record whose padding the lookup kernel zeroes in place. In a larger one,
/// rewriting the data costs more than scalar stores to the padding with predictable branches.
pub(crate) const MAX_IN_PLACE_LOOKUP_BYTES: usize = 32;
/// Without mask registers, the mask kernel starts by expanding its masks. That pays from this many
/// bytes...
pub(crate) const MIN_MASK_KERNEL_BYTES: usize = 768;
/// ...or from this many records.
pub(crate) const MIN_MASK_KERNEL_RECORDS: usize = 16;
/// The most windows of a constant permute plan. Each is unrolled, and so costs build time.
pub(crate) const MAX_CONSTANT_WINDOWS: usize = 48;
/// The widest vector whose constant plans store whole, aligned vectors. On Zen 1 a 16-byte store
/// takes one cycle if it is aligned, and 2.5 if it overlaps the previous store at an odd offset. For
/// wider vectors the groups would be too long, and aligned stores gained nothing on Zen 5.
pub(crate) const MAX_TILED_WIDTH: usize = 16;
/// The number of permute windows whose tables fit in registers, where they are more than twice as
/// fast as in memory.
pub(crate) const MAX_WINDOWS_IN_REGISTERS: usize = 8;
/// The capacity up to which a bounded string is copied by inline code instead of `memcpy`.
#[cfg(any(feature = "arrayvec", feature = "heapless"))]
pub(crate) const MAX_INLINE_TEXT_BYTES: usize = 32;
/// The bytes per call of a reader or writer: enough to make a `BufReader` or `BufWriter` needless.
#[cfg(feature = "std")]
pub(crate) const IO_CHUNK_BYTES: usize = 64 << 10;
/// The bytes per call of a hasher, which stay in L1.
pub(crate) const HASH_CHUNK_BYTES: usize = 8 << 10;
/// A stack buffer up to this size needs no stack probe, which costs more than filling the buffer.
pub(crate) const MAX_UNPROBED_STACK_BYTES: usize = 2 << 10;

// Threads.

/// The minimum bytes per parallel task: two huge pages, so that two threads seldom fault in one page.
#[cfg(feature = "rayon")]
pub(crate) const MIN_TASK_BYTES: usize = 4 << 20;
/// Enough tasks to balance the threads. More would only cut a transpose into thinner strips.
#[cfg(feature = "rayon")]
pub(crate) const TASKS_PER_THREAD: usize = 4;

// Patterns and strided copies.

/// The cost of one load or store of a shuffle, as a fraction of the unit of `cost.rs`.
pub(crate) const SHUFFLE_ACCESS_COST: (usize, usize) = (7, 8);
/// A shuffle is considered if memory has a run at least this often, in bytes.
pub(crate) const MAX_SHUFFLE_SPACING: usize = 32;
/// Fewer runs than this take less time to copy than the tables of a shuffle take to load.
pub(crate) const MIN_SHUFFLED_RUNS: usize = 96;
/// Runs of this average length saturate the store ports without a shuffle.
pub(crate) const LONG_RUN_BYTES: usize = 128;
/// The most runs of a pattern whose loops are unrolled.
pub(crate) const MAX_UNROLLED_RUNS: usize = 128;
/// A pattern of at most this many runs is copied from a table of moves, with no kernel to choose. Its
/// first copy takes less time run by run than that table takes to build.
pub(crate) const MAX_TINY_RUNS: usize = 16;
/// Up to this size a table has no move wider than 16 bytes, so that more tables have a single width.
pub(crate) const MAX_NARROW_MOVES_BYTES: usize = 128;
/// A loop with fewer iterations than this is too short to be the innermost.
pub(crate) const MIN_INNER_LOOP_ITERATIONS: usize = 4;
/// Fewer blocks than this take less time to copy than their loop takes to start.
pub(crate) const MIN_ROW_BLOCKS: usize = 8;
/// A loop body of at most this many runs is copied one run at a time, across a batch of iterations.
pub(crate) const MAX_COLUMN_RUNS: usize = 32;
/// The iterations in that batch: few enough to stay in L1 from the first run to the last.
pub(crate) const COLUMN_BATCH: usize = 64;
/// From this packed size on, a table of moves is faster: it overlaps each cache miss with all runs.
pub(crate) const MAX_COLUMN_BYTES: usize = 1 << 20;
/// So it is at a multiple of this stride, where a batch maps to too few sets of L1 to stay in it.
pub(crate) const ALIASING_STRIDE: isize = 1 << 10;
/// Iterations at most this far apart use most cache lines, so all lines are prefetched...
pub(crate) const MAX_PREFETCHED_COLUMN_STRIDE: isize = 128;
/// ...once they pack to this many bytes, which no longer fit L2.
pub(crate) const MIN_PREFETCHED_COLUMN_BYTES: usize = 256 << 10;
/// List entries that exceed the caches are copied in batches of this many...
pub(crate) const LIST_BATCH: usize = 32;
/// ...and prefetched this many entries ahead.
pub(crate) const LIST_PREFETCH_DISTANCE: usize = 96;
/// Hardware prefetchers ignore masked loads, so the compress kernel prefetches this many records...
pub(crate) const COMPRESS_PREFETCH_RECORDS: usize = 16;
/// ...and this many packed bytes ahead...
pub(crate) const COMPRESS_PREFETCH_BYTES: usize = 1024;
/// ...if there are at least this many records.
pub(crate) const MIN_PREFETCHED_COMPRESS_RECORDS: usize = 40;
/// From this block length on, the system's `memcpy` is worth its call.
pub(crate) const MIN_MEMCPY_BYTES: usize = 4096;
/// The side of a transposed patch, in blocks. Its rows on both sides stay within the TLB's reach.
pub(crate) const TRANSPOSE_PATCH_SIDE: usize = 64;
/// The rows that a transpose reads at once without tiles: few enough to share one set of L1.
pub(crate) const TRANSPOSE_STRIP_ROWS: usize = 12;
/// Aligning the tiles of a transpose costs one more tile, so it needs at least this many.
pub(crate) const MIN_ALIGNED_TILES: usize = 8;
/// A matrix of vector-sized blocks up to this size is copied row by row: both sides fit L1.
pub(crate) const MAX_ROW_ORDER_BYTES: usize = 16 << 10;
/// A copy between two types passes through a buffer of this size, which stays in L1...
pub(crate) const RELAY_BYTES: usize = 16 << 10;
/// ...unless the runs of both are this long on average.
pub(crate) const MIN_DIRECT_COPY_RUN_BYTES: usize = 512;

// Programs that are planned at run time.

/// Fewer bytes than this take less time to check one value at a time than a check takes to plan.
pub(crate) const MIN_PLANNED_BYTES: usize = 512;
/// Up to this many records, starting a pass per op takes longer than the passes save.
pub(crate) const MAX_SHORT_COUNT: usize = 32;
/// An array is unrolled into the passes of its record if it has at most this many elements...
pub(crate) const MAX_UNROLLED_ELEMENTS: usize = 16;
/// ...and they have at most this many ops, so that a plan grows only with its description.
pub(crate) const MAX_UNROLLED_OPS: usize = 256;
/// The cost of entering the plan of an array or a variant for one record, in loads and stores.
pub(crate) const NESTED_PLAN_COST: usize = 30;
/// The maximum number of single-byte effects in a fused kernel, which bounds the time to plan it.
pub(crate) const MAX_FUSED_EFFECTS: usize = 4096;
/// Longer arrays of numbers are cast faster by a loop of their own than by the fused kernel.
pub(crate) const MAX_FUSED_CAST_COUNT: usize = 16;
/// A streamed block is a multiple of this many records: one tile of the fused kernel.
pub(crate) const MIN_STREAMED_RECORDS: usize = 8;
/// The first call of a program takes less time to interpret than to plan for this many records...
pub(crate) const MAX_INTERPRETED_RECORDS: usize = 16;
/// ...of this size in total. Larger ones may hold long arrays, whose plan is short.
pub(crate) const MAX_INTERPRETED_BYTES: usize = 2 << 10;
/// A type with at most this many runs is split into columns and joined by inline code. Beyond L2, one
/// pass per run reaches only 0.6 of that speed, since it overlaps fewer cache misses.
pub(crate) const MAX_INLINE_COLUMN_RUNS: usize = 48;
