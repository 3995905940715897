#include "sample/sampler.h"

#include "announce/state.h"
#include "base/lock.h"
#include "base/sized.h"
#include "events/handover.h"
#include "sample/proc.h"
#include "sample/session.h"

#include <limits.h>

struct jitprof_sampler {
    struct jp_session_host host;
    char path[PATH_MAX];
};

/* `calls` keeps API calls apart, and is taken first. `lock` guards what the collector uses too; a
 * stop releases it while it waits for that thread. */
static pthread_mutex_t calls = PTHREAD_MUTEX_INITIALIZER, lock = PTHREAD_MUTEX_INITIALIZER;
static struct jp_session_state *session;
static struct jitprof_sampler *active; /* whose session that is */

static void before_fork(void)
{
    pthread_mutex_lock(&lock);
}

static void after_fork_in_parent(void)
{
    pthread_mutex_unlock(&lock);
}

/* The roster needs no care: its threads are not in the child, and are pruned at the next start. */
static void after_fork_in_child(void)
{
    if (session)
        jp_session_abandon(session);
    session = NULL;
    active = NULL;
    calls = lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

static void watch_forks(void)
{
    /* The collector takes the recording's lock while it holds ours. A fork must do the same, and
     * takes them in the reverse order of their registration. */
    jp_state_init();
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

/* What surrounds each call. */
struct call {
    struct jitprof_sampler *sampler;
    int saved_errno, cancel_state;
    struct jp_error error;
};

static void enter(struct call *call, struct jitprof_sampler *sampler)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    call->sampler = sampler;
    call->saved_errno = errno;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &call->cancel_state);
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&calls);
    pthread_mutex_lock(&lock);
}

static int leave_quietly(struct call *call, int status)
{
    pthread_mutex_unlock(&lock);
    pthread_mutex_unlock(&calls);
    pthread_setcancelstate(call->cancel_state, NULL);
    errno = call->saved_errno;
    return status;
}

static void log_error(const struct jitprof_sampler_options *options, const struct jp_error *error)
{
    if (options->log)
        options->log(options->log_context, error->status, error->message);
    else
        jp_tap_log(error);
}

static int leave(struct call *call, int status)
{
    if (status)
        log_error(&call->sampler->host.options, &call->error);
    return leave_quietly(call, status);
}

static int check_options(const struct jitprof_sampler_options *options, struct jp_error *error)
{
    if (options->hertz > JITPROF_HERTZ_LIMIT)
        return jp_fail(error, JITPROF_ELIMIT, "%u Hz is above the sampler's limit of %d",
                       options->hertz, JITPROF_HERTZ_LIMIT);
    if (options->engine > JITPROF_ENGINE_SIGNAL ||
        options->flags > (JITPROF_SAMPLE_CHOSEN | JITPROF_SAMPLE_WALL))
        return jp_fail(error, JITPROF_EINVAL, "the sampler has no such engine or flag");
    return 0;
}

int jitprof_sampler_open(struct jitprof_sampler **sampler,
                         const struct jitprof_sampler_options *options)
{
    if (!sampler)
        return JITPROF_EINVAL;
    *sampler = NULL;
    struct jitprof_sampler_options ours;
    int status = jp_sized_read(&ours, sizeof ours, options), saved_errno = errno;
    struct jp_error error;
    if (status == 0 && (status = check_options(&ours, &error)) != 0)
        log_error(&ours, &error);
    if (status == 0 && !(*sampler = calloc(1, sizeof **sampler)))
        status = JITPROF_ENOMEM;
    if (*sampler)
        (*sampler)->host.options = ours;
    errno = saved_errno;
    return status;
}

void jitprof_sampler_close(struct jitprof_sampler *sampler)
{
    if (!sampler)
        return;
    jitprof_sampler_stop(sampler);
    jp_roster_free(&sampler->host.roster);
    free(sampler);
}

static uint32_t tid_of(uint64_t thread)
{
    return thread ? (uint32_t)JP_MIN(thread, UINT32_MAX) : jp_own_tid();
}

static int add_thread(struct jitprof_sampler *sampler, uint32_t tid, const char *name,
                      struct jp_error *error)
{
    struct jp_roster *roster = &sampler->host.roster;
    if (active != sampler && roster->members.count == roster->members.capacity)
        jp_roster_prune(roster);
    int status = jp_roster_add(roster, tid, name);
    if (status)
        return jp_fail(error, status, "cannot add thread %u: %s", tid, jitprof_strerror(status));
    if (active == sampler && (status = jp_session_update_thread(session, tid, error)) != 0)
        jp_roster_remove(roster, tid);
    return status;
}

int jitprof_sampler_add_thread(struct jitprof_sampler *sampler, uint64_t thread, const char *name)
{
    if (!sampler)
        return 0;
    struct call call;
    enter(&call, sampler);
    return leave(&call, add_thread(sampler, tid_of(thread), name, &call.error));
}

int jitprof_sampler_remove_thread(struct jitprof_sampler *sampler, uint64_t thread)
{
    if (!sampler)
        return 0;
    struct call call;
    enter(&call, sampler);
    uint32_t tid = tid_of(thread);
    jp_roster_remove(&sampler->host.roster, tid);
    return leave(&call,
                 active == sampler ? jp_session_update_thread(session, tid, &call.error) : 0);
}

static int start(struct jitprof_sampler *sampler, const char *path, struct jp_error *error)
{
    if (active)
        return jp_fail(error, JITPROF_ESTATE, "this process is being sampled already");
    if (secure_getenv(JP_HANDOVER_VARIABLE))
        return jp_fail(error, JITPROF_ESTATE, "`jitprof record` is sampling this process already");
    int status = jp_session_start(&session, &sampler->host, &lock, path, error);
    if (status == 0) {
        active = sampler;
        jp_tap_path(sampler->path, sizeof sampler->path);
    }
    return status;
}

int jitprof_sampler_start(struct jitprof_sampler *sampler, const char *path)
{
    if (!sampler)
        return 0;
    struct call call;
    enter(&call, sampler);
    return leave(&call, start(sampler, path, &call.error));
}

static int set_state(struct jitprof_sampler *sampler, enum jitprof_sampler_state state)
{
    if (!sampler)
        return 0;
    struct call call;
    enter(&call, sampler);
    if (active != sampler)
        return leave(&call, jp_fail(&call.error, JITPROF_ESTATE, "the sampler is not started"));
    if (sampler->host.status.state != state)
        jp_session_pause(session, state == JITPROF_SAMPLER_PAUSED);
    return leave(&call, 0);
}

int jitprof_sampler_pause(struct jitprof_sampler *sampler)
{
    return set_state(sampler, JITPROF_SAMPLER_PAUSED);
}

int jitprof_sampler_resume(struct jitprof_sampler *sampler)
{
    return set_state(sampler, JITPROF_SAMPLER_RUNNING);
}

static int stop(struct jp_error *error)
{
    int status = jp_session_stop(session, error);
    session = NULL;
    active = NULL;
    return status;
}

int jitprof_sampler_stop(struct jitprof_sampler *sampler)
{
    if (!sampler)
        return 0;
    struct call call;
    enter(&call, sampler);
    return leave(&call, active == sampler ? stop(&call.error) : 0);
}

int jitprof_sampler_get_status(struct jitprof_sampler *sampler,
                               struct jitprof_sampler_status *status)
{
    struct jitprof_sampler_status ours = {.path = ""};
    if (sampler) {
        struct call call;
        enter(&call, sampler);
        ours = sampler->host.status;
        ours.path = sampler->path;
        leave(&call, 0);
    }
    return jp_sized_write(status, &ours, sizeof ours);
}

static bool recording_is_free(void)
{
    bool is_free = jp_lock_wait(&jp_state.lock, JP_SECOND);
    if (is_free)
        jp_unlock(&jp_state.lock);
    return is_free;
}

/* At exit, and before the library is unloaded. If a lock is stuck, the file is usable as it is. */
__attribute__((destructor)) static void stop_at_exit(void)
{
    if (!jp_lock_soon(&calls))
        return;
    if (active && recording_is_free() && jp_lock_soon(&lock)) {
        stop(NULL);
        pthread_mutex_unlock(&lock);
    }
    pthread_mutex_unlock(&calls);
}

static struct jitprof_sampler for_record;

static int start_for_record(struct jp_error *error)
{
    struct call call;
    enter(&call, &for_record);
    return leave_quietly(&call, active ? 0 : start(&for_record, NULL, error));
}

static void stop_for_record(void)
{
    jitprof_sampler_stop(&for_record);
}

const struct jp_sampling jp_sampling_for_record = {start_for_record, stop_for_record};
