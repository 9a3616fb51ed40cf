//! Loop shapes that the kernels share.

use core::sync::atomic::{Ordering, compiler_fence};

/// The maximum iteration count of [`unrolled`].
pub(crate) const MAX_UNROLLED: usize = 63;

/// Runs `$body` for each `$index` below the constant `$count`. No loop remains for the optimiser to
/// decline to unroll, so reads from a constant table fold into the instructions.
macro_rules! unrolled {
    ($count:expr, |$index:ident| $body:expr) => {{
        let mut $index = 0;
        $crate::kernel::unroll::unrolled!(@bit 1, $count, { $body; $index += 1; }, [2 4 8 16 32]);
        debug_assert_eq!($index, $count);
    }};
    (@bit $bit:literal, $count:expr, $steps:block, [$($next:literal $($rest:literal)*)?]) => {
        if const { $count & $bit != 0 } $steps
        $($crate::kernel::unroll::unrolled!(@bit $next, $count, { $steps $steps }, [$($rest)*]);)?
    };
}
pub(crate) use unrolled;

/// Calls `step` with the index of the first record of each group of `group` records, where
/// `group <= count`. The last group ends at the last record, and so may overlap the previous one.
/// Returns `false` as soon as `step` does.
#[inline(always)]
pub(crate) fn for_each_group(
    count: usize,
    group: usize,
    mut step: impl FnMut(usize) -> bool,
) -> bool {
    let (last, mut first) = (count - group, 0);
    // With one call of `step`, its code is generated once.
    loop {
        // This emits no instruction. It keeps the optimiser from merging the two loops, after which
        // it would multiply `first` by each stride in every iteration.
        compiler_fence(Ordering::SeqCst);
        while first <= last {
            if !step(first) {
                return false;
            }
            first += group;
        }
        if first == count {
            return true;
        }
        first = last;
    }
}
