/* Growing arrays; start from {0}. The macros take the array's address and may evaluate it more
 * than once. Growing moves the items. */
#ifndef JP_BASE_ARRAY_H
#define JP_BASE_ARRAY_H

#include "base/util.h"

#include <stdlib.h>

#define JP_ARRAY(type)                                        \
    struct {                                                  \
        type *items; /* NOLINT(bugprone-macro-parentheses) */ \
        size_t count, capacity;                               \
    }

/* `items` is the address of the array's pointer. On failure nothing changes. */
bool jp_array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

/* Both are false when out of memory. */
#define JP_TRY_RESERVE(array, wanted) \
    ((wanted) <= (array)->capacity || \
     jp_array_grow(&(array)->items, &(array)->capacity, wanted, sizeof *(array)->items))
#define JP_TRY_PUSH(array, ...)                   \
    (JP_TRY_RESERVE(array, (array)->count + 1) && \
     ((array)->items[(array)->count] = (__VA_ARGS__), ++(array)->count))

#define JP_LAST(array) ((array)->items[(array)->count - 1])

/* Declares `item` as a pointer to each item in turn. The array must not grow meanwhile. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define JP_EACH(item, array)                                 \
    for (__typeof__(*(array)->items) *item = (array)->items; \
         item && item < (array)->items + (array)->count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

#define JP_SORT(array, compare)                                                                  \
    ((array)->count > 1 ? qsort((array)->items, (array)->count, sizeof *(array)->items, compare) \
                        : (void)0)

#define JP_ARRAY_FREE(array) \
    (free((array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

/* How many of `count` ascending keys are below `key`. The keys lie `stride` bytes apart. */
static inline size_t jp_count_below(const void *keys, size_t count, size_t stride, uint64_t key)
{
    size_t low = 0;
    while (count > 0) {
        size_t half = count / 2;
        bool below =
            *(const uint64_t *)(const void *)((const char *)keys + (low + half) * stride) < key;
        low += below ? count - half : 0;
        count = half;
    }
    return low;
}

/* The same for an array that is sorted by a uint64_t `member`. */
#define JP_COUNT_BELOW(array, member, key)                                                      \
    ((array)->count                                                                             \
         ? jp_count_below(&(array)->items->member, (array)->count, sizeof *(array)->items, key) \
         : 0)

#endif
