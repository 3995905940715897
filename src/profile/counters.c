#include "profile/counters.h"

#include "base/buffer.h"

#include <strings.h>

static void move_to_front(struct jp_profile *profile, uint8_t chosen)
{
    struct jp_profile_counter *counters = profile->counters.items, leader = counters[chosen];
    memmove(counters + 1, counters, chosen * sizeof *counters);
    counters[0] = leader;
    JP_EACH (sample, &profile->samples)
        sample->counter =
            sample->counter == chosen ? 0 : (uint8_t)(sample->counter + (sample->counter < chosen));
}

int jp_profile_lead_with(struct jp_profile *profile, const char *name, struct jp_error *error)
{
    for (size_t i = 0; i < profile->counters.count; i++) {
        const struct jp_profile_counter *counter = &profile->counters.items[i];
        if (name ? strcasecmp(jp_profile_text(profile, counter->name).data, name) == 0
                 : counter->samples > 0) {
            if (i > 0)
                move_to_front(profile, (uint8_t)i);
            return 0;
        }
    }
    if (!name)
        return 0;
    struct jp_buffer known = {0};
    JP_EACH (counter, &profile->counters)
        jp_put_format(&known, "%s%s", known.size ? ", " : "",
                      jp_profile_text(profile, counter->name).data);
    int status = jp_fail(error, JITPROF_ENOENT, "%s: no event is called \"%s\"; there are %s",
                         jp_profile_text(profile, profile->runs.items->file).data, name,
                         known.size ? jp_buffer_text(&known) : "none");
    jp_buffer_free(&known);
    return status;
}

/* Where the period varies, as it does in most of perf's files, this takes the mean. */
uint64_t jp_counter_amount(const struct jp_profile_counter *counter, uint64_t samples)
{
    double period = (double)counter->period;
    if (!counter->period && counter->taken)
        period = (double)counter->sampled / (double)counter->taken;
    return jp_scaled_count(samples, period * jp_counter_factor(counter));
}

const struct jp_profile_counter *jp_profile_clock(const struct jp_profile *profile)
{
    JP_EACH (counter, &profile->counters)
        if (counter->flags & JP_COUNTER_TIME)
            return counter;
    return NULL;
}
