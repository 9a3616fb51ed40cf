/* For a loop nest in which columns are adjacent in the message and rows are adjacent in memory.
 * Each work-group moves a tile through local memory, so that accesses coalesce on both sides.
 *
 * Axis 0 counts the tiles along the columns, and axis 1 those along the rows. */

/* Copies between `tile` and one side. Consecutive threads take units that are adjacent there. */
#define COPY_TILE(is_memory, is_load)                                                      \
    UNROLL for (u32 step = 0; step < TILE_ROWS * TILE_COLUMNS / THREADS; step++) {         \
        u32 index = step * THREADS + THREAD_INDEX;                                         \
        u32 row = is_memory ? index % TILE_ROWS : index / TILE_COLUMNS;                    \
        u32 column = is_memory ? index / TILE_ROWS : index % TILE_COLUMNS;                 \
        INDEX offset = is_memory                                                           \
            ? memory_start + column * (INDEX)column_stride + row * (INDEX)sizeof(UNIT)     \
            : packed_start + row * (INDEX)row_stride + column * (INDEX)sizeof(UNIT);       \
        if (row < rows_left && column < columns_left) {                                    \
            if (is_load) tile[column][row] = UNIT_AT((is_memory ? memory : packed) + offset); \
            else UNIT_AT((is_memory ? memory : packed) + offset) = tile[column][row];      \
        }                                                                                  \
    }

/* `column_stride` is in memory, and `row_stride` in the message. */
KERNEL layout_kernel(GLOBAL u8 *memory, u64 memory_offset, GLOBAL u8 *packed, u64 packed_offset,
                     u64 first, u64 column_count, u64 column_stride, u64 row_count,
                     u64 row_stride AXIS_PARAMETERS) {
    /* The extra unit moves each column to other banks. */
    LOCAL_ARRAY UNIT tile[TILE_COLUMNS][TILE_ROWS + 1];
    const Axis axes[AXIS_COUNT] = {AXIS_VALUES};
    memory += memory_offset;
    packed += packed_offset;
    INDEX rest = (INDEX)GROUP_INDEX, memory_start = (INDEX)first, packed_start = 0;
    INDEX columns_left = (INDEX)column_count, rows_left = (INDEX)row_count;
    UNROLL for (u32 i = 0; i < AXIS_COUNT; i++) {
        INDEX index = i + 1 < AXIS_COUNT ? split_index(&rest, axes[i]) : rest;
        memory_start += index * (INDEX)axes[i].memory_stride;
        packed_start += index * (INDEX)axes[i].packed_stride;
        if (i == 0) columns_left -= index * TILE_COLUMNS;
        if (i == 1) rows_left -= index * TILE_ROWS;
    }
    COPY_TILE(!IS_UNPACK, true)
    BARRIER();
    COPY_TILE(IS_UNPACK, false)
}
