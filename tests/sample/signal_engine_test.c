/* How often the signal engine asks to be drained, which is how long a new thread goes unsampled. */
#include "base/clock.h"
#include "sample/engine.h"
#include "support/test.h"

#include <pthread.h>
#include <unistd.h>

static void ignore_event(struct jp_sink *sink, const struct jp_event *event)
{
    (void)sink, (void)event;
}

static uint64_t interval_after_drain(struct jp_engine *engine)
{
    engine->ops->drain(engine, jp_now(), &(struct jp_sink){ignore_event});
    return engine->interval;
}

static void *drain_from_new_thread(void *engine)
{
    return (void *)interval_after_drain(engine);
}

/* Before a thread starts, just after that, and well after it. */
static void check_intervals(bool chosen_only, uint64_t usual, uint64_t after_start)
{
    struct jp_counter_choice counter = jp_cpu_time_counter(100);
    struct jp_engine_options options = {.pid = (uint32_t)getpid(),
                                        .chosen_only = chosen_only,
                                        .counters = &counter,
                                        .counter_count = 1};
    struct jp_engine *engine;
    assert_int_equal(jp_signal_engine_open(&engine, &options, NULL), 0);
    assert_int_equal(interval_after_drain(engine), usual);
    pthread_t thread;
    void *interval = NULL;
    require_true(pthread_create(&thread, NULL, drain_from_new_thread, engine) == 0 &&
                 pthread_join(thread, &interval) == 0);
    assert_int_equal((uintptr_t)interval, after_start);
    for (uint64_t end = jp_now() + 150 * JP_MILLISECOND; jp_now() < end;)
        usleep(10000);
    assert_int_equal(interval_after_drain(engine), usual);
    engine->ops->close(engine);
}

TEST(it_looks_more_often_while_threads_start)
{
    check_intervals(false, 10 * JP_MILLISECOND, JP_MILLISECOND);
}

TEST(it_rests_longer_when_threads_are_chosen)
{
    check_intervals(true, 50 * JP_MILLISECOND, 50 * JP_MILLISECOND);
}
