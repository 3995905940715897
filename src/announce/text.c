#include "announce/text.h"

#define EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

/* Not 0 if a byte lies outside ' ' to '~'. */
static uint64_t unprintable(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return ((word - EACH_BYTE(' ')) | (word + EACH_BYTE(1)) | word) & EACH_BYTE(0x80);
}

static bool is_printable_ascii(struct jp_span text)
{
    uint64_t found = 0;
    if (text.size < sizeof found) {
        for (size_t i = 0; i < text.size; i++)
            found |= (unsigned char)(text.data[i] - ' ') > '~' - ' ';
        return !found;
    }
    for (size_t i = 0; i + sizeof found < text.size; i += sizeof found)
        found |= unprintable(text.data + i);
    return !(found | unprintable(text.data + text.size - sizeof found));
}

/* C0, DEL and C1, and the two separators that some readers take for the end of a line. */
static bool is_control(struct jp_span character)
{
    const unsigned char *bytes = (const unsigned char *)character.data;
    return bytes[0] < ' ' || bytes[0] == 0x7f || (bytes[0] == 0xc2 && bytes[1] < 0xa0) ||
           jp_span_is(character, "\xe2\x80\xa8") || jp_span_is(character, "\xe2\x80\xa9");
}

static struct jp_span repair(struct jp_span text, char *room, size_t limit)
{
    size_t size = 0;
    while (text.size) {
        struct jp_span character = jp_span_head(text, jp_utf8_size(text));
        text = jp_span_after(text, JP_MAX(character.size, 1));
        if (!character.size || is_control(character))
            character = jp_span_of("_");
        if (character.size > limit - size)
            break;
        memcpy(room + size, character.data, character.size);
        size += character.size;
    }
    return (struct jp_span){room, size};
}

struct jp_span jp_clean(const char *text, char *room, size_t limit)
{
    /* Three more, so that a character which straddles the limit is seen whole. */
    struct jp_span span = {text, text ? strnlen(text, limit + 3) : 0};
    return is_printable_ascii(span) ? jp_span_head(span, limit) : repair(span, room, limit);
}

struct jp_span jp_clean_copy(const char *text, char *room, size_t limit)
{
    struct jp_span clean = jp_clean(text, room, limit);
    if (clean.size && clean.data != room)
        memcpy(room, clean.data, clean.size);
    return (struct jp_span){room, clean.size};
}
