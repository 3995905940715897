/* Makes the host's text fit for every output: one line of valid UTF-8. */
#ifndef JP_ANNOUNCE_TEXT_H
#define JP_ANNOUNCE_TEXT_H

#include "base/span.h"

/* At most `limit` bytes of `text`, which may be NULL, in whole characters. The result borrows from
 * `text` if that is clean, and else from `room`, which holds `limit` bytes. */
struct jp_span jp_clean(const char *text, char *room, size_t limit);

/* The same, always in `room`. */
struct jp_span jp_clean_copy(const char *text, char *room, size_t limit);

/* Writes `digits` hex digits, at most 16, or more if the value needs them, and returns their end.
 * It may overwrite 16 bytes. `ten` is 'a' or 'A'. */
static inline char *jp_write_hex(char *at, uint64_t value, unsigned digits, char ten)
{
    typedef uint8_t bytes __attribute__((vector_size(8)));
    typedef uint16_t pairs __attribute__((vector_size(16)));
    typedef int8_t characters __attribute__((vector_size(16)));
    digits = JP_MAX(digits, 16 - (unsigned)__builtin_clzll(value | 1) / 4);
    pairs wide =
        __builtin_convertvector((bytes)__builtin_bswap64(value << (64 - 4 * digits)), pairs);
    characters nibbles = (characters)(wide >> 4 | (wide & 15) << 8);
    characters text = nibbles + '0' + ((nibbles > 9) & (int8_t)(ten - '0' - 10));
    memcpy(at, &text, sizeof text);
    return at + digits;
}

#endif
