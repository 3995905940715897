/* The remembered entries that are still to be looked at, best first. Start from {0}. */
#ifndef JP_WARMSTART_QUEUE_H
#define JP_WARMSTART_QUEUE_H

#include "warmstart/entries.h"

/* Entries are numbered by their rank. Those below `earlier.count` have been taken once. */
struct jp_warm_queue {
    JP_ARRAY(uint32_t) earlier; /* for each: the one before it in its module, or JP_NONE */
    JP_ARRAY(uint32_t) latest;  /* for each module: where that chain starts */
    JP_ARRAY(uint64_t) again;   /* a bit for each that was put back */
    size_t lowest_word;         /* of `again` that may have a bit set */
};

/* Takes the best entry that was put back, or else the next. JITPROF_ENOENT if the profile has no
 * more, or JITPROF_ENOMEM. */
int jp_warm_queue_take(struct jp_warm_queue *queue, const struct jp_warm_profile *profile,
                       uint32_t *rank);

void jp_warm_queue_put_back(struct jp_warm_queue *queue, uint32_t rank);

/* Puts back a module's entries, and those of no module whose address lies in its range. */
void jp_warm_queue_revive(struct jp_warm_queue *queue, const struct jp_warm_profile *profile,
                          uint32_t module, uint64_t base, uint64_t size);

void jp_warm_queue_free(struct jp_warm_queue *queue);

#endif
