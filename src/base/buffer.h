/* Growing bytes; start from {0}. Running out of memory is sticky, so a writer appends a whole
 * record and tests `failed` once. Integers are little-endian. */
#ifndef JP_BASE_BUFFER_H
#define JP_BASE_BUFFER_H

#include "base/span.h"

#define JP_VARINT_MAX 10

struct jp_buffer {
    char *data;
    size_t size, capacity;
    bool failed;
};

bool jp_buffer_grow(struct jp_buffer *buffer, size_t extra);
void jp_buffer_free(struct jp_buffer *buffer);

/* Room for `extra` bytes at the end, or NULL. The caller adds what it used to `size`. */
static inline char *jp_buffer_room(struct jp_buffer *buffer, size_t extra)
{
    if (JP_UNLIKELY(extra >= buffer->capacity - buffer->size) && !jp_buffer_grow(buffer, extra))
        return NULL;
    return buffer->data + buffer->size;
}

static inline void jp_buffer_clear(struct jp_buffer *buffer)
{
    buffer->size = 0;
    buffer->failed = false;
}

static inline struct jp_span jp_buffer_span(const struct jp_buffer *buffer)
{
    return (struct jp_span){buffer->data, buffer->size};
}

static inline void jp_put_bytes(struct jp_buffer *buffer, const void *bytes, size_t size)
{
    char *room = size && bytes ? jp_buffer_room(buffer, size) : NULL;
    if (room) {
        memcpy(room, bytes, size);
        buffer->size += size;
    }
}

static inline void jp_put_span(struct jp_buffer *buffer, struct jp_span span)
{
    jp_put_bytes(buffer, span.data, span.size);
}

static inline void jp_put_text(struct jp_buffer *buffer, const char *text)
{
    jp_put_span(buffer, jp_span_of(text));
}

/* The low `width` bytes of `value`. */
static inline void jp_put_fixed(struct jp_buffer *buffer, uint64_t value, size_t width)
{
    jp_put_bytes(buffer, &value, width);
}

/* Writes at most JP_VARINT_MAX bytes of unsigned LEB128, and returns their end. */
static inline char *jp_encode_varint(char *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (char)(value | 0x80);
    *at++ = (char)value;
    return at;
}

static inline void jp_put_varint(struct jp_buffer *buffer, uint64_t value)
{
    char *room = jp_buffer_room(buffer, JP_VARINT_MAX);
    if (room)
        buffer->size += (size_t)(jp_encode_varint(room, value) - room);
}

void jp_put_format(struct jp_buffer *buffer, const char *format, ...) JP_PRINTF(2, 3);

/* The contents with a NUL after them, until the next change; "" when out of memory. */
const char *jp_buffer_text(struct jp_buffer *buffer);

#endif
