/* Sampling through perf_event: the kernel writes samples and process events into a ring per CPU,
 * and follows new threads and children by itself. The sampled threads get no signal. */
#ifndef JP_SAMPLE_RING_ENGINE_H
#define JP_SAMPLE_RING_ENGINE_H

#include "base/error.h"
#include "events/event.h"

/* What to count, in perf_event_attr's terms, and how many counts lie between samples. */
struct jp_counter_choice {
    const char *name;
    uint32_t type;
    uint64_t config, config1, config2;
    uint64_t period;
};

/* CPU time, sampled `hertz` times per second of it. */
struct jp_counter_choice jp_cpu_time_counter(uint32_t hertz);

struct jp_ring_options {
    uint32_t pid;
    bool from_exec; /* the process waits to exec, and sampling starts there; otherwise at once */
    const struct jp_counter_choice *counters; /* borrowed until the engine is closed */
    uint32_t counter_count;
    uint32_t stack_size; /* bytes of stack in each snapshot; 0 takes no snapshot */
};

struct jp_ring_engine;

/* JITPROF_EPERM or JITPROF_ENOTSUP where perf_event_open is refused; JITPROF_ENOENT where there is
 * no such process. The message gives the cause. */
int jp_ring_engine_open(struct jp_ring_engine **engine, const struct jp_ring_options *options,
                        struct jp_error *error);

/* Emits a COUNTER for each counter. */
void jp_ring_engine_describe(const struct jp_ring_engine *engine, struct jp_sink *sink);

/* Becomes readable when a ring is filling up. Drain after a timeout too. */
int jp_ring_engine_fd(const struct jp_ring_engine *engine);

/* Emits, in order of time, all that has happened up to `until`, which is not in the future. */
void jp_ring_engine_drain(struct jp_ring_engine *engine, uint64_t until, struct jp_sink *sink);

/* Stops sampling, and emits the last events and each counter's TOTAL. */
void jp_ring_engine_stop(struct jp_ring_engine *engine, struct jp_sink *sink);

void jp_ring_engine_close(struct jp_ring_engine *engine);

#endif
