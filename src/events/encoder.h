/* Turns events into the records of one recording, wherever its owner keeps them. Start from {0}.
 * Not thread-safe. Records must reach the file in the order in which they were prepared. */
#ifndef JP_EVENTS_ENCODER_H
#define JP_EVENTS_ENCODER_H

#include "base/table.h"
#include "events/layout.h"

struct jp_encoder {
    struct jp_table nodes; /* of the stack tree, by address and parent */
    struct jp_buffer host_fresh, guest_fresh;
    struct jp_stored_stacks stacks;
    bool must_restart;
};

/* Returns the room that jp_encoder_write needs for the event, or 0 if it cannot be stored: memory
 * ran out, or it is above JP_RECORD_LIMIT. */
size_t jp_encoder_prepare(struct jp_encoder *encoder, const struct jp_event *event);

/* Writes the event that was just prepared, and returns the record's end. Bytes from there to the
 * end of the room may have been set to zero. */
char *jp_encoder_write(struct jp_encoder *encoder, const struct jp_event *event, char *room);

/* The encoder can be used again, for another file. */
void jp_encoder_free(struct jp_encoder *encoder);

#endif
