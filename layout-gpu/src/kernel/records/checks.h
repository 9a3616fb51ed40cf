/* Whether the 128-bit difference value - start, modulo 2^128, is greater than span. */
INLINE bool is_outside_128(u64 low, u64 high, u64 start_low, u64 start_high, u64 span_low,
                           u64 span_high) {
    high -= start_high + (low < start_low);
    low -= start_low;
    return high > span_high || (high == span_high && low > span_low);
}
