/* Runs a scenario of bin/sample_workload, sampled in each of the ways that a user has. */
#ifndef JP_TESTS_SAMPLED_H
#define JP_TESTS_SAMPLED_H

#include "support/report.h"

enum way {
    API_RING,
    API_SIGNAL,
    RECORD_RING,
    RECORD_SIGNAL, /* under bin/noperf */
};

#define EACH_WAY(way) for (enum way way = API_RING; (way) <= RECORD_SIGNAL; (way)++)
#define EACH_ENGINE(way) for (enum way way = API_RING; (way) <= API_SIGNAL; (way)++)

/* Skips the test where perf_event_open is refused. */
void need_perf(void);

/* Leaves profile.jitprof. `words` are the sampler's for the API, and `wall` or "" for `record`. */
struct outcome run_scenario(enum way way, const char *scenario, const char *words);

/* The same, which must succeed with the right engine. Returns the report. */
json_t *profile_of(enum way way, const char *scenario);

const char *engine_of(json_t *profile);
const char *notes_of(json_t *profile);
double event_count(json_t *profile, const char *key);
void assert_whole(json_t *profile, double percent);

#endif
