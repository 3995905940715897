/* Borrowed bytes. Text in a span is not NUL-terminated and, unless stated, may hold any byte. */
#ifndef JP_BASE_SPAN_H
#define JP_BASE_SPAN_H

#include "base/util.h"

#include <string.h>

struct jp_span {
    const char *data; /* may be NULL when size is 0 */
    size_t size;
};

/* The two printf arguments for "%.*s". */
#define JP_SPAN_ARGS(span) (int)(span).size, (span).size ? (span).data : ""

/* NULL gives the empty span. */
static inline struct jp_span jp_span_of(const char *text)
{
    return (struct jp_span){text, text ? strlen(text) : 0};
}

static inline bool jp_span_equal(struct jp_span a, struct jp_span b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool jp_span_is(struct jp_span span, const char *text)
{
    return jp_span_equal(span, jp_span_of(text));
}

/* The first `count` bytes, or all of them if there are fewer. */
static inline struct jp_span jp_span_head(struct jp_span span, size_t count)
{
    return (struct jp_span){span.data, JP_MIN(count, span.size)};
}

/* What follows the first `count` bytes. */
static inline struct jp_span jp_span_after(struct jp_span span, size_t count)
{
    return count < span.size ? (struct jp_span){span.data + count, span.size - count}
                             : (struct jp_span){0};
}

static inline bool jp_span_starts(struct jp_span span, const char *prefix)
{
    return jp_span_is(jp_span_head(span, strlen(prefix)), prefix);
}

static inline bool jp_span_ends(struct jp_span span, const char *suffix)
{
    size_t size = strlen(suffix);
    return size <= span.size && jp_span_is(jp_span_after(span, span.size - size), suffix);
}

/* The jp_take functions consume the start of `*rest`. Those that return false leave it alone. */
static inline bool jp_take_prefix(struct jp_span *rest, const char *prefix)
{
    if (!jp_span_starts(*rest, prefix))
        return false;
    *rest = jp_span_after(*rest, strlen(prefix));
    return true;
}

/* Returns all before `separator`, which is consumed too; without one, everything. */
struct jp_span jp_take_until(struct jp_span *rest, char separator);
/* Returns the next run of bytes that are neither space nor tab; empty at the end. */
struct jp_span jp_take_word(struct jp_span *rest);
void jp_take_blanks(struct jp_span *rest);
/* Digits of either case after an optional 0x. False without a digit, or above 64 bits. */
bool jp_take_hex(struct jp_span *rest, uint64_t *value);
bool jp_take_decimal(struct jp_span *rest, uint64_t *value);

/* Without white space, CR and LF included, at either end. */
struct jp_span jp_span_trim(struct jp_span span);
/* What follows the last slash. */
struct jp_span jp_span_basename(struct jp_span path);
/* A NUL-terminated copy for free(), or NULL when out of memory. */
char *jp_span_copy(struct jp_span span);

/* The size of the well-formed UTF-8 character at the start of `text`, or 0 if there is none. */
size_t jp_utf8_size(struct jp_span text);

#endif
