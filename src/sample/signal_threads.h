/* The threads that the signal engine knows of, each with its timer. */
#ifndef JP_SAMPLE_SIGNAL_THREADS_H
#define JP_SAMPLE_SIGNAL_THREADS_H

#include "sample/engine.h"
#include "sample/proc.h"
#include "sample/timers.h"

struct jp_timed_thread {
    uint64_t tid;
    struct jp_timer timer;
    bool is_wanted, is_listed;
    uint64_t name_time; /* when its name was last read; 0 until it has been announced */
    uint64_t name_hash;
    uint64_t cpu_time; /* as last counted */
};

/* Start from zeros, the options and the signal. */
struct jp_timed_threads {
    const struct jp_engine_options *options;
    int signal;
    bool is_paused;
    int refusal;                            /* the errno of a timer that could not be made, or 0 */
    JP_ARRAY(struct jp_timed_thread) known; /* by tid */
    struct jp_tids listed;
    struct jp_buffer text;
};

/* Gives each new thread its timer, if it is to be sampled. True if there was any. */
bool jp_timed_threads_find(struct jp_timed_threads *threads);

/* Emits a THREAD if this one is new to the sink, or has been renamed. */
void jp_timed_threads_announce(struct jp_timed_threads *threads, uint32_t tid, uint64_t time,
                               struct jp_sink *sink);

/* Announces the new threads, and emits an EXIT for each that the last search did not find. */
void jp_timed_threads_report(struct jp_timed_threads *threads, uint64_t time, struct jp_sink *sink);

int jp_timed_threads_choose(struct jp_timed_threads *threads, uint32_t tid, bool is_chosen,
                            struct jp_error *error);
void jp_timed_threads_pause(struct jp_timed_threads *threads, bool is_paused);

/* Makes every timer anew, for another signal; for none if that is 0. */
void jp_timed_threads_set_signal(struct jp_timed_threads *threads, int signal);

/* The CPU time that the chosen threads have used since the last call. */
uint64_t jp_timed_threads_count(struct jp_timed_threads *threads);

void jp_timed_threads_free(struct jp_timed_threads *threads);

#endif
