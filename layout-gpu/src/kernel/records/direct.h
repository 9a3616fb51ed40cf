/* Each function takes a byte range that `lane_count` threads share, and the caller's `lane`. */

FUNCTION void copy_bytes(GLOBAL u8 *target, GLOBAL const u8 *source, u64 len, u32 lane,
                         u32 lane_count) {
    size_t misalignment = (size_t)target | (size_t)source;
    u64 copied = 0;
    if (misalignment % 16 == 0) {
        for (u64 i = lane; i < len / 16; i += lane_count)
            ((GLOBAL u32x4 *)target)[i] = ((GLOBAL const u32x4 *)source)[i];
        copied = len / 16 * 16;
    } else if (misalignment % 4 == 0) {
        for (u64 i = lane; i < len / 4; i += lane_count)
            ((GLOBAL u32 *)target)[i] = ((GLOBAL const u32 *)source)[i];
        copied = len / 4 * 4;
    }
    for (u64 i = copied + lane; i < len; i += lane_count) target[i] = source[i];
}

FUNCTION void zero_bytes(GLOBAL u8 *target, u64 len, u32 lane, u32 lane_count) {
    for (u64 i = lane; i < len; i += lane_count) target[i] = 0;
}

FUNCTION bool has_difference(GLOBAL const u8 *left, GLOBAL const u8 *right, u64 len, u32 lane,
                             u32 lane_count) {
    u32 difference = 0;
    for (u64 i = lane; i < len; i += lane_count) difference |= left[i] ^ right[i];
    return difference != 0;
}

/* Up to 8 bytes at any address, as a little-endian integer. */
INLINE u64 read_integer(GLOBAL const u8 *source, u32 len) {
    u64 value = 0;
    for (u32 i = 0; i < len; i++) value |= (u64)source[i] << 8 * i;
    return value;
}
