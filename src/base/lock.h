/* For exit handlers: a crash handler or a log callback may call exit on a thread that holds a lock.
 */
#ifndef JP_BASE_LOCK_H
#define JP_BASE_LOCK_H

#include "base/clock.h"

#include <pthread.h>
#include <stdbool.h>

/* False if the lock is still taken after a second. */
static inline bool jp_lock_soon(pthread_mutex_t *lock)
{
    struct timespec deadline = jp_timespec(jp_clock(CLOCK_REALTIME) + JP_SECOND);
    return pthread_mutex_timedlock(lock, &deadline) == 0;
}

#endif
