/* Each thread takes UNITS_PER_THREAD units of the message, and computes where each is in memory.
 * Accesses to the message are coalesced, and no byte of a hole is read or written. */

#if HAS_TABLE
/* The offset in memory of packed byte `position` of an item. table.rs describes the nodes. */
INLINE u64 locate(GLOBAL const u64 *table, u64 position) {
    u64 offset = 0, next = 0;
    do {
        GLOBAL const u64 *node = table + next;
        u64 kind = node[0];
        if (kind == NODE_LOOP || kind == NODE_LIST) {
            u64 index = (MULTIPLY_HIGH_u64(position, node[3]) + position) >> node[4];
            position -= index * node[2];
            offset += kind == NODE_LOOP ? index * node[5] : node[5 + index];
            next = node[1];
        } else {
            u64 count = node[1], index = 0;
            GLOBAL const u64 *starts = node + 2;
            for (u64 len = count; len > 1; len -= len / 2)
                if (starts[index + len / 2] <= position) index += len / 2;
            position -= starts[index];
            offset += starts[count + index];
            next = kind == NODE_SEQUENCE ? starts[2 * count + index] : 0;
        }
    } while (next != 0);
    return offset + position;
}
#define TABLE_PARAMETERS , GLOBAL const u8 *table, u64 table_offset
#define LOCATE(position) locate((GLOBAL const u64 *)(table + table_offset), position)
#else
#define TABLE_PARAMETERS
#define LOCATE(position) (position)
#endif

/* `first` is the offset in `memory` of the first packed byte. */
KERNEL layout_kernel(GLOBAL u8 *memory, u64 memory_offset, GLOBAL u8 *packed, u64 packed_offset,
                     u64 first, u64 unit_count AXIS_PARAMETERS TABLE_PARAMETERS) {
    const Axis axes[AXIS_COUNT] = {AXIS_VALUES};
    GLOBAL UNIT *units = (GLOBAL UNIT *)(packed + packed_offset);
    memory += memory_offset;
    INDEX start = (INDEX)GROUP_INDEX * (THREADS * UNITS_PER_THREAD) + THREAD_INDEX;
    INDEX offsets[UNITS_PER_THREAD];
    UNIT values[UNITS_PER_THREAD];

    UNROLL for (u32 step = 0; step < UNITS_PER_THREAD; step++) {
        INDEX unit = start + step * THREADS, rest = unit, offset = (INDEX)first;
        if (unit < (INDEX)unit_count) {
            UNROLL for (u32 i = 0; i < AXIS_COUNT; i++) {
                INDEX index = i + 1 < AXIS_COUNT ? split_index(&rest, axes[i]) : rest;
                offset += i == 0 ? (INDEX)LOCATE(index * sizeof(UNIT))
                                 : index * (INDEX)axes[i].memory_stride;
            }
            offsets[step] = offset;
            values[step] = IS_UNPACK ? units[unit] : UNIT_AT(memory + offset);
        }
    }
    /* All loads are in flight before the first store. */
    UNROLL for (u32 step = 0; step < UNITS_PER_THREAD; step++) {
        INDEX unit = start + step * THREADS;
        if (unit < (INDEX)unit_count) {
            if (IS_UNPACK) UNIT_AT(memory + offsets[step]) = values[step];
            else units[unit] = values[step];
        }
    }
}
