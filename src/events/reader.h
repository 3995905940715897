/* Reads a recording, whether finished, cut off by a crash, or still being written. */
#ifndef JP_EVENTS_READER_H
#define JP_EVENTS_READER_H

#include "base/array.h"
#include "base/error.h"
#include "base/stream.h"
#include "events/layout.h"

struct jp_reader {
    struct jp_stream stream;
    const char *name;    /* borrowed; for messages */
    uint32_t flags;      /* the header's */
    uint64_t stated_end; /* likewise, as it was at first */
    uint32_t wanted;     /* the types to deliver; all, unless changed before the first read */
    bool more;           /* the last read stopped at a record that is later than `until` */
    const char *excess;  /* the limit that a damaged record is beyond, or NULL */
    uint64_t end;        /* nothing from this offset on is read */
    JP_ARRAY(struct jp_reader_node) nodes;
    uint64_t frames[JP_STACK_LIMIT], guest_frames[JP_STACK_LIMIT];
};

/* Whether a file that starts with `head` is a recording, of any version. */
bool jp_is_recording(struct jp_span head);

/* Checks the header; `fd` is borrowed. On failure there is nothing to free. */
int jp_reader_init(struct jp_reader *reader, int fd, const char *name, struct jp_error *error);

/* Delivers the whole records that follow those already read, and stops before the first that is
 * later than `until`. Unknown types and fields are skipped. A damaged record gives JITPROF_EFORMAT,
 * with its offset, after all before it was delivered. */
int jp_reader_read(struct jp_reader *reader, uint64_t until, struct jp_sink *sink,
                   struct jp_error *error);

/* Starts again from the first record, and will stop at the offset `end`. */
void jp_reader_rewind(struct jp_reader *reader, uint64_t end);

void jp_reader_free(struct jp_reader *reader);

#endif
