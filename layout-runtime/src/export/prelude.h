#ifndef LAYOUT_PRELUDE_1
#define LAYOUT_PRELUDE_1

#if defined(__OPENCL_C_VERSION__) || defined(__OPENCL_VERSION__)
#ifndef LAYOUT_HAVE_STDINT
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef unsigned long uint64_t;
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t;
#endif
#ifndef LAYOUT_ADDRESS_SPACE
#define LAYOUT_ADDRESS_SPACE __global
#endif
#define LAYOUT_OFFSET_OF(type, member) __builtin_offsetof(type, member)
#define LAYOUT_ALIGN_OF(type) __alignof__(type)
#define LAYOUT_ASSERT(condition) __extension__ _Static_assert(condition, #condition)
#else
#ifdef __CUDACC_RTC__
/* NVRTC has no standard headers. */
#ifndef LAYOUT_HAVE_STDINT
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef unsigned long long uint64_t;
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long long int64_t;
#endif
#define LAYOUT_OFFSET_OF(type, member) __INTADDR__(&((type *)0)->member)
#else
#include <stddef.h>
#include <stdint.h>
#define LAYOUT_OFFSET_OF(type, member) offsetof(type, member)
#endif
#ifndef LAYOUT_ADDRESS_SPACE
#define LAYOUT_ADDRESS_SPACE
#endif
#ifdef __cplusplus
#define LAYOUT_ALIGN_OF(type) alignof(type)
#define LAYOUT_ASSERT(condition) static_assert(condition, #condition)
#else
#define LAYOUT_ALIGN_OF(type) _Alignof(type)
#define LAYOUT_ASSERT(condition) _Static_assert(condition, #condition)
#endif
#endif

#ifdef __cplusplus
#define LAYOUT_BYTES_OF(pointer) reinterpret_cast<LAYOUT_ADDRESS_SPACE unsigned char *>(pointer)
#define LAYOUT_SIZE_OF(type, member) sizeof(static_cast<type *>(nullptr)->member)
#else
#define LAYOUT_BYTES_OF(pointer) ((LAYOUT_ADDRESS_SPACE unsigned char *)(pointer))
#define LAYOUT_SIZE_OF(type, member) sizeof(((type *)0)->member)
#endif

#ifdef _MSC_VER
#define LAYOUT_ALIGNED(bytes) __declspec(align(bytes))
#define LAYOUT_INLINE static inline
#else
#define LAYOUT_ALIGNED(bytes) __attribute__((__aligned__(bytes)))
#define LAYOUT_INLINE static inline __attribute__((__unused__))
#endif

/* GCC warns of an aligned type inside a packed one, which here is meant. */
#define LAYOUT_PRAGMA(text) _Pragma(#text)
#if defined(__GNUC__) && __GNUC__ >= 8 && !defined(__clang__)
#define LAYOUT_PACK(bytes) LAYOUT_PRAGMA(pack(push, bytes)) LAYOUT_PRAGMA(GCC diagnostic push) \
    LAYOUT_PRAGMA(GCC diagnostic ignored "-Wpacked-not-aligned")
#define LAYOUT_PACK_END LAYOUT_PRAGMA(GCC diagnostic pop) LAYOUT_PRAGMA(pack(pop))
#else
#define LAYOUT_PACK(bytes) LAYOUT_PRAGMA(pack(push, bytes))
#define LAYOUT_PACK_END LAYOUT_PRAGMA(pack(pop))
#endif

#if defined(__CUDACC__) || defined(__HIPCC__)
#define LAYOUT_FUNCTION LAYOUT_INLINE __host__ __device__
#else
#define LAYOUT_FUNCTION LAYOUT_INLINE
#endif

#define LAYOUT_ASSERT_TYPE(type, size, align) \
    LAYOUT_ASSERT(sizeof(type) == size && LAYOUT_ALIGN_OF(type) == align)
#define LAYOUT_ASSERT_MEMBER(type, member, offset, size) \
    LAYOUT_ASSERT(LAYOUT_OFFSET_OF(type, member) == offset && LAYOUT_SIZE_OF(type, member) == size)

LAYOUT_FUNCTION void layout_zero(LAYOUT_ADDRESS_SPACE unsigned char *at, size_t size) {
    for (size_t i = 0; i < size; i++) at[i] = 0;
}

/* Up to 8 bytes as a little-endian number, from any address. */
LAYOUT_FUNCTION uint64_t layout_word(LAYOUT_ADDRESS_SPACE const unsigned char *at, size_t size) {
    uint64_t word = 0;
    for (size_t i = size; i > 0; i--) word = word << 8 | at[i - 1];
    return word;
}

#endif
