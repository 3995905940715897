#include "sample/engine.h"

#include "base/clock.h"

#include <linux/perf_event.h>

/* Programs keep time in round numbers too. A period that divides a frame would hit the same points
 * of each; this one moves through a whole period in about 333 samples. */
static uint64_t period_out_of_step(uint32_t hertz)
{
    return hertz % 10 ? JP_SECOND / hertz : 1000 * JP_SECOND / (997 * (uint64_t)hertz);
}

struct jp_counter_choice jp_cpu_time_counter(uint32_t hertz)
{
    return (struct jp_counter_choice){.name = "cpu-time",
                                      .type = PERF_TYPE_SOFTWARE,
                                      .config = PERF_COUNT_SW_TASK_CLOCK,
                                      .period = period_out_of_step(hertz)};
}

bool jp_counts_time(const struct jp_counter_choice *counter)
{
    return counter->type == PERF_TYPE_SOFTWARE && counter->config <= PERF_COUNT_SW_TASK_CLOCK;
}

bool jp_happens_in_kernel(const struct jp_counter_choice *counter)
{
    return counter->type == PERF_TYPE_SOFTWARE &&
           (counter->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
            counter->config == PERF_COUNT_SW_CPU_MIGRATIONS ||
            counter->config == JP_CGROUP_SWITCHES);
}

/* A software event takes a trip through the kernel. Hardware may count once per nanosecond. */
uint64_t jp_sample_spacing(const struct jp_counter_choice *counter)
{
    if (counter->poll_interval)
        return counter->poll_interval;
    bool is_trap = counter->type == PERF_TYPE_SOFTWARE && !jp_counts_time(counter);
    return JP_MIN(counter->period, JP_SECOND) * (is_trap ? JP_MICROSECOND / 2 : 1);
}

void jp_emit_counters(struct jp_sink *sink, const struct jp_engine_options *options, uint32_t flags)
{
    for (uint32_t i = 0; i < options->counter_count; i++) {
        const struct jp_counter_choice *choice = &options->counters[i];
        struct jp_counter counter = {i, jp_span_of(choice->name), choice->period,
                                     flags | (jp_counts_time(choice) ? JP_COUNTER_TIME : 0U)};
        counter.flags &= choice->user_only ? ~(uint32_t)JP_COUNTER_SEES_KERNEL : UINT32_MAX;
        counter.flags |= choice->without_stack ? JP_COUNTER_NO_STACKS : 0U;
        jp_emit(sink, &(struct jp_event){.type = JP_EVENT_COUNTER, .counter = counter});
    }
}
