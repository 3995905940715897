/* One recording of the in-process sampler, from its start to its stop: an engine, the collector
 * that drains it through the walker, and the process's recording. There is one at a time, and every
 * call needs the lock. */
#ifndef JP_SAMPLE_SESSION_H
#define JP_SAMPLE_SESSION_H

#include "base/error.h"
#include "sample/roster.h"

#include <jitprof/sampler.h>
#include <pthread.h>

/* All of it outlives the session. */
struct jp_session_host {
    struct jitprof_sampler_options options;
    struct jp_roster roster;
    struct jitprof_sampler_status status; /* the session keeps all but its path up to date */
};

struct jp_session_state;

int jp_session_start(struct jp_session_state **session, struct jp_session_host *host,
                     pthread_mutex_t *lock, const char *path, struct jp_error *error);
void jp_session_pause(struct jp_session_state *session, bool is_paused);

/* Call it after a thread was added to the roster, renamed or removed. */
int jp_session_update_thread(struct jp_session_state *session, uint32_t tid,
                             struct jp_error *error);

/* Both free the session. The first releases the lock for a while. The second is for a forked
 * child, and leaves the parent's recording alone. */
int jp_session_stop(struct jp_session_state *session, struct jp_error *error);
void jp_session_abandon(struct jp_session_state *session);

#endif
