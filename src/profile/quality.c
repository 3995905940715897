#include "profile/quality.h"

#include "base/clock.h"

#include <math.h>

struct jp_quality jp_quality_of(const struct jp_profile *profile)
{
    struct jp_quality quality = {0};
    uint64_t *bare = jp_alloc(profile->functions.count, sizeof *bare), barest = 0;
    JP_EACH (sample, &profile->samples) {
        if (sample->counter != 0)
            continue;
        const struct jp_place *place = jp_node_place(profile, sample->stack);
        quality.samples += sample->weight;
        quality.gaps[place->gap] += sample->weight;
        quality.activities[sample->activity] += sample->weight;
        quality.cut_stacks +=
            sample->flags & (JP_SAMPLE_CUT | JP_SAMPLE_GUEST_CUT) ? sample->weight : 0;
        quality.late += place->is_late ? sample->weight : 0;
        if (place->gap == JP_GAP_NO_SYMBOL && (bare[place->function] += sample->weight) > barest) {
            barest = bare[place->function];
            quality.barest_module = profile->functions.items[place->function].module;
        }
    }
    free(bare);
    quality.ambiguous = quality.gaps[JP_GAP_AMBIGUOUS];
    quality.unnamed = quality.samples - quality.gaps[JP_GAP_NONE] - quality.ambiguous;
    JP_EACH (counter, &profile->counters) {
        quality.lost += counter->lost[JP_LOSS_OVERRUN];
        quality.throttled += counter->lost[JP_LOSS_THROTTLE];
    }
    return quality;
}

uint64_t jp_achieved_rate(const struct jp_profile_counter *counter)
{
    bool is_known = counter->flags & JP_COUNTER_TIME && counter->counted;
    return is_known ? (uint64_t)llround((double)counter->taken / jp_seconds(counter->counted)) : 0;
}
