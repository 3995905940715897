/* Threads of our own inside somebody else's process. */
#ifndef JP_BASE_THREAD_H
#define JP_BASE_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <time.h>

/* As pthread_create, but the thread takes none of the host's signals. */
static inline int jp_thread_create(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure;
}

/* A condition whose timed waits take deadlines from jp_now. */
static inline void jp_condition_init(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

#endif
