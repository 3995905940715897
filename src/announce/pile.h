/* Memory for many small records, in large chunks that are freed all together; start from {0}. It
 * costs a tenth of malloc's time, and nothing per record. */
#ifndef JP_ANNOUNCE_PILE_H
#define JP_ANNOUNCE_PILE_H

#include "base/util.h"

struct jp_pile {
    struct jp_pile_chunk *chunks;
    char *next;
    size_t left;
    size_t size; /* of all chunks, less what is left */
};

bool jp_pile_grow(struct jp_pile *pile, size_t size);

/* Room for `size` unaligned bytes, or NULL. */
static inline char *jp_pile_room(struct jp_pile *pile, size_t size)
{
    return size <= pile->left || jp_pile_grow(pile, size) ? pile->next : NULL;
}

/* Keeps the first `size` bytes of that room. */
static inline void jp_pile_keep(struct jp_pile *pile, size_t size)
{
    pile->next += size;
    pile->left -= size;
    pile->size += size;
}

void jp_pile_free(struct jp_pile *pile);

#endif
