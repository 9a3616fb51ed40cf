#ifndef LAYOUT_KINDS_1
#define LAYOUT_KINDS_1

#define LAYOUT_KIND_SIGNED 1
#define LAYOUT_KIND_UNSIGNED 2
#define LAYOUT_KIND_INTEGER 3
#define LAYOUT_KIND_FLOAT 4
#define LAYOUT_KIND_BOOL 8

/* Plain `char` and C++ enums count as both signed and unsigned. */
#ifdef __cplusplus
#include <type_traits>
template <typename T> struct layout_kind_of {
    using type = std::remove_cv_t<std::remove_reference_t<T>>;
    static constexpr int value = std::is_same_v<type, bool> ? LAYOUT_KIND_BOOL
        : std::is_same_v<type, char> || std::is_enum_v<type> ? LAYOUT_KIND_INTEGER
        : std::is_floating_point_v<type> ? LAYOUT_KIND_FLOAT
        : std::is_signed_v<type> ? LAYOUT_KIND_SIGNED
        : std::is_unsigned_v<type> ? LAYOUT_KIND_UNSIGNED : 0;
};
#define LAYOUT_KIND_OF(type, member) \
    layout_kind_of<decltype(static_cast<type *>(nullptr)->member)>::value
#else
#define LAYOUT_KIND_OF(type, member) _Generic(((type *)0)->member, \
    _Bool: LAYOUT_KIND_BOOL, char: LAYOUT_KIND_INTEGER, \
    signed char: LAYOUT_KIND_SIGNED, unsigned char: LAYOUT_KIND_UNSIGNED, \
    short: LAYOUT_KIND_SIGNED, unsigned short: LAYOUT_KIND_UNSIGNED, \
    int: LAYOUT_KIND_SIGNED, unsigned int: LAYOUT_KIND_UNSIGNED, \
    long: LAYOUT_KIND_SIGNED, unsigned long: LAYOUT_KIND_UNSIGNED, \
    long long: LAYOUT_KIND_SIGNED, unsigned long long: LAYOUT_KIND_UNSIGNED, \
    float: LAYOUT_KIND_FLOAT, double: LAYOUT_KIND_FLOAT, long double: LAYOUT_KIND_FLOAT, default: 0)
#endif

/* These quote their arguments before expansion, so that a failure names the member. */
#ifdef __cplusplus
#define LAYOUT_REQUIRE static_assert
#else
#define LAYOUT_REQUIRE _Static_assert
#endif
#define LAYOUT_MATCH_SIZE(type, size) \
    LAYOUT_REQUIRE(sizeof(type) == size, #type " must have size " #size)
#define LAYOUT_MATCH_MEMBER(type, member, offset, size) \
    LAYOUT_REQUIRE(LAYOUT_OFFSET_OF(type, member) == offset && LAYOUT_SIZE_OF(type, member) == size, \
        #type ": " #member " must have offset " #offset " and size " #size)
#define LAYOUT_MATCH_KIND(type, member, kinds, name) \
    LAYOUT_REQUIRE((LAYOUT_KIND_OF(type, member) & (kinds)) != 0, #type ": " #member " must be " name)

#endif
