/* A stable sort by an unsigned member, several times as fast as qsort on large arrays. An array
 * that is in order already costs one pass and no memory. */
#ifndef JP_BASE_RADIX_H
#define JP_BASE_RADIX_H

#include "base/util.h"

/* The key has 4 or 8 bytes. False when out of memory, and then nothing has changed. */
bool jp_radix_sort(void *items, size_t count, size_t item_size, size_t key_offset, size_t key_size);

#define JP_RADIX_SORT(array, member)                                      \
    jp_radix_sort((array)->items, (array)->count, sizeof *(array)->items, \
                  offsetof(__typeof__(*(array)->items), member), sizeof(array)->items->member)

#endif
