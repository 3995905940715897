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
char *jp_write_hex(char *at, uint64_t value, unsigned digits, char ten);

#endif
