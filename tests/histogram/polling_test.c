/* The polled mode on real counters. */
#include "base/clock.h"
#include "sets.h"

#include <pthread.h>

struct pace {
    const char *loops;
    size_t faults; /* in each millisecond */
};

static void *fault_at_pace(void *argument)
{
    const struct pace *pace = argument;
    for (int round = 0; round < 150; round++) {
        fault(pace->loops, pace->faults);
        spin(pace->loops, 1);
    }
    return NULL;
}

/* Two copies of the loops run for about as long, and the second faults four times as often. */
static struct jitprof_histogram_event poll_two_paces(uint32_t mode, uint64_t threshold,
                                                     uint64_t flags)
{
    const char *loops = generate_loops();
    struct jitprof_histogram_event event = event_over(loops, "page-faults", threshold, 131072, 64);
    ((struct jitprof_histogram_region *)event.regions)->scale = JITPROF_SCALE(LOOPS_SIZE);
    ((struct jitprof_histogram_region *)event.regions)->size = 16;
    event.mode = JITPROF_HISTOGRAM_POLLED | mode;
    event.poll_interval = 5 * JP_MILLISECOND;
    struct jitprof_histogram *set = open_set(flags);
    assert_ok(jitprof_histogram_add(set, &event));
    if (jitprof_histogram_start(set) != 0) {
        assert_contains(last_message, "before Linux 6.12");
        jitprof_histogram_close(set);
        test_skip("%s", last_message);
    }
    struct pace slow = {loops, 10}, fast = {loops + LOOPS_SIZE, 40};
    pthread_t thread;
    if (flags)
        fault_at_pace(&fast);
    else
        assert_int_equal(pthread_create(&thread, NULL, fault_at_pace, &fast), 0);
    fault_at_pace(&slow);
    if (!flags)
        pthread_join(thread, NULL);
    assert_ok(jitprof_histogram_stop(set));
    require_true(totals_of(set, "page-faults").count >= 7500);
    jitprof_histogram_close(set);
    return event;
}

static double second_over_first(const struct jitprof_histogram_event *event)
{
    return (double)bucket_value(event, 1) / (double)bucket_value(event, 0);
}

TEST(polling_follows_time_and_weights_bring_the_events_back)
{
    struct jitprof_histogram_event plain = poll_two_paces(0, 20, JITPROF_HISTOGRAM_THIS_THREAD);
    assert_near(bucket_value(&plain, 0), 40, 25);
    assert_near(second_over_first(&plain), 1.1, 0.7);
    struct jitprof_histogram_event weighted =
        poll_two_paces(JITPROF_HISTOGRAM_WEIGHTED, 20, JITPROF_HISTOGRAM_THIS_THREAD);
    require_true(bucket_value(&weighted, 1) > 200 * 15);
    struct jitprof_histogram_event events =
        poll_two_paces(JITPROF_HISTOGRAM_EVENTS, 20, JITPROF_HISTOGRAM_THIS_THREAD);
    assert_near(bucket_value(&events, 0), 1500, 600);
    assert_near(bucket_value(&events, 1), 5400, 1500);
}

TEST(polling_keeps_the_counts_of_threads_apart)
{
    struct jitprof_histogram_event events = poll_two_paces(JITPROF_HISTOGRAM_EVENTS, 20, 0);
    assert_near(bucket_value(&events, 0), 1500, 600);
    assert_near(bucket_value(&events, 1), 5400, 1500);
}
