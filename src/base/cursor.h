/* A cursor over untrusted bytes. Failure is sticky and later reads yield 0, so a parser reads a
 * whole record and tests `failed` once, before it acts on any of the values. */
#ifndef JP_BASE_CURSOR_H
#define JP_BASE_CURSOR_H

#include "base/span.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the host must be little-endian");

struct jp_cursor {
    const char *next;
    size_t left;
    bool failed;
    bool big_endian; /* for fixed-width integers */
};

static inline struct jp_cursor jp_cursor_of(struct jp_span bytes)
{
    return (struct jp_cursor){.next = bytes.data, .left = bytes.size};
}

static inline void jp_cursor_fail(struct jp_cursor *cursor)
{
    cursor->failed = true;
    cursor->left = 0;
}

static inline struct jp_span jp_read_span(struct jp_cursor *cursor, uint64_t size)
{
    if (JP_UNLIKELY(size > cursor->left)) {
        jp_cursor_fail(cursor);
        return (struct jp_span){0};
    }
    struct jp_span span = {cursor->next, size};
    if (size) {
        cursor->next += size;
        cursor->left -= size;
    }
    return span;
}

/* `width` is 1 to 8 bytes. */
JP_ALWAYS_INLINE uint64_t jp_read_fixed(struct jp_cursor *cursor, size_t width)
{
    uint64_t value = 0;
    struct jp_span bytes = jp_read_span(cursor, width);
    if (bytes.size)
        memcpy(&value, bytes.data, width);
    return cursor->big_endian ? __builtin_bswap64(value) >> (64 - 8 * width) : value;
}

static inline uint8_t jp_read_u8(struct jp_cursor *cursor)
{
    return (uint8_t)jp_read_fixed(cursor, 1);
}

static inline uint16_t jp_read_u16(struct jp_cursor *cursor)
{
    return (uint16_t)jp_read_fixed(cursor, 2);
}

static inline uint32_t jp_read_u32(struct jp_cursor *cursor)
{
    return (uint32_t)jp_read_fixed(cursor, 4);
}

static inline uint64_t jp_read_u64(struct jp_cursor *cursor)
{
    return jp_read_fixed(cursor, 8);
}

/* Unsigned LEB128, as in DWARF and protobuf. */
JP_ALWAYS_INLINE uint64_t jp_read_varint(struct jp_cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && cursor->left; shift += 7) {
        uint8_t byte = (uint8_t)*cursor->next++;
        cursor->left--;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    jp_cursor_fail(cursor);
    return 0;
}

/* Text up to a NUL, which is consumed but not included. */
static inline struct jp_span jp_read_string(struct jp_cursor *cursor)
{
    size_t size = cursor->left ? strnlen(cursor->next, cursor->left) : 0;
    return jp_span_head(jp_read_span(cursor, size + 1), size);
}

/* Zigzag coding gives a difference of either sign a short varint. */
static inline uint64_t jp_zigzag(uint64_t difference)
{
    return difference << 1 ^ (0 - (difference >> 63));
}

static inline uint64_t jp_unzigzag(uint64_t coded)
{
    return coded >> 1 ^ (0 - (coded & 1));
}

#endif
