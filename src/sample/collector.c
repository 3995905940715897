#include "sample/collector.h"

#include "base/clock.h"
#include "base/thread.h"
#include "sample/proc.h"

#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#define THREAD_NAME "jitprof"
#define COMPANY_INTERVAL (500 * JP_MILLISECOND)

/* The first thread stays listed, as a zombie, after pthread_exit. Other collectors are no company,
 * or two would wait for each other. */
static bool is_alone(void)
{
    uint32_t pid = (uint32_t)getpid();
    struct jp_buffer text = {0};
    struct jp_tids tids = {0};
    if (jp_span_starts(jp_proc_field(jp_proc_read(pid, "status", &text), "State:"), "Z"))
        jp_proc_threads(pid, &tids);
    bool alone = tids.list.count > 0;
    JP_EACH (tid, &tids.list)
        alone = alone &&
                (*tid == pid || jp_span_is(jp_proc_thread_name(pid, *tid, &text), THREAD_NAME));
    JP_ARRAY_FREE(&tids.list);
    jp_buffer_free(&text);
    return alone;
}

static void *run(void *argument)
{
    struct jp_collector *collector = argument;
    prctl(PR_SET_NAME, THREAD_NAME, 0, 0, 0);
    if (collector->prepare)
        collector->prepare();
    __atomic_store_n(&collector->tid, jp_own_tid(), __ATOMIC_RELEASE);
    pthread_mutex_lock(collector->lock);
    uint64_t last_company = jp_now();
    for (uint64_t rest; !collector->must_end && (rest = collector->collect(collector));) {
        uint64_t now = jp_now();
        if (now - last_company > COMPANY_INTERVAL) {
            if (is_alone())
                break;
            last_company = now;
        }
        struct timespec deadline = jp_timespec(now + rest);
        pthread_cond_timedwait(&collector->changed, collector->lock, &deadline);
    }
    pthread_mutex_unlock(collector->lock);
    return NULL;
}

/* In a PID namespace that kept the outer /proc, our own number names some other process there. */
static bool has_own_proc(void)
{
    char text[32];
    ssize_t size = readlink("/proc/self", text, sizeof text);
    struct jp_span link = {text, size < 0 ? 0 : (size_t)size};
    uint64_t pid;
    return jp_take_decimal(&link, &pid) && pid == (uint64_t)getpid();
}

int jp_collector_start(struct jp_collector *collector, struct jp_error *error)
{
    if (!has_own_proc())
        return jp_fail(error, JITPROF_ENOTSUP, "sampling needs /proc, mounted for this process");
    jp_condition_init(&collector->changed);
    errno = jp_thread_create(&collector->thread, run, collector);
    if (errno)
        return jp_fail_errno(error, "cannot start the sampler's thread");
    /* A real-time thread that starts us must not pass its priority on. */
    pthread_setschedparam(collector->thread, SCHED_OTHER, &(struct sched_param){0});
    while (!__atomic_load_n(&collector->tid, __ATOMIC_ACQUIRE))
        nanosleep(&(struct timespec){0, 20 * JP_MICROSECOND}, NULL);
    return 0;
}

void jp_collector_wake(struct jp_collector *collector)
{
    pthread_cond_signal(&collector->changed);
}

void jp_collector_end(struct jp_collector *collector)
{
    if (!collector->tid)
        return;
    collector->must_end = true;
    jp_collector_wake(collector);
    pthread_mutex_unlock(collector->lock);
    /* As the last thread, it runs the exit handlers itself. */
    if (!pthread_equal(collector->thread, pthread_self()))
        pthread_join(collector->thread, NULL);
    pthread_mutex_lock(collector->lock);
    pthread_cond_destroy(&collector->changed);
}
