#include "base/clock.h"
#include "base/sums.h"
#include "sample/proc.h"
#include "sample/ring_events.h"

#include <sys/epoll.h>

#define INTERVAL_MOST (50 * JP_MILLISECOND)
#define BARE_RECORD_SIZE 64
#define RECORD_SIZE_GUESS 256 /* with a stack, besides its bytes */

struct ring_engine {
    struct jp_engine engine;
    struct jp_ring_events events;
    uint64_t since; /* when sampling began or resumed; 0 once that has been described */
    struct jp_ring_count reported[JP_COUNTER_LIMIT];
    struct jp_sums polled; /* the last count, by event and thread */
    /* Of the drain in progress. */
    struct jp_sink records;
    struct jp_sink *next;
    uint64_t record_id;
    bool has_overrun;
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

/* Turns the count that a poll read into what is new of it; false if nothing is. */
static bool take_new_count(struct ring_engine *self, struct jp_event *event)
{
    uint64_t *last = jp_sums_at(&self->polled, self->record_id, event->tid);
    if (!last)
        return false;
    uint64_t count = event->sample.period;
    event->sample.period -= count >= *last ? *last : 0; /* or it is a new thread with an old id */
    *last = count;
    return event->sample.period;
}

static void accept_sample(struct ring_engine *self, const struct jp_event *event)
{
    const struct jp_counter_choice *choice = &self->events.options.counters[event->sample.counter];
    if (!choice->without_stack && !choice->poll_interval) {
        jp_emit(self->next, event);
        return;
    }
    struct jp_event changed = *event;
    changed.sample.flags |= JP_SAMPLE_CUT;
    if (!choice->poll_interval || take_new_count(self, &changed))
        jp_emit(self->next, &changed);
}

static void accept_record(struct jp_sink *sink, const struct jp_event *event)
{
    struct ring_engine *self = JP_CONTAINER(sink, struct ring_engine, records);
    const struct jp_engine_options *options = &self->events.options;
    /* Before Linux 5.13, the children of a process that samples itself are sampled too. */
    if (options->collector && event->pid != options->pid && event->type != JP_EVENT_LOST)
        return;
    if (event->type == JP_EVENT_SAMPLE)
        accept_sample(self, event);
    else if (event->type == JP_EVENT_LOST && event->lost.cause == JP_LOSS_OVERRUN &&
             self->events.counts_losses)
        self->has_overrun = true; /* the record does not say whose they were */
    else
        jp_emit(self->next, event);
}

static void report_counts(struct ring_engine *self, uint64_t time, bool with_totals,
                          struct jp_sink *sink)
{
    for (uint32_t i = 0; i < self->events.options.counter_count; i++) {
        struct jp_ring_count now = jp_ring_events_count(&self->events, i);
        struct jp_ring_count *before = &self->reported[i];
        if (now.lost > before->lost) {
            jp_emit(sink,
                    &(struct jp_event){JP_EVENT_LOST, .time = time,
                                       .lost = {now.lost - before->lost, JP_LOSS_OVERRUN, i}});
            before->lost = now.lost;
        }
        /* It is less only if the host has closed descriptors. */
        if (!with_totals || now.total.running < before->total.running)
            continue;
        struct jp_total more = {i, now.total.count - JP_MIN(now.total.count, before->total.count),
                                now.total.enabled -
                                    JP_MIN(now.total.enabled, before->total.enabled),
                                now.total.running - before->total.running};
        jp_emit(sink, &(struct jp_event){JP_EVENT_TOTAL, .time = time, .total = more});
        before->total = now.total;
    }
    self->has_overrun = false;
}

static void look_ahead(struct jp_ring_events *events, struct jp_ring_cpu *cpu)
{
    struct jp_span record = {0};
    if (cpu->ring.control) {
        jp_ring_refresh(&cpu->ring);
        record = jp_ring_record(&cpu->ring, cpu->ring.tail, events->scratch);
    }
    cpu->next_time = record.size ? jp_perf_record_time(events->formats, record) : UINT64_MAX;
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
            break;
        struct jp_span record = jp_ring_record(&first->ring, first->ring.tail, events->scratch);
        self->record_id = jp_perf_record_id(events->formats, record);
        uint32_t counter = jp_table_get(&events->counters_by_id, self->record_id, 0);
        jp_perf_record_emit(&events->formats[counter < JP_COUNTER_LIMIT ? counter : 0], record,
                            &self->records);
        first->ring.tail += record.size;
        look_ahead(events, first);
    }
    if (self->has_overrun)
        report_counts(self, until, false, sink);
}

static void pause_engine(struct jp_engine *engine, bool is_paused)
{
    if (!is_paused && !self_of(engine)->since)
        self_of(engine)->since = jp_now();
    jp_ring_events_pause(&self_of(engine)->events, is_paused);
}

static void report_totals(struct ring_engine *self, uint64_t time, struct jp_sink *sink)
{
    report_counts(self, time, true, sink);
    if (self->events.failure && jp_ring_events_were_closed(&self->events))
        jp_emit_note(sink, "The program closed the sampler's descriptors. From then on, samples "
                           "are missing and stacks are cut.");
    else if (self->events.failure)
        jp_emit_note(
            sink, "A counter could not be switched or read (%s), so samples or totals are missing.",
            strerror(self->events.failure));
}

static void stop(struct jp_engine *engine, struct jp_sink *sink)
{
    struct jp_ring_events *events = &self_of(engine)->events;
    jp_ring_events_pause(events, true);
    uint64_t now = jp_now();
    drain(engine, now, sink);
    report_totals(self_of(engine), now, sink);
}

void jp_ring_engine_count(struct jp_engine *engine, struct jp_sink *sink)
{
    report_totals(self_of(engine), jp_now(), sink);
}

void jp_ring_engine_disable(struct jp_engine *engine, uint32_t counter)
{
    jp_ring_events_disable(&self_of(engine)->events, counter);
}

static int choose(struct jp_engine *engine, uint32_t tid, bool is_chosen, struct jp_error *error)
{
    jp_ring_events_drop(&self_of(engine)->events, tid);
    return is_chosen ? jp_ring_events_add(&self_of(engine)->events, tid, error) : 0;
}

static void close_engine(struct jp_engine *engine)
{
    jp_ring_events_close(&self_of(engine)->events);
    jp_sums_free(&self_of(engine)->polled);
    free(self_of(engine));
}

/* The time in which a busy CPU fills a quarter of its ring. */
static uint64_t interval_of(const struct jp_ring_events *events)
{
    const struct jp_engine_options *options = &events->options;
    uint64_t interval = INTERVAL_MOST;
    for (uint32_t i = 0; i < options->counter_count; i++) {
        size_t size = events->formats[i].user_registers ? options->stack_size + RECORD_SIZE_GUESS
                                                        : BARE_RECORD_SIZE;
        uint64_t spacing = JP_MIN(jp_sample_spacing(&options->counters[i]), INTERVAL_MOST);
        interval = JP_MIN(interval, spacing * (events->ring_size / 4 / size));
    }
    return JP_MAX(JP_MILLISECOND, interval / JP_MAX(options->counter_count, 1));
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
    self->records.accept = accept_record;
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
