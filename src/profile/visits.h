/* When each site was on a stack. Code that was at a site only between its visits can be forgotten,
 * which keeps memory in step with the samples even where a cache is flushed without end. */
#ifndef JP_PROFILE_VISITS_H
#define JP_PROFILE_VISITS_H

#include "profile/period.h"
#include "profile/trace.h"

struct jp_visits {
    /* The exact times, ascending, of site N are from times[ends[N - 1]] to before times[ends[N]].
     * They are kept for the innermost few frames of generated code in each sample. */
    uint64_t *times;
    size_t *ends;
    struct jp_period *periods; /* by site: all its other visits lie within this */
};

void jp_visits_find(struct jp_visits *visits, const struct jp_trace *trace);

/* False only if the site was surely on no stack during the period. */
bool jp_visited(const struct jp_visits *visits, uint32_t site, struct jp_period period);

void jp_visits_free(struct jp_visits *visits);

#endif
