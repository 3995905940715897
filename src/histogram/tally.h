/* One event of a set: what to count, its buckets, and its totals. */
#ifndef JP_HISTOGRAM_TALLY_H
#define JP_HISTOGRAM_TALLY_H

#include "base/sums.h"
#include "histogram/blocks.h"
#include "sample/engine.h"

struct jp_tally {
    char name[JITPROF_HISTOGRAM_NAME_LIMIT + 1];
    struct jp_counter_choice choice;
    struct jp_bucket_rules rules;
    struct jp_regions regions;
    struct jp_hit_blocks blocks; /* its scale is 0 unless they are wanted */
    struct jitprof_histogram_totals totals;
    struct jp_total counted;
    struct jp_sums unspent; /* when polled: what each thread has counted since its last overflow */
};

/* Checks every field, but not whether the machine has the counter. NULL after a failure. */
int jp_tally_new(struct jp_tally **tally, const struct jitprof_histogram_event *given,
                 struct jp_error *error);
void jp_tally_free(struct jp_tally *tally);

/* Takes a SAMPLE, LOST or TOTAL event of its counter. `live` has the blocks at that time. */
void jp_tally_accept(struct jp_tally *tally, const struct jp_event *event,
                     const struct jp_ranges *live);

struct jitprof_histogram_totals jp_tally_totals(const struct jp_tally *tally);

/* Fails if the event has never fired, though it should have. */
int jp_tally_check_fired(const struct jp_tally *tally, struct jp_error *error);

#endif
