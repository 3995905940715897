/* Reads a file forwards through a small window. The file may be huge, still growing, or cut short
 * by its writer at any moment, which is why it is not mapped. */
#ifndef JP_BASE_STREAM_H
#define JP_BASE_STREAM_H

#include "base/buffer.h"

struct jp_stream {
    int fd;          /* borrowed */
    uint64_t offset; /* in the file, of the next byte */
    uint64_t limit;  /* bytes from this offset on are not read */
    int failure;     /* the errno of a failed read, else 0 */
    struct jp_buffer window;
    size_t consumed; /* of the window */
};

static inline struct jp_stream jp_stream_of(int fd)
{
    return (struct jp_stream){.fd = fd, .limit = UINT64_MAX};
}

void jp_stream_fill(struct jp_stream *stream, size_t size);

/* The bytes ahead: at least `size` unless the file ends first, and often more. They stay valid
 * until the next peek. After a short result, a later peek sees what was appended meanwhile. */
static inline struct jp_span jp_stream_peek(struct jp_stream *stream, size_t size)
{
    if (JP_UNLIKELY(stream->window.size - stream->consumed < size))
        jp_stream_fill(stream, size);
    return jp_span_after(jp_buffer_span(&stream->window), stream->consumed);
}

/* Moves on, beyond the bytes seen so far if need be. */
static inline void jp_stream_skip(struct jp_stream *stream, uint64_t size)
{
    stream->offset += size;
    stream->consumed += JP_MIN(size, stream->window.size - stream->consumed);
}

/* Forgets all that was read ahead, and frees the window. The stream can still be used. */
static inline void jp_stream_seek(struct jp_stream *stream, uint64_t offset)
{
    jp_buffer_free(&stream->window);
    stream->consumed = 0;
    stream->offset = offset;
}

static inline void jp_stream_free(struct jp_stream *stream)
{
    jp_stream_seek(stream, 0);
}

#endif
