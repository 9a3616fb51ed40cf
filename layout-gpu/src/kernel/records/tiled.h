/* A tile holds consecutive records, called rows, of `size` bytes each. Every `size` is a constant
 * at the call site, so the branches on it fold and `words` stays in registers.
 *
 * A thread reads its row with the widest access that divides `size`. That is free of bank conflicts
 * unless `size` is a multiple of 32, so such rows are followed by 16 unused bytes. */

#define HAS_GAP(size) ((size) % 32 == 0)
#define PITCH(size) ((size) + (HAS_GAP(size) ? 16 : 0))
#define TILE_VECTOR(index, size) ((index) + (HAS_GAP(size) ? (index) / (((size) + 15) / 16) : 0))
#define TILE_BYTE(index, size) ((index) + (HAS_GAP(size) ? (index) / (size) * 16 : 0))
#define VECTORS_PER_THREAD(size) ((ROWS * (size) / 16 + THREADS - 1) / THREADS)

/* Copies 16 bytes. They have arrived once WAIT_FOR_COPIES has run. */
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
#define START_COPY(target, source)                                                       \
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"                             \
                 :: "r"((u32)__cvta_generic_to_shared(target)), "l"(source) : "memory")
#define WAIT_FOR_COPIES() asm volatile("cp.async.wait_all;" ::: "memory")
#else
#define START_COPY(target, source) (*(target) = *(source))
#define WAIT_FOR_COPIES()
#endif

/* Bits shift..shift + 32 of high:low, for shift < 32. */
INLINE u32 funnel_shift(u32 low, u32 high, u32 shift) {
    return (u32)(((u64)high << 32 | low) >> (shift & 31));
}

/* How many 16-byte accesses fit in `len` bytes at `address`: none if it is misaligned. */
INLINE u32 count_vectors(GLOBAL const u8 *address, u32 len) {
    return (size_t)address % 16 == 0 ? len / 16 : 0;
}

INLINE void load_tile(LOCAL u32x4 *tile, GLOBAL const u8 *source, u32 row_count, u32 size) {
    u32 len = row_count * size, vector_count = count_vectors(source, len);
    UNROLL for (u32 step = 0; step < VECTORS_PER_THREAD(size); step++) {
        u32 index = step * THREADS + THREAD_INDEX;
        if (index < vector_count)
            START_COPY(tile + TILE_VECTOR(index, size), (GLOBAL const u32x4 *)source + index);
    }
    for (u32 index = 16 * vector_count + THREAD_INDEX; index < len; index += THREADS)
        ((LOCAL u8 *)tile)[TILE_BYTE(index, size)] = source[index];
}

INLINE void store_tile(GLOBAL u8 *target, LOCAL const u32x4 *tile, u32 row_count, u32 size) {
    u32 len = row_count * size, vector_count = count_vectors(target, len);
    UNROLL for (u32 step = 0; step < VECTORS_PER_THREAD(size); step++) {
        u32 index = step * THREADS + THREAD_INDEX;
        if (index < vector_count) ((GLOBAL u32x4 *)target)[index] = tile[TILE_VECTOR(index, size)];
    }
    for (u32 index = 16 * vector_count + THREAD_INDEX; index < len; index += THREADS)
        target[index] = ((LOCAL const u8 *)tile)[TILE_BYTE(index, size)];
}

/* Fills ceil(size / 4) words. The bytes past `size` in the last word are unspecified. Reads up to 7
 * bytes past the row. */
INLINE void load_row(u32 *words, LOCAL const u32x4 *tile, u32 row, u32 size) {
    u32 start = row * PITCH(size);
    if (size % 16 == 0) {
        UNROLL for (u32 i = 0; i < size / 16; i++) {
            u32x4 vector = tile[start / 16 + i];
            words[4 * i] = vector.x, words[4 * i + 1] = vector.y;
            words[4 * i + 2] = vector.z, words[4 * i + 3] = vector.w;
        }
    } else if (size % 8 == 0) {
        UNROLL for (u32 i = 0; i < size / 8; i++) {
            u32x2 vector = ((LOCAL const u32x2 *)tile)[start / 8 + i];
            words[2 * i] = vector.x, words[2 * i + 1] = vector.y;
        }
    } else {
        LOCAL const u32 *source = (LOCAL const u32 *)tile + start / 4;
        UNROLL for (u32 i = 0; i < (size + 3) / 4; i++)
            words[i] = size % 4 == 0 ? source[i] : funnel_shift(source[i], source[i + 1], 8 * start);
    }
}

/* Writes exactly `size` bytes, because the neighbouring rows belong to other threads. */
INLINE void store_row(LOCAL u32x4 *tile, u32 row, const u32 *words, u32 size) {
    u32 start = row * PITCH(size);
    if (size % 16 == 0) {
        UNROLL for (u32 i = 0; i < size / 16; i++) {
            u32x4 vector;
            vector.x = words[4 * i], vector.y = words[4 * i + 1];
            vector.z = words[4 * i + 2], vector.w = words[4 * i + 3];
            tile[start / 16 + i] = vector;
        }
    } else if (size % 8 == 0) {
        UNROLL for (u32 i = 0; i < size / 8; i++) {
            u32x2 vector;
            vector.x = words[2 * i], vector.y = words[2 * i + 1];
            ((LOCAL u32x2 *)tile)[start / 8 + i] = vector;
        }
    } else if (size % 4 == 0) {
        UNROLL for (u32 i = 0; i < size / 4; i++) ((LOCAL u32 *)tile)[start / 4 + i] = words[i];
    } else {
        /* Bytes up to the first word boundary, whole words, and bytes after the last boundary. */
        LOCAL u8 *bytes = (LOCAL u8 *)tile + start;
        u32 head = (0 - start) % 4, tail = (start + size) % 4;
        UNROLL for (u32 i = 0; i < size; i++)
            if (size < 4 || (i < 3 && i < head) || (i + 3 >= size && i + tail >= size))
                bytes[i] = (u8)(words[i / 4] >> i % 4 * 8);
        UNROLL for (u32 i = 0; i < size / 4; i++)
            if (head + 4 * i + 4 <= size)
                *(LOCAL u32 *)(bytes + head + 4 * i) = funnel_shift(words[i], words[i + 1], 8 * head);
    }
}
