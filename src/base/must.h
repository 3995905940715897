/* For the command-line tool only, which has nothing better to do when memory runs out than to say
 * so and exit with status 1. The libraries never exit, and are linked without this. */
#ifndef JP_BASE_MUST_H
#define JP_BASE_MUST_H

#include "base/array.h"
#include "base/table.h"

_Noreturn void jp_out_of_memory(void);

static inline void jp_must(bool succeeded)
{
    if (JP_UNLIKELY(!succeeded))
        jp_out_of_memory();
}

/* Zeroed memory for `count` items; never NULL. */
static inline void *jp_alloc(size_t count, size_t item_size)
{
    void *memory = calloc(count ? count : 1, item_size);
    jp_must(memory);
    return memory;
}

/* The index that the table has for the key, after storing `unused` if it had none. */
static inline uint32_t jp_intern(struct jp_table *table, uint64_t key, uint32_t subkey,
                                 size_t unused)
{
    uint32_t index =
        unused < INT32_MAX ? jp_table_intern(table, key, subkey, (uint32_t)unused) : JP_NONE;
    jp_must(index != JP_NONE);
    return index;
}

/* Both return text for free(). */
char *jp_copy(struct jp_span text);
char *jp_format(const char *format, ...) JP_PRINTF(1, 2);

#define JP_RESERVE(array, wanted) jp_must(JP_TRY_RESERVE(array, wanted))
#define JP_PUSH(array, ...) jp_must(JP_TRY_PUSH(array, __VA_ARGS__))

#endif
