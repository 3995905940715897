#include "sample/sampled.h"

#include "sample/perf_open.h"

void need_perf(void)
{
    if (jp_perf_is_refused())
        test_skip("perf_event_open is refused here");
}

struct outcome run_scenario(enum way way, const char *scenario, const char *words)
{
    if (way == API_RING || way == RECORD_RING)
        need_perf();
    if (way == API_RING || way == API_SIGNAL)
        return run("sample_workload %s %s %s", scenario, way == API_RING ? "perf_event" : "signal",
                   words);
    return run("%s jitprof record %s%s -- sample_workload %s", way == RECORD_RING ? "" : "noperf",
               *words ? "--" : "", words, scenario);
}

json_t *profile_of(enum way way, const char *scenario)
{
    struct outcome outcome = run_scenario(way, scenario, "");
    require(outcome.status == 0, "status %d:\n%s", outcome.status, outcome.err);
    json_t *profile = report("");
    assert_string_equal(engine_of(profile),
                        way == API_RING || way == RECORD_RING ? "perf_event" : "signal");
    return profile;
}

const char *engine_of(json_t *profile)
{
    json_t *first = json_array_get(json_object_get(profile, "runs"), 0);
    const char *engine = json_string_value(json_object_get(first, "engine"));
    require_true(engine);
    return engine;
}

const char *notes_of(json_t *profile)
{
    return test_keep(json_dumps(json_object_get(profile, "notes"), 0));
}

double event_count(json_t *profile, const char *key)
{
    return report_count(json_array_get(json_object_get(profile, "events"), 0), key);
}

void assert_whole(json_t *profile, double percent)
{
    double whole =
        100 - 100 * report_count(profile, "cut_stacks") / report_count(profile, "samples");
    require(whole >= percent, "%.1f%% of the stacks are whole", whole);
}
