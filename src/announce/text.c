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

/* Eight digits at once, the highest first in memory. */
static uint64_t hex_digits(uint32_t value, char ten)
{
    uint64_t nibbles = value;
    nibbles = (nibbles | nibbles << 16) & UINT64_C(0x0000ffff0000ffff);
    nibbles = (nibbles | nibbles << 8) & UINT64_C(0x00ff00ff00ff00ff);
    nibbles = (nibbles | nibbles << 4) & EACH_BYTE(0x0f);
    uint64_t letters = (nibbles + EACH_BYTE(6)) >> 4 & EACH_BYTE(1);
    return __builtin_bswap64(nibbles + EACH_BYTE('0') + letters * (uint64_t)(ten - '0' - 10));
}

char *jp_write_hex(char *at, uint64_t value, unsigned digits, char ten)
{
    digits = JP_MAX(digits, 16 - (unsigned)__builtin_clzll(value | 1) / 4);
    value <<= 64 - 4 * digits;
    uint64_t high = hex_digits((uint32_t)(value >> 32), ten);
    memcpy(at, &high, sizeof high);
    if (digits > 8) {
        uint64_t low = hex_digits((uint32_t)value, ten);
        memcpy(at + 8, &low, sizeof low);
    }
    return at + digits;
}
