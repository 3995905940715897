#include "base/strings.h"

static char *store(struct jp_strings *strings, struct jp_span text)
{
    if (text.size >= strings->room_size) {
        /* Small at first, since there may be very many sets with a few strings each. */
        size_t size = JP_MAX(text.size + 1, strings->chunks.count ? 16 * JP_KIB : 256);
        char *chunk = malloc(size);
        if (!chunk || !JP_TRY_PUSH(&strings->chunks, chunk)) {
            free(chunk);
            return NULL;
        }
        strings->room = chunk;
        strings->room_size = size;
    }
    char *copy = memcpy(strings->room, text.data, text.size);
    copy[text.size] = '\0';
    strings->room += text.size + 1;
    strings->room_size -= text.size + 1;
    return copy;
}

uint32_t jp_strings_intern(struct jp_strings *strings, struct jp_span text)
{
    if (text.size == 0)
        return 0;
    uint64_t hash = jp_hash(text);
    uint32_t collisions = 0;
    for (uint32_t id; (id = jp_table_get(&strings->ids, hash, collisions)) != JP_NONE; collisions++)
        if (jp_span_equal(jp_strings_get(strings, id), text))
            return id;

    uint32_t id = (uint32_t)strings->texts.count + 1;
    const char *copy = store(strings, text);
    if (!copy || !JP_TRY_RESERVE(&strings->texts, id) ||
        !jp_table_set(&strings->ids, hash, collisions, id))
        return JP_NONE;
    strings->texts.items[strings->texts.count++] = (struct jp_span){copy, text.size};
    return id;
}

void jp_strings_free(struct jp_strings *strings)
{
    JP_EACH (chunk, &strings->chunks)
        free(*chunk);
    free(strings->chunks.items);
    free(strings->texts.items);
    jp_table_free(&strings->ids);
    *strings = (struct jp_strings){0};
}
