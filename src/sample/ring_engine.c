#include "base/clock.h"
#include "sample/proc.h"
#include "sample/ring_events.h"

#include <sys/epoll.h>

#define INTERVAL_MOST (50 * JP_MILLISECOND)
#define RECORD_SIZE_GUESS 256 /* besides the stack */

struct ring_engine {
    struct jp_engine engine;
    struct jp_ring_events events;
    uint64_t since; /* when sampling began or resumed; 0 once that has been described */
    /* Before Linux 5.13, the children of a process that samples itself are sampled too. */
    struct jp_sink own_process;
    struct jp_sink *next;
};

static struct ring_engine *self_of(struct jp_engine *engine)
{
    return JP_CONTAINER(engine, struct ring_engine, engine);
}

static void describe(struct jp_engine *engine, struct jp_sink *sink)
{
    struct ring_engine *self = self_of(engine);
    const struct jp_engine_options *options = &self->events.options;
    jp_emit_counters(sink, options, self->events.sees_kernel ? JP_COUNTER_SEES_KERNEL : 0);
    if (!options->from_exec)
        jp_proc_describe(options->pid, self->since, sink);
    self->since = 0;
}

static void accept_own(struct jp_sink *sink, const struct jp_event *event)
{
    struct ring_engine *self = JP_CONTAINER(sink, struct ring_engine, own_process);
    if (event->pid == self->events.options.pid || event->type == JP_EVENT_LOST)
        jp_emit(self->next, event);
}

static void look_ahead(struct jp_ring_events *events, struct jp_ring_cpu *cpu)
{
    struct jp_span record = {0};
    if (cpu->ring.control) {
        jp_ring_refresh(&cpu->ring);
        record = jp_ring_record(&cpu->ring, cpu->ring.tail, events->scratch);
    }
    cpu->next_time = record.size ? jp_perf_record_time(&events->format, record) : UINT64_MAX;
}

static void drain(struct jp_engine *engine, uint64_t until, struct jp_sink *sink)
{
    struct ring_engine *self = self_of(engine);
    struct jp_ring_events *events = &self->events;
    self->next = sink;
    struct epoll_event woken[16];
    while (engine->fd >= 0 &&
           epoll_wait(engine->fd, woken, JP_LENGTH(woken), 0) == JP_LENGTH(woken))
        continue;
    JP_EACH (cpu, &events->cpus)
        look_ahead(events, cpu);
    for (;;) {
        struct jp_ring_cpu *first = NULL;
        JP_EACH (cpu, &events->cpus)
            if (cpu->next_time <= until && (!first || cpu->next_time < first->next_time))
                first = cpu;
        if (!first)
            return;
        struct jp_span record = jp_ring_record(&first->ring, first->ring.tail, events->scratch);
        uint32_t counter =
            jp_table_get(&events->counters_by_id, jp_perf_record_id(&events->format, record), 0);
        events->format.counter = counter < JP_COUNTER_LIMIT ? counter : 0;
        jp_perf_record_emit(&events->format, record,
                            events->options.collector ? &self->own_process : sink);
        first->ring.tail += record.size;
        look_ahead(events, first);
    }
}

static void pause_engine(struct jp_engine *engine, bool is_paused)
{
    if (!is_paused && !self_of(engine)->since)
        self_of(engine)->since = jp_now();
    jp_ring_events_pause(&self_of(engine)->events, is_paused);
}

static void stop(struct jp_engine *engine, struct jp_sink *sink)
{
    struct jp_ring_events *events = &self_of(engine)->events;
    jp_ring_events_pause(events, true);
    uint64_t now = jp_now();
    drain(engine, now, sink);
    if (jp_ring_events_were_closed(events))
        jp_emit_note(sink, "The program closed the sampler's descriptors. From then on, samples "
                           "are missing and stacks are cut.");
    for (uint32_t i = 0; i < events->options.counter_count; i++)
        jp_emit(sink, &(struct jp_event){JP_EVENT_TOTAL, .time = now,
                                         .total = jp_ring_events_total(events, i)});
}

static int choose(struct jp_engine *engine, uint32_t tid, bool is_chosen, struct jp_error *error)
{
    jp_ring_events_drop(&self_of(engine)->events, tid);
    return is_chosen ? jp_ring_events_add(&self_of(engine)->events, tid, error) : 0;
}

static void close_engine(struct jp_engine *engine)
{
    jp_ring_events_close(&self_of(engine)->events);
    free(self_of(engine));
}

/* The time in which a busy CPU fills a quarter of its ring. For a counter other than time, that
 * takes one count per nanosecond. */
static uint64_t interval_of(const struct jp_ring_events *events)
{
    const struct jp_engine_options *options = &events->options;
    uint64_t period = INTERVAL_MOST;
    for (uint32_t i = 0; i < options->counter_count; i++)
        period = JP_MIN(period, options->counters[i].period);
    uint64_t room = events->ring_size / 4 / (options->stack_size + RECORD_SIZE_GUESS);
    return JP_MAX(JP_MILLISECOND, JP_MIN(INTERVAL_MOST, period * room / options->counter_count));
}

int jp_ring_engine_open(struct jp_engine **engine, const struct jp_engine_options *options,
                        struct jp_error *error)
{
    static const struct jp_engine_ops ops = {describe,     drain,        stop,
                                             close_engine, pause_engine, choose};
    *engine = NULL;
    struct ring_engine *self = calloc(1, sizeof *self);
    if (!self)
        return jp_fail_memory(error);
    self->own_process.accept = accept_own;
    self->since = jp_now();
    int status = jp_ring_events_open(&self->events, options, error);
    if (status) {
        close_engine(&self->engine);
        return status;
    }
    self->engine =
        (struct jp_engine){&ops, "perf_event", interval_of(&self->events), 0, self->events.epoll};
    *engine = &self->engine;
    return 0;
}
