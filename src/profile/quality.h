/* How far a profile can be trusted, and how its time splits between the emulator's activities. */
#ifndef JP_PROFILE_QUALITY_H
#define JP_PROFILE_QUALITY_H

#include "profile/profile.h"

/* Weights of the first counter's samples, except where stated. */
struct jp_quality {
    uint64_t samples;
    uint64_t gaps[JP_GAPS];
    uint64_t unnamed, ambiguous;
    uint64_t lost, throttled; /* of every counter, over whole runs */
    uint64_t cut_stacks;
    uint64_t late;          /* named from a line that arrived long after, or without a time */
    uint32_t barest_module; /* the binary with the most samples that have no symbol */
    uint64_t activities[JP_ACTIVITIES];
};

struct jp_quality jp_quality_of(const struct jp_profile *profile);

/* Samples per second of the time that a counter counted; 0 if that is unknown. */
uint64_t jp_achieved_rate(const struct jp_profile_counter *counter);

#endif
