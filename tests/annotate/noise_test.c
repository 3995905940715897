/* The statistics behind `diff`, against values worked out by hand and against simulated runs. */
#include "profile/diff.h"
#include "profile/noise.h"
#include "support/test.h"

#include <math.h>

#define FUNCTIONS 300

TEST(p_values_are_exact)
{
    assert_near(jp_compare_rates(0, 10, 1), 2.0 / 1024, 1e-12);
    assert_near(jp_compare_rates(9, 1, 1), 22.0 / 1024, 1e-12);
    assert_near(jp_compare_rates(4, 0, 3), 2.0 / 256, 1e-12);
    assert_near(jp_compare_rates(100, 400, 4), 1, 1e-9);
    assert_near(jp_compare_rates(0, 0, 1), 1, 0);
    /* Fisher's tea taster: three right of four. */
    assert_near(jp_compare_shares(3, 4, 1, 4), 34.0 / 70, 1e-12);
    assert_near(jp_compare_shares(50, 50, 70, 70), 1, 1e-9);
    assert_near(jp_deviations_for(0.05), 1.95996, 1e-4);
    /* Two standard deviations, where the normal law holds. */
    assert_near(jp_compare_rates(49990000, 50010000, 1), 0.0455, 1e-3);
    assert_near(jp_compare_rates(UINT64_MAX / 2, UINT64_MAX, 1), 0, 1e-9);
}

struct simulation {
    enum jp_measure measure;
    uint32_t weight; /* of every sample */
    double growth;   /* of the third hottest function */
};

static uint64_t poisson(uint64_t *random, double mean)
{
    uint64_t count = 0;
    while ((mean += log(((double)(test_random(random) >> 11) + 1) / 0x1p53)) > 0)
        count++;
    return count;
}

/* Function N, from 1, is expected to get 2000 / N samples. */
static void simulate(struct jp_profile *profile, uint64_t *random, uint32_t weight, double growth)
{
    *profile = (struct jp_profile){0};
    JP_PUSH(&profile->runs, (struct jp_run){0});
    JP_PUSH(&profile->threads, (struct jp_thread){0});
    JP_PUSH(&profile->counters, (struct jp_profile_counter){.period = 1000});
    for (unsigned i = 1; i <= FUNCTIONS; i++) {
        uint32_t place = jp_profile_symbolic_place(profile, test_format("f%u", i), JP_KIND_NATIVE);
        struct jp_profile_sample sample = {.stack = jp_profile_node(profile, JP_NONE, place),
                                           .weight = weight};
        for (uint64_t left = poisson(random, 2000.0 / i * (i == 3 ? growth : 1)); left--;) {
            JP_PUSH(&profile->samples, sample);
            profile->counters.items[0].samples += weight;
        }
    }
}

/* In how many of 100 comparisons a row whose name starts with `prefix` is marked. */
static unsigned count_alarms(struct simulation simulation, const char *prefix)
{
    uint64_t random = 1;
    unsigned alarms = 0;
    for (int trial = 0; trial < 100; trial++) {
        struct jp_profile sides[JP_SIDES];
        simulate(&sides[JP_OLD], &random, simulation.weight, 1);
        simulate(&sides[JP_NEW], &random, simulation.weight, simulation.growth);
        struct jp_diff diff;
        struct jp_diff_options options = {.measure = simulation.measure};
        require_true(jp_diff_make(&diff, &sides[JP_OLD], &sides[JP_NEW], &options, NULL) == 0);
        bool marked = false;
        JP_EACH (row, &diff.rows)
            marked |= row->significant && jp_span_starts(row->name, prefix);
        alarms += marked;
        jp_diff_free(&diff);
        jp_profile_free(&sides[JP_OLD]);
        jp_profile_free(&sides[JP_NEW]);
    }
    return alarms;
}

TEST(equal_runs_of_many_functions_rarely_raise_an_alarm)
{
    assert_in_range(count_alarms((struct simulation){JP_MEASURE_COST, 1, 1}, ""), 0, 8);
    assert_in_range(count_alarms((struct simulation){JP_MEASURE_SHARE, 1, 1}, ""), 0, 8);
}

TEST(samples_that_count_for_several_periods_are_no_better_evidence)
{
    assert_in_range(count_alarms((struct simulation){JP_MEASURE_COST, 4, 1}, ""), 0, 8);
}

TEST(a_real_change_is_found_among_them)
{
    assert_in_range(count_alarms((struct simulation){JP_MEASURE_COST, 1, 1.4}, "f3"), 95, 100);
}
