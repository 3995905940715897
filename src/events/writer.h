/* A sink that appends events to a recording, through a buffer. Not thread-safe. */
#ifndef JP_EVENTS_WRITER_H
#define JP_EVENTS_WRITER_H

#include "base/error.h"
#include "events/encoder.h"

struct jp_writer {
    struct jp_sink sink;
    int fd;           /* borrowed */
    const char *name; /* borrowed; for messages */
    int failure;      /* the first errno; nothing is written after it */
    struct jp_buffer pending;
    struct jp_encoder encoder;
};

/* `fd` is an empty file or a pipe; `flags` are the header's. */
void jp_writer_init(struct jp_writer *writer, int fd, const char *name, uint32_t flags);

/* Writes what is pending. Fails if any event since the start was not written. */
int jp_writer_flush(struct jp_writer *writer, struct jp_error *error);

/* Stores the size in the header, by which a reader knows a copy that was cut short. Call it last,
 * after a flush, and only for a regular file that the writer began at offset 0. */
int jp_writer_seal(struct jp_writer *writer, struct jp_error *error);

/* Neither flushes nor closes. */
void jp_writer_free(struct jp_writer *writer);

#endif
