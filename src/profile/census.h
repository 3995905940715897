/* Counts all generated code of one input, sampled or not. Start from {0}. */
#ifndef JP_PROFILE_CENSUS_H
#define JP_PROFILE_CENSUS_H

#include "import/block_names.h"
#include "profile/profile.h"

struct jp_census_taker {
    JP_ARRAY(struct jp_tally) tallies; /* one for each process and source */
    struct jp_table tally_index;
    uint32_t last_tally;
    struct jp_table compiles; /* by guest address: 0 after the first, then an index plus one */
    JP_ARRAY(struct jp_repeat) repeats;
};

void jp_census_count(struct jp_census_taker *taker, struct jp_profile *profile,
                     const struct jp_event *event, const struct jp_block_facts *facts);

/* Adds the totals to the profile, and sets `compiles` in its blocks from `first_block` on. */
void jp_census_finish(struct jp_census_taker *taker, struct jp_profile *profile,
                      size_t first_block);

void jp_census_free(struct jp_census_taker *taker);

#endif
