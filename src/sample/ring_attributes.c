/* What the ring engine asks of the kernel for each event. */
#include "base/clock.h"
#include "base/machine.h"
#include "sample/ring_events.h"

#include <linux/perf_event.h>

/* The attribute that came with Linux 5.13 is not in every header that we build with. */
static void keep_to_threads(struct perf_event_attr *attributes)
{
    char *flags = (char *)&attributes->read_format + sizeof attributes->read_format;
    flags[4] |= 1 << 3; /* bit 35, inherit_thread */
}

struct jp_perf_format jp_ring_format(const struct jp_engine_options *options, uint32_t counter)
{
    const struct jp_counter_choice *choice = &options->counters[counter];
    struct jp_perf_format format = {
        .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
        .sample_id_all = true,
        .machine = JP_HOST_MACHINE,
        .counter = counter,
    };
    if (options->stack_size && !choice->without_stack) {
        format.sample_type |=
            PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        format.user_registers = jp_perf_snapshot_registers(JP_HOST_MACHINE);
    } else if (choice->poll_interval || jp_happens_in_kernel(choice) ||
               (jp_counts_time(choice) && !choice->user_only)) {
        format.sample_type |= PERF_SAMPLE_CALLCHAIN; /* for where the thread entered the kernel */
    }
    if (choice->poll_interval) {
        format.sample_type |= PERF_SAMPLE_READ;
        format.read_format = PERF_FORMAT_GROUP;
        format.period_is_count = true;
    }
    return format;
}

static struct jp_counter_choice choice_of(const struct jp_engine_options *options,
                                          const struct jp_ring_event *event)
{
    if (event->counter == JP_TRACKER)
        return (struct jp_counter_choice){.type = PERF_TYPE_SOFTWARE,
                                          .config = PERF_COUNT_SW_DUMMY};
    struct jp_counter_choice choice = options->counters[event->counter];
    if (event->is_poller)
        return (struct jp_counter_choice){.type = PERF_TYPE_SOFTWARE,
                                          .config = PERF_COUNT_SW_TASK_CLOCK,
                                          .period = choice.poll_interval};
    choice.period = choice.poll_interval ? 0 : choice.period;
    return choice;
}

static void set_format(struct perf_event_attr *attributes, const struct jp_ring_events *events,
                       const struct jp_ring_event *event)
{
    const struct jp_perf_format *format =
        &events->formats[event->counter == JP_TRACKER ? 0 : event->counter];
    attributes->sample_type = format->sample_type;
    attributes->sample_regs_user = format->user_registers;
    attributes->sample_stack_user = format->user_registers ? events->options.stack_size : 0;
    attributes->sample_max_stack = format->user_registers ? 0 : 1;
    attributes->read_format = format->read_format;
    if (event->is_poller)
        return;
    attributes->sample_type &= ~(uint64_t)PERF_SAMPLE_READ;
    attributes->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
                              (events->counts_losses ? JP_PERF_FORMAT_LOST : 0);
}

void jp_ring_attributes(struct perf_event_attr *attributes, const struct jp_ring_events *events,
                        const struct jp_ring_event *event)
{
    const struct jp_engine_options *options = &events->options;
    struct jp_counter_choice choice = choice_of(options, event);
    bool tracks = event->counter == (options->chosen_only ? JP_TRACKER : 0) && !event->is_poller &&
                  !options->only_thread;
    bool describes = tracks && !options->samples_only;
    *attributes = (struct perf_event_attr){
        .size = sizeof *attributes,
        .type = choice.type,
        .config = choice.config,
        .config1 = choice.config1,
        .config2 = choice.config2,
        .sample_period = choice.period,
        .disabled = options->from_exec || events->is_paused,
        .enable_on_exec = options->from_exec,
        .inherit = tracks || !(options->chosen_only || options->only_thread),
        .exclude_kernel = !events->sees_kernel || choice.user_only,
        .exclude_hv = 1,
        .exclude_callchain_kernel = 1,
        .mmap = describes,
        .mmap2 = describes,
        .comm = describes,
        .comm_exec = describes,
        .task = tracks,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
    set_format(attributes, events, event);
    if (attributes->inherit && !events->follows_children)
        keep_to_threads(attributes);
}
