/* Wall-clock time is the time that a thread runs or could run, plus the time that it is blocked.
 * The scheduler's statistics say exactly how much there is of each. The first goes to the samples
 * of the inner engine. The second goes to the stacks that blocked threads are found with: /proc
 * gives their pc and sp, and their stack holds still. A signal would wake them with EINTR. */
#include "base/clock.h"
#include "sample/engine.h"
#include "sample/proc.h"
#include "walk/snapshot.h"

#define STACK_SIZE (32 * JP_KIB)
#define REST 10 /* looking at the threads takes at most one part in this many of the time */

struct waiter {
    uint32_t pid, tid;
    bool is_wanted;
    uint64_t seen;       /* when it was last looked at; 0 if never */
    uint64_t active;     /* the time that it had run or could have, by then */
    int64_t owed_active; /* time that no sample stands for yet */
    int64_t owed_waiting;
};

struct wall_engine {
    struct jp_engine engine;
    struct jp_engine *inner;
    struct jp_engine_options options;
    int64_t period;
    struct jp_sink sink;
    struct jp_sink *next;
    JP_ARRAY(struct waiter) threads;
    bool is_paused, has_noted_refusal;
    uint64_t next_look, total;
    struct jp_buffer text;
    char stack[STACK_SIZE];
};

static struct wall_engine *self_of(struct jp_engine *engine)
{
    return JP_CONTAINER(engine, struct wall_engine, engine);
}

/* NULL when out of memory. */
static struct waiter *waiter_of(struct wall_engine *self, uint32_t pid, uint32_t tid)
{
    JP_EACH (thread, &self->threads)
        if (thread->tid == tid)
            return thread;
    bool is_wanted = !self->options.chosen_only && tid != self->options.collector;
    struct waiter thread = {.pid = pid, .tid = tid, .is_wanted = is_wanted};
    return JP_TRY_PUSH(&self->threads, thread) ? &JP_LAST(&self->threads) : NULL;
}

/* Takes the periods that a sample stands for, and returns all but its own. */
static uint64_t settle(struct wall_engine *self, int64_t *owed, int64_t least)
{
    int64_t periods = JP_MAX(*owed / self->period, least);
    *owed -= periods * self->period;
    self->total += (uint64_t)(periods * self->period);
    return (uint64_t)periods - 1;
}

static void accept_event(struct jp_sink *sink, const struct jp_event *event)
{
    struct wall_engine *self = JP_CONTAINER(sink, struct wall_engine, sink);
    const uint32_t of_threads = JP_TYPE(JP_EVENT_FORK) | JP_TYPE(JP_EVENT_EXEC) |
                                JP_TYPE(JP_EVENT_THREAD) | JP_TYPE(JP_EVENT_EXIT);
    bool is_timed = event->type == JP_EVENT_SAMPLE && event->sample.counter == 0;
    struct waiter *thread = is_timed || (JP_TYPE(event->type) & of_threads)
                                ? waiter_of(self, event->pid, event->tid)
                                : NULL;
    struct jp_event changed = *event;
    if (event->type == JP_EVENT_TOTAL && event->total.counter == 0)
        return;
    if (event->type == JP_EVENT_COUNTER && event->counter.index == 0) {
        changed.counter.name = jp_span_of("wall-time");
        changed.counter.flags |= JP_COUNTER_WALL | JP_COUNTER_SEES_KERNEL;
    } else if (thread && event->type == JP_EVENT_EXIT) {
        *thread = self->threads.items[--self->threads.count];
    } else if (thread && is_timed) {
        changed.sample.missed =
            settle(self, &thread->owed_active, 1 + (int64_t)event->sample.missed);
    }
    jp_emit(self->next, &changed);
}

enum state {
    UNSEEN, /* we may not look */
    RUNNING,
    BLOCKED,
    ENDED,
};

/* The file says "running", or ends with sp and pc. */
static enum state read_state(struct wall_engine *self, const struct waiter *thread,
                             struct jp_snapshot *snapshot)
{
    errno = 0;
    struct jp_span line =
        jp_span_trim(jp_proc_thread_read(thread->pid, thread->tid, "syscall", &self->text));
    if (line.size == 0)
        return errno == EPERM || errno == EACCES ? UNSEEN : ENDED;
    if (jp_span_is(line, "running"))
        return RUNNING;
    *snapshot = (struct jp_snapshot){.lacks_registers = true};
    for (struct jp_span word; (word = jp_take_word(&line)).size;) {
        snapshot->sp = snapshot->pc;
        jp_take_hex(&word, &snapshot->pc);
    }
    return snapshot->pc ? BLOCKED : ENDED;
}

/* The time on a CPU and in its queue; 0 on a kernel without these statistics. */
static uint64_t read_active_time(struct wall_engine *self, const struct waiter *thread)
{
    struct jp_span line = jp_proc_thread_read(thread->pid, thread->tid, "schedstat", &self->text);
    uint64_t running = 0, queued = 0;
    jp_take_decimal(&line, &running);
    jp_take_blanks(&line);
    jp_take_decimal(&line, &queued);
    return running + queued;
}

/* False if the thread has moved on meanwhile. */
static bool copy_stack(struct wall_engine *self, const struct waiter *thread,
                       struct jp_snapshot *snapshot)
{
    size_t size = self->options.stack_size ? sizeof self->stack : 0;
    snapshot->stack = (struct jp_span){
        self->stack, jp_proc_read_memory(thread->tid, snapshot->sp, self->stack, size)};
    struct jp_snapshot again;
    return read_state(self, thread, &again) == BLOCKED && again.sp == snapshot->sp &&
           again.pc == snapshot->pc && read_active_time(self, thread) == thread->active;
}

static void look_at(struct wall_engine *self, struct waiter *thread, uint64_t time)
{
    struct jp_snapshot snapshot;
    enum state state = read_state(self, thread, &snapshot);
    if (state == ENDED)
        return;
    uint64_t active = read_active_time(self, thread), now = jp_now();
    int64_t passed = (int64_t)(now - thread->seen);
    int64_t busy = active ? (int64_t)(active - thread->active) : state == BLOCKED ? 0 : passed;
    if (thread->seen) {
        thread->owed_active += busy;
        thread->owed_waiting += passed - busy;
    }
    thread->seen = now;
    thread->active = active;
    bool is_found = state == BLOCKED || (state == UNSEEN && busy == 0);
    if (!is_found || thread->owed_waiting < self->period ||
        (state == BLOCKED && !copy_stack(self, thread, &snapshot)))
        return;

    struct jp_sample sample = {.flags = JP_SAMPLE_WAITING,
                               .missed = settle(self, &thread->owed_waiting, 1)};
    if (state == BLOCKED) {
        sample.frames = &snapshot.pc;
        sample.depth = 1;
        sample.snapshot = self->options.stack_size ? &snapshot : NULL;
    } else {
        sample.flags |= JP_SAMPLE_CUT;
        if (!self->has_noted_refusal)
            jp_emit_note(self->next,
                         "Where threads wait is not known: that needs the right to "
                         "trace process %u (see kernel.yama.ptrace_scope).",
                         thread->pid);
        self->has_noted_refusal = true;
    }
    jp_emit(self->next,
            &(struct jp_event){JP_EVENT_SAMPLE, thread->pid, thread->tid, time, .sample = sample});
}

static void look_at_all(struct wall_engine *self, uint64_t time)
{
    uint64_t before = jp_clock(CLOCK_THREAD_CPUTIME_ID);
    JP_EACH (thread, &self->threads)
        if (thread->is_wanted)
            look_at(self, thread, time);
    uint64_t cost = jp_clock(CLOCK_THREAD_CPUTIME_ID) - before;
    uint64_t rest = JP_MAX((uint64_t)self->period, REST * cost);
    self->engine.interval = JP_MIN(rest, self->inner->interval);
    self->next_look = jp_now() + rest / 10 * 9;
}

static void describe(struct jp_engine *engine, struct jp_sink *sink)
{
    struct wall_engine *self = self_of(engine);
    self->next = sink;
    self->inner->ops->describe(self->inner, &self->sink);
}

static void drain(struct jp_engine *engine, uint64_t until, struct jp_sink *sink)
{
    struct wall_engine *self = self_of(engine);
    self->next = sink;
    self->inner->ops->drain(self->inner, until, &self->sink);
    if (!self->is_paused && jp_now() >= self->next_look)
        look_at_all(self, until);
}

static void stop(struct jp_engine *engine, struct jp_sink *sink)
{
    struct wall_engine *self = self_of(engine);
    self->next = sink;
    self->inner->ops->stop(self->inner, &self->sink);
    jp_emit(sink, &(struct jp_event){JP_EVENT_TOTAL, .time = jp_now(),
                                     .total = {0, self->total, self->total, self->total}});
}

static void close_engine(struct jp_engine *engine)
{
    struct wall_engine *self = self_of(engine);
    self->inner->ops->close(self->inner);
    free(self->threads.items);
    jp_buffer_free(&self->text);
    free(self);
}

static void pause_engine(struct jp_engine *engine, bool is_paused)
{
    struct wall_engine *self = self_of(engine);
    self->inner->ops->pause(self->inner, is_paused);
    self->is_paused = is_paused;
    JP_EACH (thread, &self->threads)
        thread->seen = 0;
}

static int choose(struct jp_engine *engine, uint32_t tid, bool is_chosen, struct jp_error *error)
{
    struct wall_engine *self = self_of(engine);
    struct waiter *thread = waiter_of(self, self->options.pid, tid);
    if (!thread)
        return jp_fail_memory(error);
    int status = self->inner->ops->choose(self->inner, tid, is_chosen, error);
    thread->is_wanted = true;
    if (status || !is_chosen)
        *thread = self->threads.items[--self->threads.count];
    return status;
}

int jp_engine_add_waits(struct jp_engine **engine, const struct jp_engine_options *options,
                        struct jp_error *error)
{
    static const struct jp_engine_ops ops = {describe,     drain,        stop,
                                             close_engine, pause_engine, choose};
    struct jp_engine *inner = *engine;
    struct wall_engine *self = calloc(1, sizeof *self);
    *engine = self ? &self->engine : NULL;
    if (!self) {
        inner->ops->close(inner);
        return jp_fail_memory(error);
    }
    self->engine = *inner;
    self->engine.ops = &ops;
    self->engine.interval = JP_MIN(inner->interval, options->counters->period);
    self->inner = inner;
    self->options = *options;
    self->period = (int64_t)options->counters->period;
    self->sink.accept = accept_event;
    return 0;
}
