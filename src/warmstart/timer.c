#include "warmstart/timer.h"

#include "base/clock.h"
#include "base/thread.h"

#include <sched.h>
#include <unistd.h>

/* False once it is time to quit. */
static bool wait_for_tick(struct jp_warm_timer *timer)
{
    struct timespec deadline = jp_timespec(jp_now() + timer->interval);
    pthread_mutex_lock(&timer->mutex);
    while (!timer->quitting && pthread_cond_timedwait(&timer->wake, &timer->mutex, &deadline) == 0)
        continue;
    bool go_on = !timer->quitting;
    pthread_mutex_unlock(&timer->mutex);
    return go_on;
}

/* The creator may be a real-time thread with a CPU of its own, which a save must not take. */
static void step_aside(void)
{
    cpu_set_t cpus;
    if (sched_getaffinity(getpid(), sizeof cpus, &cpus) == 0)
        sched_setaffinity(0, sizeof cpus, &cpus);
    pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){0});
}

static void *run(void *argument)
{
    struct jp_warm_timer *timer = argument;
    step_aside();
    pthread_setname_np(pthread_self(), "jitprof-warm");
    while (wait_for_tick(timer))
        timer->tick(timer->context);
    return NULL;
}

int jp_warm_timer_start(struct jp_warm_timer *timer, struct jp_error *error)
{
    jp_condition_init(&timer->wake);
    pthread_mutex_init(&timer->mutex, NULL);
    int failure = jp_thread_create(&timer->thread, run, timer);
    timer->running = !failure;
    errno = failure;
    return failure ? jp_fail_errno(error, "cannot start the thread that saves in the background")
                   : 0;
}

void jp_warm_timer_end(struct jp_warm_timer *timer)
{
    if (!timer->running)
        return;
    pthread_mutex_lock(&timer->mutex);
    timer->quitting = true;
    pthread_cond_signal(&timer->wake);
    pthread_mutex_unlock(&timer->mutex);
    pthread_join(timer->thread, NULL);
    pthread_cond_destroy(&timer->wake);
    pthread_mutex_destroy(&timer->mutex);
}
