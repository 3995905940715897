/* What to make of what a counter counted, for histograms and profiles alike. */
#ifndef JP_HISTOGRAM_COUNTS_H
#define JP_HISTOGRAM_COUNTS_H

#include "events/event.h"

/* What to multiply a multiplexed counter's counts by; exactly 1 for any other. The slack is for
 * the counters of several CPUs, which start and stop a little apart. */
static inline double jp_multiplex_factor(uint64_t enabled, uint64_t running)
{
    return running && running < enabled - enabled / 100 ? (double)enabled / (double)running : 1;
}

static inline uint64_t jp_scaled_count(uint64_t count, double factor)
{
    double scaled = (double)count * factor + 0.5;
    return factor == 1 ? count : scaled < 0x1p64 ? (uint64_t)scaled : UINT64_MAX;
}

/* Why a counter has never overflowed, as a clause. NULL if it may just not have reached its
 * period, of which each thread holds back one on each CPU. */
static inline const char *jp_counter_silence(struct jp_total total, uint64_t period,
                                             bool counts_time)
{
    const uint64_t periods_held_back = 1000;
    if (total.enabled && !total.running)
        return "other counters held the hardware all the time";
    if (total.count == 0)
        return "it counted nothing, so it did not happen or this machine does not count it";
    if (total.count / periods_held_back < period)
        return NULL;
    return counts_time ? "all of its time passed in the kernel"
                       : "it counts but does not interrupt, as in some virtual machines";
}

#endif
