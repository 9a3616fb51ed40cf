//! Huge pages for large results: filling fresh memory is otherwise bound by page faults.

/// Requests huge pages for the `len` bytes at `start`, which are about to be filled. It is a hint.
#[inline]
pub(crate) fn advise_huge_pages(start: *mut u8, len: usize) {
    #[cfg(all(target_os = "linux", feature = "std", not(miri)))]
    {
        const HUGE_PAGE: usize = 2 << 20;
        if len >= 2 * HUGE_PAGE {
            let head_len = start.addr().wrapping_neg() % HUGE_PAGE;
            let aligned_len = (len - head_len) / HUGE_PAGE * HUGE_PAGE;
            let start = start.wrapping_add(head_len).cast();
            // SAFETY: `MADV_HUGEPAGE` changes no byte and no permission, whatever `start` and the length are.
            unsafe { libc::madvise(start, aligned_len, libc::MADV_HUGEPAGE) };
        }
    }
    let _ = (start, len);
}
