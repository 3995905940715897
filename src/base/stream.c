#include "base/stream.h"

#include "base/file.h"

/* Large enough to hide the system call, and small enough to stay in the CPU's cache. */
#define READ_AHEAD (128 * JP_KIB)

void jp_stream_fill(struct jp_stream *stream, size_t size)
{
    struct jp_buffer *window = &stream->window;
    /* Only once half is used, so that looking far ahead from byte after byte stays linear. */
    if (stream->consumed && stream->consumed >= window->size / 2) {
        window->size -= stream->consumed;
        memmove(window->data, window->data + stream->consumed, window->size);
        stream->consumed = 0;
    }
    /* In steps, so that a size from a damaged file costs no more memory than the file has bytes. */
    while (window->size - stream->consumed < size) {
        uint64_t from = stream->offset + (window->size - stream->consumed);
        if (from >= stream->limit)
            return;
        size_t step = JP_MIN(READ_AHEAD, stream->limit - from);
        char *room = jp_buffer_room(window, step);
        ssize_t got = room ? jp_read_at(stream->fd, room, step, from) : -1;
        if (got < 0) {
            stream->failure = room ? errno : ENOMEM;
            return;
        }
        window->size += (size_t)got;
        if ((size_t)got < step)
            return;
    }
}
