/* Short ways to drive jitprof/histogram.h from a test. */
#ifndef JP_TESTS_SETS_H
#define JP_TESTS_SETS_H

#include "loops.h"
#include "support/test.h"

#include <jitprof/histogram.h>

#define assert_ok(call) require((call) == 0, "%s: %s", #call, last_message)

/* What the log callback of a set was last told. */
extern char last_message[1024];

/* Skips the test where perf_event_open is refused. */
struct jitprof_histogram *open_set(uint64_t flags);

/* An event with one region over a copy of the loops, and zeroed buckets. Both live until the test
 * ends. */
struct jitprof_histogram_event event_over(const char *loops, const char *name, uint64_t threshold,
                                          uint32_t scale, uint32_t bits);

uint64_t bucket_value(const struct jitprof_histogram_event *event, size_t index);
uint64_t bucket_sum(const struct jitprof_histogram_event *event, size_t from, size_t to);

/* Also checks that they add up. */
struct jitprof_histogram_totals totals_of(struct jitprof_histogram *set, const char *name);

/* Counts `count` faults in a set of its own, for the calling thread. */
struct jitprof_histogram_totals count_faults(const struct jitprof_histogram_event *event,
                                             const char *loops, size_t count);

#endif
