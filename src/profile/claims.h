/* Which announced block was at a sampled address at a given time.
 *
 * The second pass over an input streams its code events past the sorted sites. A block makes a
 * claim on each site that it covers, and is kept only while a claim of it may matter. */
#ifndef JP_PROFILE_CLAIMS_H
#define JP_PROFILE_CLAIMS_H

#include "profile/visits.h"

struct jp_claims;

/* An answer holds for all times in `holds`. */
struct jp_answer {
    struct jp_block *block; /* NULL if nothing announced was there, or if it is ambiguous */
    uint64_t base;          /* where the block started at that time */
    const struct jp_block *rivals[2]; /* set if it is ambiguous: two of the candidates */
    bool is_late;                     /* the claim arrived long after the time asked about */
    struct jp_period holds;
};

struct jp_claims *jp_claims_new(const struct jp_trace *trace);

/* Takes CODE, MOVE and REMOVE events. */
struct jp_sink *jp_claims_sink(struct jp_claims *claims);

/* Call it after all events. True if blocks moved to a site from where we were not looking: then
 * emit all the events once more. */
bool jp_claims_need_replay(struct jp_claims *claims);

struct jp_answer jp_claims_find(const struct jp_claims *claims, uint32_t site_index, uint64_t time);

/* Frees the blocks too, except those that were given a function: a profile owns those. */
void jp_claims_free(struct jp_claims *claims);

#endif
