/* Small tools that every file may want. */
#ifndef JP_BASE_UTIL_H
#define JP_BASE_UTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* "No such index", wherever a uint32_t indexes an array. */
#define JP_NONE UINT32_MAX

#define JP_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define JP_MIN(a, b) ((a) < (b) ? (a) : (b))
#define JP_MAX(a, b) ((a) > (b) ? (a) : (b))
/* The three-way comparison that qsort wants. */
#define JP_ORDER(a, b) (((a) > (b)) - ((a) < (b)))
#define JP_CONTAINER(pointer, type, member) \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

#define JP_PRINTF(format_at, arguments_at) __attribute__((format(printf, format_at, arguments_at)))
#define JP_ALWAYS_INLINE static inline __attribute__((always_inline))
#define JP_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define JP_KIB ((size_t)1 << 10)
#define JP_MIB ((size_t)1 << 20)

/* The end of a range, held at the top of the address space instead of wrapping around. */
static inline uint64_t jp_range_end(uint64_t start, uint64_t size)
{
    return size > UINT64_MAX - start ? UINT64_MAX : start + size;
}

#endif
