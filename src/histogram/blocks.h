/* Histograms by announced block: which block is at an address now, and the buckets of those that
 * were hit. Both start from {0}. */
#ifndef JP_HISTOGRAM_BLOCKS_H
#define JP_HISTOGRAM_BLOCKS_H

#include "base/strings.h"
#include "events/event.h"
#include "histogram/buckets.h"

/* Follows a CODE, MOVE or REMOVE event, in ranges whose values are private. When out of memory the
 * block stays unknown, and its overflows count as those of any other address. */
void jp_live_blocks_apply(struct jp_ranges *live, const struct jp_event *event);
void jp_live_blocks_free(struct jp_ranges *live);

struct jp_hit_blocks {
    uint32_t scale;
    struct jp_strings identities;                    /* one for each item, in order */
    JP_ARRAY(struct jitprof_histogram_block) blocks; /* they borrow their texts from those */
};

/* The bucket for `address` in a live block. There is none when out of memory. */
struct jp_bucket jp_hit_blocks_find(struct jp_hit_blocks *hit, const struct jp_range *block,
                                    uint64_t address);

/* The hottest first. False when out of memory. */
bool jp_hit_blocks_visit(const struct jp_hit_blocks *hit, jitprof_histogram_visit_fn *visit,
                         void *context);

void jp_hit_blocks_free(struct jp_hit_blocks *hit);

#endif
