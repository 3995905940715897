/* A 64-bit number for each pair of integers, which starts at 0. Start from {0}. */
#ifndef JP_BASE_SUMS_H
#define JP_BASE_SUMS_H

#include "base/array.h"
#include "base/table.h"

struct jp_sums {
    struct jp_table index;
    JP_ARRAY(uint64_t) values;
};

/* Valid until the next call. NULL when out of memory. */
static inline uint64_t *jp_sums_at(struct jp_sums *sums, uint64_t key, uint32_t subkey)
{
    if (!JP_TRY_RESERVE(&sums->values, sums->values.count + 1))
        return NULL;
    uint32_t at = jp_table_intern(&sums->index, key, subkey, (uint32_t)sums->values.count);
    if (at == sums->values.count)
        sums->values.items[sums->values.count++] = 0;
    return at == JP_NONE ? NULL : &sums->values.items[at];
}

static inline void jp_sums_free(struct jp_sums *sums)
{
    jp_table_free(&sums->index);
    JP_ARRAY_FREE(&sums->values);
}

#endif
