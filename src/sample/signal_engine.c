#include "base/clock.h"
#include "sample/map_watch.h"
#include "sample/signal_handler.h"
#include "sample/signal_threads.h"

#include <sys/mman.h>
#include <unistd.h>

/* A new thread goes unsampled until the next drain. Threads come in bursts, so drains are more
 * frequent for a while after one has been found. Chosen threads need no finding. */
#define INTERVAL (10 * JP_MILLISECOND)
#define INTERVAL_IN_BURST JP_MILLISECOND
#define INTERVAL_FOR_CHOSEN (50 * JP_MILLISECOND)
#define BURST_LENGTH (100 * JP_MILLISECOND)
#define REST_PER_THREAD (25 * JP_MICROSECOND) /* listing one takes about a twentieth of this */
#define TOTAL_INTERVAL (250 * JP_MILLISECOND)
#define SLOTS_PER_CPU 128
#define SLOTS_MOST 2048
/* Reading the mappings takes at most one part in this many of the time; more when it is urgent. */
#define MAPS_REST 300
#define MAPS_REST_URGENT 20
/* A signal that is later than this was blocked, and says nothing of where the time went. */
#define LATENESS_LIMIT (100 * JP_MILLISECOND)

struct signal_engine {
    struct jp_engine engine;
    struct jp_engine_options options;
    struct jp_slots slots;
    struct jp_slot **ready; /* room for all */
    struct jp_timed_threads threads;
    struct jp_map_watch maps;
    uint64_t time; /* of the last event */
    uint64_t burst_end;
    uint64_t cpu_time;  /* of the host's threads, as last counted */
    uint64_t used;      /* CPU time while sampling was on */
    uint64_t reported;  /* how much of it is in TOTAL events */
    uint64_t accounted; /* and how much in samples, lost or not */
    bool has_noted_shortfall;
};

static struct signal_engine *self_of(struct jp_engine *engine)
{
    return JP_CONTAINER(engine, struct signal_engine, engine);
}

static void count_cpu_time(struct signal_engine *self)
{
    uint64_t more;
    if (self->options.chosen_only) {
        more = jp_timed_threads_count(&self->threads);
    } else {
        uint64_t own = jp_thread_cpu_time(self->options.collector);
        uint64_t time = jp_clock(CLOCK_PROCESS_CPUTIME_ID) - own;
        more = time > self->cpu_time ? time - self->cpu_time : 0;
        self->cpu_time += more;
    }
    self->used += self->threads.is_paused ? 0 : more;
}

static void report_total(struct signal_engine *self, struct jp_sink *sink)
{
    uint64_t more = self->used - self->reported;
    self->reported = self->used;
    jp_emit(sink,
            &(struct jp_event){JP_EVENT_TOTAL, .time = self->time, .total = {0, more, more, more}});
    uint64_t slack =
        2 * LATENESS_LIMIT + self->threads.known.count * self->options.counters->period;
    if (self->has_noted_shortfall || self->accounted + slack >= self->used / 10 * 9)
        return;
    self->has_noted_shortfall = true;
    if (self->threads.refusal)
        jp_emit_note(sink, "Some threads were not sampled: they could not get a timer (%s).",
                     strerror(self->threads.refusal));
    else
        jp_emit_note(sink,
                     "More than a tenth of the CPU time was not sampled. The signal engine "
                     "misses threads that block its signal (%d), and up to 10 ms of each "
                     "new thread.",
                     self->threads.signal);
}

static void describe(struct jp_engine *engine, struct jp_sink *sink)
{
    struct signal_engine *self = self_of(engine);
    jp_emit_counters(sink, &self->options, JP_COUNTER_SEES_KERNEL);
    /* At any other moment a signal might find the thread in a call that it would interrupt. */
    jp_emit_note(sink, "Signals come only on the kernel's tick, so they hit the same few points in "
                       "every frame of a program that is paced by the clock, and its shares can be "
                       "far off. Turn its frame limiter off, or sample with perf_event.");
    if (self->options.stack_size && !self->slots.stack_size)
        jp_emit_note(sink, "Stacks are missing, because process_vm_readv is refused here.");
    jp_timed_threads_report(&self->threads, self->time, sink);
    jp_map_watch_update(&self->maps, self->options.pid, self->time, 0, sink);
}

static int compare_times(const void *a, const void *b)
{
    return JP_ORDER((*(struct jp_slot *const *)a)->time, (*(struct jp_slot *const *)b)->time);
}

static size_t find_ready(struct signal_engine *self, uint64_t until)
{
    size_t count = 0;
    for (struct jp_slot *slot = self->slots.items; slot < self->slots.items + self->slots.count;
         slot++)
        if (__atomic_load_n(&slot->state, __ATOMIC_ACQUIRE) == JP_SLOT_FULL && slot->time <= until)
            self->ready[count++] = slot;
    qsort(self->ready, count, sizeof *self->ready, compare_times);
    return count;
}

static void emit_sample(struct signal_engine *self, struct jp_slot *slot, struct jp_sink *sink)
{
    uint32_t pid = self->options.pid;
    uint64_t period = self->options.counters->period;
    if (!jp_ranges_find(&self->maps.known, slot->snapshot.pc))
        jp_map_watch_update(&self->maps, pid, self->time, MAPS_REST_URGENT, sink);
    jp_timed_threads_announce(&self->threads, slot->tid, self->time, sink);

    slot->snapshot.stack.data =
        self->slots.stacks + (size_t)(slot - self->slots.items) * JP_SLOT_STACK_SIZE;
    struct jp_sample sample = {.frames = &slot->snapshot.pc,
                               .depth = 1,
                               .missed =
                                   slot->overruns * period <= LATENESS_LIMIT ? slot->overruns : 0,
                               .snapshot = self->options.stack_size ? &slot->snapshot : NULL};
    self->accounted += (1 + sample.missed) * period;
    self->time = JP_MAX(self->time, slot->time);
    jp_emit(sink,
            &(struct jp_event){JP_EVENT_SAMPLE, pid, slot->tid, slot->time, .sample = sample});
    __atomic_store_n(&slot->state, JP_SLOT_FREE, __ATOMIC_RELEASE);
}

static void keep_signal(struct signal_engine *self, struct jp_sink *sink)
{
    if (!self->threads.signal || jp_signal_is_ours(self->threads.signal))
        return;
    jp_timed_threads_set_signal(&self->threads, jp_signal_claim());
    if (!self->threads.signal)
        jp_emit_note(sink, "Sampling ended early: the program took over every signal.");
}

static void find_threads(struct signal_engine *self, uint64_t now)
{
    if (jp_timed_threads_find(&self->threads))
        self->burst_end = now + BURST_LENGTH;
    uint64_t hurried = JP_MAX(INTERVAL_IN_BURST, self->threads.known.count * REST_PER_THREAD);
    if (!self->options.chosen_only)
        self->engine.interval = now < self->burst_end ? JP_MIN(hurried, INTERVAL) : INTERVAL;
}

static void drain(struct jp_engine *engine, uint64_t until, struct jp_sink *sink)
{
    struct signal_engine *self = self_of(engine);
    keep_signal(self, sink);
    find_threads(self, until);
    size_t count = find_ready(self, until);
    if (count)
        jp_map_watch_update(&self->maps, self->options.pid, self->time, MAPS_REST, sink);
    for (size_t i = 0; i < count; i++)
        emit_sample(self, self->ready[i], sink);

    self->time = JP_MAX(self->time, until);
    uint64_t lost = __atomic_exchange_n(&self->slots.lost, 0, __ATOMIC_RELAXED);
    self->accounted += lost * self->options.counters->period;
    if (lost)
        jp_emit(sink, &(struct jp_event){JP_EVENT_LOST, .time = until, .lost = {.count = lost}});
    count_cpu_time(self);
    jp_timed_threads_report(&self->threads, until, sink);
    if (self->used - self->reported >= TOTAL_INTERVAL)
        report_total(self, sink);
}

static void pause_engine(struct jp_engine *engine, bool is_paused)
{
    struct signal_engine *self = self_of(engine);
    count_cpu_time(self);
    if (!is_paused)
        jp_timed_threads_find(&self->threads);
    jp_timed_threads_pause(&self->threads, is_paused);
}

static void stop(struct jp_engine *engine, struct jp_sink *sink)
{
    struct signal_engine *self = self_of(engine);
    pause_engine(engine, true);
    jp_map_watch_update(&self->maps, self->options.pid, self->time, 0, sink);
    drain(engine, jp_now(), sink);
    report_total(self, sink);
}

static int choose(struct jp_engine *engine, uint32_t tid, bool is_chosen, struct jp_error *error)
{
    count_cpu_time(self_of(engine));
    return jp_timed_threads_choose(&self_of(engine)->threads, tid, is_chosen, error);
}

static void close_engine(struct jp_engine *engine)
{
    struct signal_engine *self = self_of(engine);
    int signal = self->threads.signal;
    bool is_child = (uint32_t)getpid() != self->options.pid;
    if (is_child) { /* it has neither our timers nor the threads that were in the handler */
        self->threads.known.count = 0;
        jp_signal_handler_reset();
    }
    jp_timed_threads_free(&self->threads);
    if (signal)
        jp_signal_release(signal);
    if (jp_signal_handler_switch(&self->slots, NULL))
        while (jp_signal_handler_is_running())
            nanosleep(&(struct timespec){0, 100 * JP_MICROSECOND}, NULL);
    if (self->slots.stacks)
        munmap(self->slots.stacks, self->slots.count * JP_SLOT_STACK_SIZE);
    free(self->slots.items);
    free(self->ready);
    jp_map_watch_free(&self->maps);
    free(self);
}

static bool make_slots(struct signal_engine *self)
{
    struct jp_slots *slots = &self->slots;
    long cpus = JP_MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
    slots->count = (uint32_t)JP_MIN(cpus * SLOTS_PER_CPU, SLOTS_MOST);
    slots->items = calloc(slots->count, sizeof *slots->items);
    self->ready = calloc(slots->count, sizeof *self->ready);
    void *stacks = mmap(NULL, slots->count * JP_SLOT_STACK_SIZE, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    slots->stacks = stacks == MAP_FAILED ? NULL : stacks;
    char probe;
    if (self->options.stack_size &&
        jp_proc_read_memory(self->options.collector, (uintptr_t)slots, &probe, 1))
        slots->stack_size = JP_SLOT_STACK_SIZE;
    return slots->items && self->ready && slots->stacks;
}

static int start(struct signal_engine *self, struct jp_error *error)
{
    if (!make_slots(self))
        return jp_fail_memory(error);
    if (!jp_signal_handler_switch(NULL, &self->slots))
        return jp_fail(error, JITPROF_ESTATE, "this process is being sampled by signals already");
    self->threads.options = &self->options;
    self->threads.signal = jp_signal_claim();
    if (!self->threads.signal)
        return jp_fail(error, JITPROF_ENOTSUP, "cannot sample by signals: all are in use");
    self->time = jp_now();
    count_cpu_time(self);
    self->used = 0;
    jp_timed_threads_find(&self->threads);
    errno = self->threads.refusal;
    return errno ? jp_fail_errno(error, "cannot make a timer for each thread") : 0;
}

int jp_signal_engine_open(struct jp_engine **engine, const struct jp_engine_options *options,
                          struct jp_error *error)
{
    static const struct jp_engine_ops ops = {describe,     drain,        stop,
                                             close_engine, pause_engine, choose};
    *engine = NULL;
    if (options->counter_count != 1 || !jp_counts_time(options->counters))
        return jp_fail(error, JITPROF_ENOTSUP, "without perf_event_open, only time can be sampled");
    struct signal_engine *self = calloc(1, sizeof *self);
    if (!self)
        return jp_fail_memory(error);
    self->engine = (struct jp_engine){&ops, "signal",
                                      options->chosen_only ? INTERVAL_FOR_CHOSEN : INTERVAL, 0, -1};
    self->options = *options;
    int status = start(self, error);
    if (status)
        close_engine(&self->engine);
    else
        *engine = &self->engine;
    return status;
}
