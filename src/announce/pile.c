#include "announce/pile.h"

#include <stdlib.h>

struct jp_pile_chunk {
    struct jp_pile_chunk *older;
    char bytes[];
};

bool jp_pile_grow(struct jp_pile *pile, size_t size)
{
    size = JP_MAX(size, 32 * JP_KIB);
    struct jp_pile_chunk *chunk = malloc(sizeof *chunk + size);
    if (!chunk)
        return false;
    chunk->older = pile->chunks;
    *pile = (struct jp_pile){chunk, chunk->bytes, size, pile->size + pile->left};
    return true;
}

void jp_pile_free(struct jp_pile *pile)
{
    for (struct jp_pile_chunk *chunk = pile->chunks, *older; chunk; chunk = older) {
        older = chunk->older;
        free(chunk);
    }
    *pile = (struct jp_pile){0};
}
