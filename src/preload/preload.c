/* The library that `jitprof record` preloads where perf_event_open is refused (sample/courier.h).
 * Its host may never have expected a second thread, and must not notice ours. */
#include "preload/preload.h"

#include "base/clock.h"
#include "base/guarded_fd.h"
#include "base/lock.h"
#include "events/handover.h"
#include "sample/collector.h"
#include "sample/courier.h"
#include "sample/engine.h"
#include "sample/parcel.h"
#include "sample/proc.h"
#include "sample/timers.h"

#include <sched.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

/* While the recorder is this far behind, samples are left to the engine, which counts the loss. */
#define UNSENT_LIMIT (8 * JP_MIB)
#define SEND_PATIENCE_MICROSECONDS 20000
#define PATIENCE_AT_EXIT (2 * JP_SECOND)
#define CLOSE_RANGE_CALL 436 /* on every CPU; older headers lack both */
#define UNSHARE_FIRST 2

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char *folder;
static struct jp_counter_choice counter;
static struct jp_engine_options options = {.counters = &counter, .counter_count = 1};
static struct jp_collector collector;
static struct jp_engine *engine;
static struct jp_guarded_fd connection = {.fd = -1};
static struct jp_buffer unsent;
static size_t sent;                /* of the first parcel in it */
static pthread_key_t first_thread; /* has a value on that thread, so that we hear of its end */
static bool has_first_thread;

static void accept_event(struct jp_sink *self, const struct jp_event *event)
{
    (void)self;
    if (event->type != JP_EVENT_COUNTER)
        jp_parcel_put(&unsent, event);
}

static struct jp_sink sink = {accept_event};

/* Daemons close every descriptor that they inherit. */
static bool stay_connected(void)
{
    if (jp_guarded_fd_is_ours(&connection))
        return true;
    sent = 0;
    connection = jp_guard_fd(jp_courier_socket(folder, false));
    struct timeval patience = {0, SEND_PATIENCE_MICROSECONDS};
    return setsockopt(connection.fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) == 0;
}

/* Sends as much as the recorder takes in a moment. False if it is gone. */
static bool send_some(void)
{
    if (unsent.size == 0)
        return true;
    if (!stay_connected())
        return false;
    ssize_t size = send(connection.fd, unsent.data + sent, unsent.size - sent, MSG_NOSIGNAL);
    if (size < 0)
        return errno == EAGAIN || errno == EINTR || errno == EBADF;
    struct jp_span done = {unsent.data, sent + (size_t)size};
    size_t whole = 0;
    for (size_t next; (next = jp_parcel_size(jp_span_after(done, whole)));)
        whole += next;
    sent = done.size - whole;
    jp_parcels_drop(&unsent, whole);
    return true;
}

static void forget_all(void)
{
    if (engine)
        engine->ops->close(engine);
    engine = NULL;
    jp_guarded_fd_close(&connection);
    jp_buffer_free(&unsent);
}

static uint64_t collect(struct jp_collector *self)
{
    (void)self;
    if (engine && unsent.size < UNSENT_LIMIT)
        engine->ops->drain(engine, jp_now(), &sink);
    if (!send_some())
        forget_all();
    return engine ? engine->interval : 0;
}

/* Our thread opens files in /proc all the time. In the host's table of descriptors, it would take
 * the number that the host has just freed for its next open, and close one that the host has just
 * filled by dup2. So it gets a table of its own, with nothing in it but the connection. */
static void leave_descriptors_to_host(void)
{
    if (has_first_thread && connection.fd > 0 &&
        syscall(CLOSE_RANGE_CALL, connection.fd + 1, ~0U, UNSHARE_FIRST) == 0)
        syscall(CLOSE_RANGE_CALL, 0, connection.fd - 1, 0);
}

/* With the lock held, as for the next two. */
static void start_sampling(void)
{
    struct jp_error error;
    stay_connected();
    collector = (struct jp_collector){collect, leave_descriptors_to_host, .lock = &lock};
    int status = jp_collector_start(&collector, &error);
    options.collector = collector.tid;
    if (status == 0 && jp_signal_engine_open(&engine, &options, &error) == 0)
        engine->ops->describe(engine, &sink);
    else
        jp_emit_note(&sink, "A process went unsampled, at least until its next exec: %s.",
                     error.message);
    send_some();
}

static void stop_sampling(void)
{
    if (engine) {
        engine->ops->stop(engine, &sink);
        engine->ops->close(engine);
    }
    engine = NULL;
    for (uint64_t end = jp_now() + PATIENCE_AT_EXIT; unsent.size && jp_now() < end && send_some();)
        continue;
}

/* `parent` is 0 after an exec. */
static void start(uint32_t parent, uint32_t parent_tid)
{
    struct jp_buffer text = {0};
    options.pid = (uint32_t)getpid();
    struct jp_task task = {jp_proc_thread_name(options.pid, options.pid, &text), parent,
                           parent_tid};
    jp_emit(&sink, &(struct jp_event){parent ? JP_EVENT_FORK : JP_EVENT_EXEC, options.pid,
                                      options.pid, jp_now(), .task = task});
    jp_buffer_free(&text);
    has_first_thread = pthread_setspecific(first_thread, &first_thread) == 0;
    /* A child often resets every signal before it calls exec. Any other would then kill it. */
    bool is_safe = !parent || jp_harmless_signal_is_free();
    if (!is_safe)
        jp_emit_note(&sink, "A forked child that handles SIGURG went unsampled until its exec.");
    if (!send_some())
        forget_all();
    else if (is_safe)
        start_sampling();
}

/* The kernel lets go of a thread a moment after pthread_join has returned. */
static void await_removal(uint32_t tid)
{
    for (uint64_t end = jp_now() + PATIENCE_AT_EXIT;
         syscall(SYS_tgkill, options.pid, tid, 0) == 0 && jp_now() < end;)
        sched_yield();
}

struct jp_absence jp_step_aside(void)
{
    struct jp_absence absence = {.is_ours = options.pid == (uint32_t)getpid()};
    if (!absence.is_ours)
        return absence;
    int saved_errno = errno;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &absence.cancel_state);
    pthread_mutex_lock(&lock);
    absence.was_sampling = engine;
    if (absence.was_sampling) {
        stop_sampling();
        jp_collector_end(&collector);
        await_removal(collector.tid);
    }
    pthread_mutex_unlock(&lock);
    errno = saved_errno;
    return absence;
}

void jp_step_back(struct jp_absence absence)
{
    if (!absence.is_ours)
        return;
    int saved_errno = errno;
    pthread_mutex_lock(&lock);
    if (absence.was_sampling)
        start_sampling();
    pthread_mutex_unlock(&lock);
    pthread_setcancelstate(absence.cancel_state, NULL);
    errno = saved_errno;
}

/* After a pthread_exit there, our thread may be the last. It then runs the host's exit handlers,
 * which need the host's descriptors. */
static void outlive_first_thread(void *unused)
{
    (void)unused;
    struct jp_absence absence = jp_step_aside();
    has_first_thread = false;
    jp_step_back(absence);
}

static uint32_t forking_tid;

static void before_fork(void)
{
    pthread_mutex_lock(&lock);
    forking_tid = jp_own_tid();
}

static void after_fork_in_parent(void)
{
    pthread_mutex_unlock(&lock);
}

static void after_fork_in_child(void)
{
    int saved_errno = errno;
    bool was_sampling = engine;
    forget_all();
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (was_sampling)
        start(options.pid, forking_tid);
    pthread_mutex_unlock(&lock);
    errno = saved_errno;
}

static bool read_settings(void)
{
    struct jp_span text = jp_span_of(secure_getenv(JP_COURIER_VARIABLE));
    const char *place = secure_getenv(JP_HANDOVER_VARIABLE);
    uint64_t stack_size;
    counter = jp_cpu_time_counter(1);
    if (!place || !jp_take_decimal(&text, &counter.period) || counter.period == 0 ||
        !jp_take_prefix(&text, " ") || !jp_take_decimal(&text, &stack_size))
        return false;
    options.stack_size = (uint32_t)stack_size;
    return (folder = strdup(place));
}

__attribute__((constructor)) static void start_at_load(void)
{
    int saved_errno = errno;
    if (read_settings() && pthread_key_create(&first_thread, outlive_first_thread) == 0) {
        pthread_mutex_lock(&lock);
        start(0, 0);
        pthread_mutex_unlock(&lock);
        /* After the first allocation, so that a host's own allocator is ready in a child before
         * we are called there. */
        pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    }
    errno = saved_errno;
}

/* A child of vfork or clone that calls exit shares our state, but must leave it alone. */
__attribute__((destructor)) static void stop_at_exit(void)
{
    if (options.pid != (uint32_t)getpid() || !jp_lock_soon(&lock))
        return;
    stop_sampling();
    forget_all();
    pthread_mutex_unlock(&lock);
}
