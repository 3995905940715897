/* The counters of a profile: which one leads, and what their samples stand for. */
#ifndef JP_PROFILE_COUNTERS_H
#define JP_PROFILE_COUNTERS_H

#include "base/error.h"
#include "histogram/counts.h"
#include "profile/profile.h"

/* Views sort and draw by the first counter. This makes it the one called `name`, in any case, or
 * with NULL the first that has samples. Fails, with the names that exist, if there is none such. */
int jp_profile_lead_with(struct jp_profile *profile, const char *name, struct jp_error *error);

/* Above 1 if the counter was multiplexed. */
static inline double jp_counter_factor(const struct jp_profile_counter *counter)
{
    return jp_multiplex_factor(counter->enabled, counter->running);
}

/* The events, or nanoseconds, that so many of its samples stand for; scaled. 0 if unknown. */
uint64_t jp_counter_amount(const struct jp_profile_counter *counter, uint64_t samples);

/* The first that counts time, or NULL. */
const struct jp_profile_counter *jp_profile_clock(const struct jp_profile *profile);

#endif
