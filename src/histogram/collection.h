/* The machinery behind one set: an engine, the thread that drains it, and the announcements that
 * say which block is where. Each part is made when it is first needed, and kept between a stop and
 * the next start. Every call needs the lock. */
#ifndef JP_HISTOGRAM_COLLECTION_H
#define JP_HISTOGRAM_COLLECTION_H

#include "announce/watch.h"
#include "histogram/tally.h"
#include "sample/backlog.h"
#include "sample/collector.h"

/* Start from zeros and the first two fields. */
struct jp_collection {
    pthread_mutex_t *lock;
    uint32_t only_thread; /* or 0 */

    struct jp_tally *tallies[JITPROF_HISTOGRAM_EVENT_LIMIT]; /* with gaps */
    bool is_running;
    struct jp_error trouble; /* what has spoilt the results since the start, if anything */

    struct jp_collector collector;
    struct jp_engine *engine;
    bool by_signals, is_outdated; /* of the engine */
    struct jp_counter_choice counters[JP_COUNTER_LIMIT];
    uint32_t slots[JP_COUNTER_LIMIT]; /* in `tallies`, of each of those */
    /* Events flow from the engine and the watcher through the backlog to the sink. */
    struct jp_watcher watcher; /* its sink is NULL until it is needed */
    struct jp_backlog backlog;
    struct jp_sink sink;
    struct jp_ranges live_blocks;
};

/* While stopped: takes over the tally if it succeeds, and frees the one that was in its slot. */
int jp_collection_put(struct jp_collection *collection, uint32_t slot, struct jp_tally *tally,
                      struct jp_error *error);
void jp_collection_remove(struct jp_collection *collection, uint32_t slot);

int jp_collection_start(struct jp_collection *collection, struct jp_error *error);
void jp_collection_stop(struct jp_collection *collection);

/* Brings buckets and totals up to the present. */
void jp_collection_update(struct jp_collection *collection);

/* Both stop it, and free all but the tallies. The first releases the lock for a while. The second
 * is for a forked child, and leaves the parent's counters alone. */
void jp_collection_end(struct jp_collection *collection);
void jp_collection_abandon(struct jp_collection *collection);

#endif
