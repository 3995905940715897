/* The thread that a sampler or a set of histograms adds to a process. It blocks every signal, and
 * does not keep the process alive once the host's own threads have ended. */
#ifndef JP_SAMPLE_COLLECTOR_H
#define JP_SAMPLE_COLLECTOR_H

#include "base/error.h"

#include <pthread.h>

struct jp_collector {
    /* Runs with `lock` held. Returns how long to sleep before the next call; 0 ends the thread. */
    uint64_t (*collect)(struct jp_collector *collector);
    void (*prepare)(void); /* optional; runs on the new thread before the start returns */
    pthread_mutex_t *lock;

    uint32_t tid; /* 0 unless the thread has been started */
    pthread_t thread;
    pthread_cond_t changed;
    bool must_end;
};

/* Call it with the lock held, after setting the first three fields of a zeroed struct. `collect` is
 * first called once the lock has been released. */
int jp_collector_start(struct jp_collector *collector, struct jp_error *error);

/* With the lock held: cuts the sleep short. */
void jp_collector_wake(struct jp_collector *collector);

/* With the lock held, which it releases while it waits for the thread to end. */
void jp_collector_end(struct jp_collector *collector);

#endif
