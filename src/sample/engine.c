#include "sample/engine.h"

#include "base/clock.h"

#include <linux/perf_event.h>

struct jp_counter_choice jp_cpu_time_counter(uint32_t hertz)
{
    return (struct jp_counter_choice){.name = "cpu-time",
                                      .type = PERF_TYPE_SOFTWARE,
                                      .config = PERF_COUNT_SW_TASK_CLOCK,
                                      .period = JP_SECOND / hertz};
}

bool jp_counts_time(const struct jp_counter_choice *counter)
{
    return counter->type == PERF_TYPE_SOFTWARE && counter->config <= PERF_COUNT_SW_TASK_CLOCK;
}

void jp_emit_counters(struct jp_sink *sink, const struct jp_engine_options *options, uint32_t flags)
{
    for (uint32_t i = 0; i < options->counter_count; i++) {
        const struct jp_counter_choice *choice = &options->counters[i];
        struct jp_counter counter = {i, jp_span_of(choice->name), choice->period,
                                     flags | (jp_counts_time(choice) ? JP_COUNTER_TIME : 0U)};
        jp_emit(sink, &(struct jp_event){.type = JP_EVENT_COUNTER, .counter = counter});
    }
}
