/* A thread that calls a function at intervals, and takes none of the host's signals. */
#ifndef JP_WARMSTART_TIMER_H
#define JP_WARMSTART_TIMER_H

#include "base/error.h"

#include <pthread.h>

struct jp_warm_timer {
    void (*tick)(void *context);
    void *context;
    uint64_t interval; /* from the end of one call to the next */
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t wake;
    bool running, quitting;
};

/* The first three fields are set and the others zero. */
int jp_warm_timer_start(struct jp_warm_timer *timer, struct jp_error *error);

/* Waits for a call that is under way. Does nothing if the timer never started. */
void jp_warm_timer_end(struct jp_warm_timer *timer);

#endif
