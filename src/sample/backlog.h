/* Carries what the host's threads announce over to the collector, and merges it with the samples by
 * time, so that each is walked with the code that was there when it was taken. */
#ifndef JP_SAMPLE_BACKLOG_H
#define JP_SAMPLE_BACKLOG_H

#include "base/buffer.h"
#include "events/event.h"

#include <pthread.h>

struct jp_backlog {
    struct jp_sink listener; /* for announcements; any thread may call it */
    struct jp_sink sink;     /* for the engine's events */
    struct jp_sink *next;
    bool keeps_names;     /* of blocks, with their modules, tiers and guest addresses */
    pthread_mutex_t lock; /* of `incoming` */
    struct jp_buffer incoming, pending;
    size_t delivered;   /* of `pending` */
    uint64_t next_time; /* no event in `pending` that is still to be delivered is older */
};

void jp_backlog_init(struct jp_backlog *backlog, struct jp_sink *next);

/* Takes in what has been announced so far. Call it before each drain of the engine. */
void jp_backlog_fetch(struct jp_backlog *backlog);

/* Delivers what was fetched, up to `until`. */
void jp_backlog_deliver(struct jp_backlog *backlog, uint64_t until);

void jp_backlog_free(struct jp_backlog *backlog);

#endif
