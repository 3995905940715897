/* Interned strings: equal bytes get equal, dense ids. Start from {0}. Id 0 is the empty string. */
#ifndef JP_BASE_STRINGS_H
#define JP_BASE_STRINGS_H

#include "base/array.h"
#include "base/table.h"

struct jp_strings {
    JP_ARRAY(struct jp_span) texts; /* of id - 1 */
    struct jp_table ids;            /* by hash and number of collisions */
    JP_ARRAY(char *) chunks;
    char *room;
    size_t room_size;
};

/* The text's id, or JP_NONE when out of memory. */
uint32_t jp_strings_intern(struct jp_strings *strings, struct jp_span text);

/* The bytes are followed by a NUL, and stay in place until jp_strings_free. */
static inline struct jp_span jp_strings_get(const struct jp_strings *strings, uint32_t id)
{
    return id ? strings->texts.items[id - 1] : (struct jp_span){"", 0};
}

void jp_strings_free(struct jp_strings *strings);

#endif
