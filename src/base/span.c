#include "base/span.h"

#include <stdlib.h>

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

struct jp_span jp_take_until(struct jp_span *rest, char separator)
{
    const char *found = rest->size ? memchr(rest->data, separator, rest->size) : NULL;
    struct jp_span head = jp_span_head(*rest, found ? (size_t)(found - rest->data) : rest->size);
    *rest = jp_span_after(*rest, head.size + 1);
    return head;
}

void jp_take_blanks(struct jp_span *rest)
{
    size_t count = 0;
    while (count < rest->size && is_blank(rest->data[count]))
        count++;
    *rest = jp_span_after(*rest, count);
}

struct jp_span jp_take_word(struct jp_span *rest)
{
    jp_take_blanks(rest);
    struct jp_span word = {rest->data, 0};
    while (word.size < rest->size && !is_blank(word.data[word.size]))
        word.size++;
    *rest = jp_span_after(*rest, word.size);
    return word;
}

/* A digit's value plus one. A table, because branches on hex digits cannot be predicted. */
static const uint8_t digit_ranks[256] = {
    ['0'] = 1,  ['1'] = 2,  ['2'] = 3,  ['3'] = 4,  ['4'] = 5,  ['5'] = 6,  ['6'] = 7,  ['7'] = 8,
    ['8'] = 9,  ['9'] = 10, ['a'] = 11, ['b'] = 12, ['c'] = 13, ['d'] = 14, ['e'] = 15, ['f'] = 16,
    ['A'] = 11, ['B'] = 12, ['C'] = 13, ['D'] = 14, ['E'] = 15, ['F'] = 16,
};

JP_ALWAYS_INLINE bool take_number(struct jp_span *rest, size_t first, unsigned base,
                                  uint64_t *value)
{
    uint64_t number = 0;
    size_t at = first;
    for (; at < rest->size; at++) {
        unsigned digit = digit_ranks[(uint8_t)rest->data[at]] - 1U;
        if (digit >= base)
            break;
        if (number > UINT64_MAX / base || __builtin_add_overflow(number * base, digit, &number))
            return false;
    }
    if (at == first)
        return false;
    *rest = jp_span_after(*rest, at);
    *value = number;
    return true;
}

bool jp_take_hex(struct jp_span *rest, uint64_t *value)
{
    bool prefixed = rest->size > 2 && rest->data[0] == '0' && (rest->data[1] | 0x20) == 'x';
    return take_number(rest, prefixed ? 2 : 0, 16, value);
}

bool jp_take_decimal(struct jp_span *rest, uint64_t *value)
{
    return take_number(rest, 0, 10, value);
}

struct jp_span jp_span_trim(struct jp_span span)
{
    while (span.size && is_space(span.data[span.size - 1]))
        span.size--;
    while (span.size && is_space(span.data[0]))
        span = jp_span_after(span, 1);
    return span;
}

struct jp_span jp_span_basename(struct jp_span path)
{
    const char *slash = path.size ? memrchr(path.data, '/', path.size) : NULL;
    return slash ? jp_span_after(path, (size_t)(slash - path.data) + 1) : path;
}

char *jp_span_copy(struct jp_span span)
{
    char *copy = malloc(span.size + 1);
    if (!copy)
        return NULL;
    if (span.size)
        memcpy(copy, span.data, span.size);
    copy[span.size] = '\0';
    return copy;
}

size_t jp_utf8_size(struct jp_span text)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (text.size == 0)
        return 0;
    const uint8_t *bytes = (const uint8_t *)text.data;
    if (bytes[0] < 0x80)
        return 1;
    size_t size = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || size > text.size)
        return 0;
    uint32_t point = bytes[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = point >= 0xd800 && point <= 0xdfff;
    return point < least[size] || point > 0x10ffff || surrogate ? 0 : size;
}
