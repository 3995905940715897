#include "sample/session.h"

#include "announce/tap.h"
#include "base/clock.h"
#include "base/machine.h"
#include "sample/backlog.h"
#include "sample/collector.h"
#include "sample/engine.h"
#include "sample/proc.h"
#include "walk/binaries.h"
#include "walk/unwinder.h"

#include <unistd.h>

#define PAUSED_INTERVAL (100 * JP_MILLISECOND)

/* Events flow from the engine through `backlog`, `binaries` and `unwinder` to `sink`. */
struct jp_session_state {
    struct jp_session_host *host;
    struct jp_collector collector;
    struct jp_counter_choice counter;
    struct jp_engine *engine;
    struct jp_backlog backlog;
    struct jp_binaries binaries;
    struct jp_unwinder *unwinder;
    struct jp_sink sink;
    struct jp_tids ended; /* members of the roster, found during a drain */
    uint32_t pid;
    bool has_failed, has_mappings, has_chosen;
};

static void count(struct jitprof_sampler_status *status, const struct jp_event *event)
{
    if (event->type == JP_EVENT_SAMPLE) {
        status->samples++;
        status->cut_stacks += (event->sample.flags & JP_SAMPLE_CUT) != 0;
    } else if (event->type == JP_EVENT_LOST && event->lost.cause == JP_LOSS_OVERRUN) {
        status->lost += event->lost.count;
    }
}

static void accept_event(struct jp_sink *sink, const struct jp_event *event)
{
    struct jp_session_state *session = JP_CONTAINER(sink, struct jp_session_state, sink);
    const uint32_t announced =
        JP_CODE_TYPES | JP_TYPE(JP_EVENT_FRAMES) | JP_TYPE(JP_EVENT_LANDMARK);
    if (JP_TYPE(event->type) & announced) /* those are in the recording already */
        return;
    session->has_mappings |= event->type == JP_EVENT_MAP;
    struct jp_event named;
    if (event->type == JP_EVENT_THREAD || event->type == JP_EVENT_EXIT) {
        const struct jp_member *member = jp_roster_find(&session->host->roster, event->tid);
        if (member && event->type == JP_EVENT_EXIT) {
            session->has_failed |= !JP_TRY_PUSH(&session->ended.list, event->tid);
        } else if (member && member->name) {
            named = *event;
            named.task.name = jp_span_of(member->name);
            event = &named;
        }
    }
    if (jp_tap_append(event) == 0)
        count(&session->host->status, event);
    else
        session->has_failed = true;
}

static void drain(struct jp_session_state *session)
{
    uint64_t now = jp_now();
    jp_backlog_fetch(&session->backlog);
    session->engine->ops->drain(session->engine, now, &session->backlog.sink);
    jp_backlog_deliver(&session->backlog, now);
    JP_EACH (tid, &session->ended.list) {
        jp_roster_remove(&session->host->roster, *tid);
        jp_session_update_thread(session, *tid, NULL);
    }
    session->ended.list.count = 0;
}

static uint64_t collect(struct jp_collector *collector)
{
    struct jp_session_state *session = JP_CONTAINER(collector, struct jp_session_state, collector);
    drain(session);
    return session->host->status.state == JITPROF_SAMPLER_PAUSED ? PAUSED_INTERVAL
                                                                 : session->engine->interval;
}

/* Sampling comes first, so that no mapping can fall between the description and the events. */
static void resume(struct jp_session_state *session, uint64_t time)
{
    session->engine->ops->pause(session->engine, false);
    struct jp_buffer text = {0};
    struct jp_event event = {JP_EVENT_SESSION, session->pid, session->pid, time,
                             .session = {jp_span_of(session->engine->name),
                                         jp_proc_command(session->pid, &text), JP_HOST_MACHINE,
                                         jp_clock(CLOCK_REALTIME) - (jp_now() - time)}};
    jp_emit(&session->sink, &event);
    jp_buffer_free(&text);
    session->engine->ops->describe(session->engine, &session->backlog.sink);
    session->host->status.state = JITPROF_SAMPLER_RUNNING;
}

static void emit_end(struct jp_session_state *session)
{
    jp_emit(&session->sink,
            &(struct jp_event){JP_EVENT_END, session->pid, session->pid, .time = jp_now()});
}

/* Where it falls back on signals, `refusal` says why. */
static int open_engine(struct jp_session_state *session, struct jp_error *refusal,
                       struct jp_error *error)
{
    const struct jitprof_sampler_options *wanted = &session->host->options;
    session->counter = jp_cpu_time_counter(wanted->hertz ? wanted->hertz : JITPROF_HERTZ_DEFAULT);
    struct jp_engine_options options = {.pid = session->pid,
                                        .chosen_only = wanted->flags & JITPROF_SAMPLE_CHOSEN,
                                        .collector = session->collector.tid,
                                        .counters = &session->counter,
                                        .counter_count = 1,
                                        .stack_size = JP_SNAPSHOT_STACK_SIZE};
    int status = 0;
    if (wanted->engine != JITPROF_ENGINE_SIGNAL)
        status = jp_ring_engine_open(&session->engine, &options,
                                     wanted->engine == JITPROF_ENGINE_AUTO ? refusal : error);
    session->host->status.engine =
        session->engine ? JITPROF_ENGINE_PERF_EVENT : JITPROF_ENGINE_SIGNAL;
    if (!session->engine && wanted->engine != JITPROF_ENGINE_PERF_EVENT)
        status = jp_signal_engine_open(&session->engine, &options, error);
    if (status == 0 && (wanted->flags & JITPROF_SAMPLE_WALL))
        status = jp_engine_add_waits(&session->engine, &options, error);
    return status;
}

static int choose(struct jp_session_state *session, uint32_t tid, bool is_chosen,
                  struct jp_error *error)
{
    if (!(session->host->options.flags & JITPROF_SAMPLE_CHOSEN))
        return 0;
    session->has_chosen |= is_chosen;
    int status = session->engine->ops->choose(session->engine, tid, is_chosen, error);
    return status == JITPROF_ENOENT ? 0 : status; /* it has only just ended */
}

/* The file comes last, so that a failure replaces none. */
static int begin(struct jp_session_state *session, const char *path, struct jp_error *error)
{
    struct jp_error refusal = {0};
    uint64_t time = jp_now();
    int status = jp_collector_start(&session->collector, error);
    if (status == 0)
        status = open_engine(session, &refusal, error);
    if (status)
        return status;
    /* Replaying the live code takes time, which is not the host's. */
    session->engine->ops->pause(session->engine, true);
    jp_roster_prune(&session->host->roster);
    JP_EACH (member, &session->host->roster.members)
        status = status ? status : choose(session, member->tid, true, error);
    if (status == 0)
        status = jp_tap_open(path, &session->backlog.listener, error);
    if (status)
        return status;
    resume(session, time);
    if (refusal.status)
        jp_emit_note(&session->sink, "Sampled by signals, because %s.", refusal.message);
    return 0;
}

int jp_session_start(struct jp_session_state **session, struct jp_session_host *host,
                     pthread_mutex_t *lock, const char *path, struct jp_error *error)
{
    struct jp_session_state *made = calloc(1, sizeof *made);
    if (!made || !(made->unwinder = jp_unwinder_new(JP_HOST_MACHINE, &made->sink))) {
        free(made);
        return jp_fail_memory(error);
    }
    made->host = host;
    made->pid = (uint32_t)getpid();
    made->collector = (struct jp_collector){.collect = collect, .lock = lock};
    made->sink.accept = accept_event;
    jp_unwinder_read_code_with(made->unwinder, jp_proc_read_memory);
    jp_binaries_init(&made->binaries, jp_unwinder_sink(made->unwinder));
    jp_backlog_init(&made->backlog, &made->binaries.sink);
    host->status.samples = host->status.cut_stacks = host->status.lost = 0;

    int status = begin(made, path, error);
    if (status) {
        jp_collector_end(&made->collector);
        jp_session_abandon(made);
    }
    *session = status ? NULL : made;
    return status;
}

void jp_session_pause(struct jp_session_state *session, bool is_paused)
{
    if (is_paused) {
        session->engine->ops->pause(session->engine, true);
        drain(session);
        emit_end(session);
        session->host->status.state = JITPROF_SAMPLER_PAUSED;
    } else {
        resume(session, jp_now());
        jp_collector_wake(&session->collector);
    }
}

int jp_session_update_thread(struct jp_session_state *session, uint32_t tid, struct jp_error *error)
{
    const struct jp_member *member = jp_roster_find(&session->host->roster, tid);
    if (member && member->name)
        jp_emit(&session->sink, &(struct jp_event){JP_EVENT_THREAD, session->pid, tid, jp_now(),
                                                   .task = {.name = jp_span_of(member->name)}});
    return choose(session, tid, member, error);
}

int jp_session_stop(struct jp_session_state *session, struct jp_error *error)
{
    bool was_paused = session->host->status.state == JITPROF_SAMPLER_PAUSED;
    session->engine->ops->pause(session->engine, true);
    jp_backlog_fetch(&session->backlog);
    session->engine->ops->stop(session->engine, &session->backlog.sink);
    if (!session->has_mappings)
        jp_emit_note(&session->sink, "The process could not read its own /proc/PID/maps, so its "
                                     "native code has no names, and its stacks are cut.");
    if ((session->host->options.flags & JITPROF_SAMPLE_CHOSEN) && !session->has_chosen)
        jp_emit_note(&session->sink, "No thread was sampled: JITPROF_SAMPLE_CHOSEN needs a call "
                                     "of jitprof_sampler_add_thread.");
    if (!was_paused)
        emit_end(session);
    jp_collector_end(&session->collector);
    int status = jp_tap_close(error);
    if (status == 0 && session->has_failed)
        status = jp_fail(error, JITPROF_EIO, "the recording lacks some of its samples");
    jp_session_abandon(session);
    return status;
}

void jp_session_abandon(struct jp_session_state *session)
{
    if (session->engine)
        session->engine->ops->close(session->engine);
    jp_unwinder_free(session->unwinder);
    jp_binaries_free(&session->binaries);
    jp_backlog_free(&session->backlog);
    JP_ARRAY_FREE(&session->ended.list);
    session->host->status.state = JITPROF_SAMPLER_STOPPED;
    free(session);
}
