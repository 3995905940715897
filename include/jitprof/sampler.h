/* A sampling profiler inside the process, for a hotkey or a debug menu. It writes a recording that
 * `jitprof report` reads, with the code that jitprof.h announced.
 *
 *     struct jitprof_sampler *sampler;
 *     jitprof_sampler_open(&sampler, NULL);
 *     jitprof_sampler_start(sampler, "game.jitprof");
 *     ...
 *     jitprof_sampler_stop(sampler);
 *     jitprof_sampler_close(sampler);
 *
 * Code that was announced before the start has a name only if some output was on at the time, so
 * open your jitprof handle with JITPROF_STANDBY.
 *
 * Every call is thread-safe, is not async-signal-safe, and keeps errno. A NULL sampler means that
 * profiling is off, and succeeds. In a forked child the sampler is stopped, with no threads added.
 * JITPROF_DISABLE compiles every call away. */
#ifndef JITPROF_SAMPLER_H
#define JITPROF_SAMPLER_H

#include <jitprof/common.h>
#include <jitprof/frames.h>

#ifdef __cplusplus
extern "C" {
#endif

#define JITPROF_HERTZ_DEFAULT 1000
#define JITPROF_HERTZ_LIMIT 20000

struct jitprof_sampler;

enum jitprof_engine {
    JITPROF_ENGINE_AUTO = 0,       /* perf_event, or signals where that cannot be had */
    JITPROF_ENGINE_PERF_EVENT = 1, /* the kernel takes the samples; threads get no signal */
    JITPROF_ENGINE_SIGNAL = 2      /* timers and SIGURG; no faster than the kernel's tick */
};

enum jitprof_sampler_flags {
    JITPROF_SAMPLE_CHOSEN = 1, /* only threads that are added; otherwise all, new ones included */
    JITPROF_SAMPLE_WALL = 2    /* wall-clock time, which shows where threads wait; else CPU time */
};

/* Zero means "default" in every field but the first. */
struct jitprof_sampler_options {
    size_t struct_size;  /* sizeof(struct jitprof_sampler_options) */
    uint32_t hertz;      /* samples per second of each thread's time, to within 0.3% */
    uint32_t engine;     /* enum jitprof_engine */
    uint64_t flags;      /* enum jitprof_sampler_flags */
    jitprof_log_fn *log; /* by default, that of a jitprof handle */
    void *log_context;
};

enum jitprof_sampler_state {
    JITPROF_SAMPLER_STOPPED = 0,
    JITPROF_SAMPLER_RUNNING = 1,
    JITPROF_SAMPLER_PAUSED = 2
};

/* Of the recording in progress, or else of the last one. */
struct jitprof_sampler_status {
    size_t struct_size; /* sizeof(struct jitprof_sampler_status) */
    uint32_t state;     /* enum jitprof_sampler_state */
    uint32_t engine;    /* enum jitprof_engine: the one in use */
    uint64_t samples;   /* in the file so far */
    uint64_t cut_stacks;
    uint64_t lost;
    const char *path; /* "" before the first start; valid until the next start or the close */
};

#ifndef JITPROF_DISABLE

/* `options` may be NULL. This opens no file and starts no thread. On failure `*sampler` is NULL. */
JITPROF_API int jitprof_sampler_open(struct jitprof_sampler **sampler,
                                     const struct jitprof_sampler_options *options);

/* Stops it first. */
JITPROF_API void jitprof_sampler_close(struct jitprof_sampler *sampler);

/* Names a thread in the profile and, with JITPROF_SAMPLE_CHOSEN, has it sampled: at any time, and
 * for this and later recordings. `thread` is the system's id (gettid), or 0 for the caller. A NULL
 * name keeps the thread's own. JITPROF_ENOENT if this process has no such thread. A thread that
 * ends is removed by itself. */
JITPROF_API int jitprof_sampler_add_thread(struct jitprof_sampler *sampler, uint64_t thread,
                                           const char *name);
JITPROF_API int jitprof_sampler_remove_thread(struct jitprof_sampler *sampler, uint64_t thread);

/* Begins a recording in the file at `path`, which is replaced; with NULL, in a new file in
 * JITPROF_DIR. A sample is in the file within a tenth of a second, and stays there even if the
 * process is killed. JITPROF_ESTATE if the process is being sampled already: by any sampler, by
 * JITPROF=record, or by `jitprof record`. */
JITPROF_API int jitprof_sampler_start(struct jitprof_sampler *sampler, const char *path);

/* Leave a stretch of time out of the recording. JITPROF_ESTATE if the sampler is stopped. */
JITPROF_API int jitprof_sampler_pause(struct jitprof_sampler *sampler);
JITPROF_API int jitprof_sampler_resume(struct jitprof_sampler *sampler);

/* Ends the recording, if there is one, as the end of the process would. Fails if the file could
 * not be written in full; the sampler is stopped all the same. */
JITPROF_API int jitprof_sampler_stop(struct jitprof_sampler *sampler);

JITPROF_API int jitprof_sampler_get_status(struct jitprof_sampler *sampler,
                                           struct jitprof_sampler_status *status);

#else

JITPROF_INLINE int jitprof_sampler_open(struct jitprof_sampler **sampler,
                                        const struct jitprof_sampler_options *options)
{
    (void)options;
    if (sampler)
        *sampler = NULL;
    return 0;
}

JITPROF_INLINE void jitprof_sampler_close(struct jitprof_sampler *sampler)
{
    (void)sampler;
}

JITPROF_INLINE int jitprof_sampler_stop(struct jitprof_sampler *sampler)
{
    (void)sampler;
    return 0;
}

JITPROF_INLINE int jitprof_sampler_get_status(struct jitprof_sampler *sampler,
                                              struct jitprof_sampler_status *status)
{
    struct jitprof_sampler_status stopped = {sizeof stopped, 0, 0, 0, 0, 0, ""};
    *status = stopped;
    return jitprof_sampler_stop(sampler);
}

#define jitprof_sampler_add_thread(sampler, thread, name) \
    ((void)(thread), (void)(name), jitprof_sampler_stop(sampler))
#define jitprof_sampler_remove_thread(sampler, thread) \
    ((void)(thread), jitprof_sampler_stop(sampler))
#define jitprof_sampler_start(sampler, path) ((void)(path), jitprof_sampler_stop(sampler))
#define jitprof_sampler_pause jitprof_sampler_stop
#define jitprof_sampler_resume jitprof_sampler_stop

#endif

#ifdef __cplusplus
}
#endif

#endif
