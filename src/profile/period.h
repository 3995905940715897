/* The times at which an answer holds, so that it can be cached. */
#ifndef JP_PROFILE_PERIOD_H
#define JP_PROFILE_PERIOD_H

#include "base/util.h"

/* Inclusive; empty while `first` is above `last`. */
struct jp_period {
    uint64_t first, last;
};

#define JP_ALWAYS ((struct jp_period){0, UINT64_MAX})
#define JP_NEVER ((struct jp_period){1, 0})

static inline bool jp_period_has(struct jp_period period, uint64_t time)
{
    return time >= period.first && time <= period.last;
}

static inline void jp_period_narrow(struct jp_period *period, struct jp_period to)
{
    period->first = JP_MAX(period->first, to.first);
    period->last = JP_MIN(period->last, to.last);
}

#endif
