/* A packed message is a loop nest of AXIS_COUNT axes, the innermost first. It is moved in values of
 * type UNIT. INDEX is an unsigned type that holds every offset; negative strides wrap around. */

/* Division by `count` is a multiplication by `magic` and a `shift`. Strides are in bytes. */
typedef struct {
    u64 count, magic, shift, memory_stride, packed_stride;
} Axis;

#define UNIT_AT(pointer) (*(GLOBAL UNIT *)(pointer))

/* Divides `*index` by the count of `axis`, and returns the remainder. */
INLINE INDEX split_index(INDEX *index, Axis axis) {
    INDEX dividend = *index;
    *index = (MULTIPLY_HIGH(dividend, (INDEX)axis.magic) + dividend) >> (u32)axis.shift;
    return dividend - *index * (INDEX)axis.count;
}
