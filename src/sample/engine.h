/* A source of samples, with the process events that they need. Its calls are not thread-safe. */
#ifndef JP_SAMPLE_ENGINE_H
#define JP_SAMPLE_ENGINE_H

#include "base/error.h"
#include "events/event.h"

/* What to count, in perf_event_attr's terms, and how many counts lie between samples. */
struct jp_counter_choice {
    const char *name;
    uint32_t type;
    uint64_t config, config1, config2;
    uint64_t period;
    /* The rest are for the ring engine. */
    bool user_only;     /* even where the kernel may be sampled */
    bool without_stack; /* samples are small, and marked as cut */
    /* Unless 0, the counter does not overflow, but is looked at after this much of a thread's CPU
     * time. A sample's `period` is then what the thread counted since its last one. */
    uint64_t poll_interval;
};

#define JP_CGROUP_SWITCHES 11 /* a software counter that is newer than some kernel headers */

/* CPU time, sampled `hertz` times per second of it; 0.3% less for a multiple of 10. */
struct jp_counter_choice jp_cpu_time_counter(uint32_t hertz);
bool jp_counts_time(const struct jp_counter_choice *counter);
bool jp_happens_in_kernel(const struct jp_counter_choice *counter);

/* The least time between two samples of one thread, roughly. */
uint64_t jp_sample_spacing(const struct jp_counter_choice *counter);

struct jp_engine_options {
    uint32_t pid;
    bool from_exec;   /* the process waits to exec, and sampling starts there; otherwise at once */
    bool chosen_only; /* no thread is sampled until it is chosen */
    /* Where a process samples itself, the thread that drains; it is never sampled, and neither are
     * child processes. Otherwise 0. */
    uint32_t collector;
    const struct jp_counter_choice *counters; /* borrowed until the engine is closed */
    uint32_t counter_count;
    uint32_t stack_size; /* bytes of stack in each snapshot; 0 takes no snapshot */
    /* These two are for the ring engine, where a process samples itself. */
    uint32_t only_thread; /* unless 0, no other is sampled */
    bool samples_only;    /* it starts paused, reports no mappings, and needs no `describe` */
};

struct jp_engine {
    const struct jp_engine_ops *ops;
    const char *name;  /* for the SESSION event */
    uint64_t interval; /* drain at least this often; it may change with each drain */
    uint64_t delay;    /* an event may reach the engine this long after its time */
    int fd;            /* drain when this becomes readable, too; or -1 */
};

struct jp_engine_ops {
    /* Emits a COUNTER for each counter and, unless the process has yet to exec, its threads and
     * mappings. Call it first, and again after each resumption. */
    void (*describe)(struct jp_engine *engine, struct jp_sink *sink);
    /* Emits, in order of time, all that has happened up to `until`, which is not in the future. */
    void (*drain)(struct jp_engine *engine, uint64_t until, struct jp_sink *sink);
    /* Stops sampling, and emits the last events and what is left of each counter's TOTAL. */
    void (*stop)(struct jp_engine *engine, struct jp_sink *sink);
    /* Also safe in a forked child, where it leaves the parent's sampling alone. */
    void (*close)(struct jp_engine *engine);

    /* These two are for a process that samples itself. */
    void (*pause)(struct jp_engine *engine, bool is_paused);
    /* Needs `chosen_only`. JITPROF_ENOENT if the thread has ended. */
    int (*choose)(struct jp_engine *engine, uint32_t tid, bool is_chosen, struct jp_error *error);
};

/* "perf_event": the kernel writes samples and process events into a ring per CPU, and follows new
 * threads and children by itself. The sampled threads get no signal.
 *
 * JITPROF_EPERM or JITPROF_ENOTSUP where perf_event_open is refused; JITPROF_ENOENT where there is
 * no such process; JITPROF_ELIMIT for want of descriptors. The message gives the cause. */
int jp_ring_engine_open(struct jp_engine **engine, const struct jp_engine_options *options,
                        struct jp_error *error);

/* While it runs: emits what each counter has counted and lost since it last said so. */
void jp_ring_engine_count(struct jp_engine *engine, struct jp_sink *sink);

/* Turns one counter off until the next resumption. */
void jp_ring_engine_disable(struct jp_engine *engine, uint32_t counter);

/* "signal": a timer on each thread's CPU clock, and a handler that copies. It samples only the
 * calling process, only on CPU time, and no faster than the kernel's tick. JITPROF_ESTATE while
 * another is open. */
int jp_signal_engine_open(struct jp_engine **engine, const struct jp_engine_options *options,
                          struct jp_error *error);

/* Wraps an engine whose first counter is CPU time, and makes that wall-clock time: it adds samples
 * of the threads that wait, without waking them. On failure it closes the engine. */
int jp_engine_add_waits(struct jp_engine **engine, const struct jp_engine_options *options,
                        struct jp_error *error);

/* For engines: the COUNTER events. `flags` go with all of them. */
void jp_emit_counters(struct jp_sink *sink, const struct jp_engine_options *options,
                      uint32_t flags);

#endif
