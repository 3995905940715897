/* What one copy of the library knows, and the lock that guards it. Unless it says otherwise, every
 * function in this folder runs between jp_enter and jp_leave. */
#ifndef JP_ANNOUNCE_STATE_H
#define JP_ANNOUNCE_STATE_H

#include "announce/guest_facts.h"
#include "announce/lock.h"
#include "base/error.h"
#include "base/ranges.h"

#include <jitprof/jitprof.h>
#include <limits.h>
#include <pthread.h>

struct jitprof {
    uint32_t active; /* first, where jitprof_active reads it */
    uint32_t owner;  /* unique in the process; 0 in an unused handle */
    uint32_t source; /* enum jp_code_source */
    struct jitprof *next;
    jitprof_log_fn *log;
    void *log_context;
    struct jp_span prefix, module, guest_arch;
    char labels[3][JITPROF_LABEL_LIMIT]; /* the text of those three */
    struct jp_guest_facts guest_facts;
};

struct jp_state {
    struct jp_lock lock;
    /* The call in progress. */
    struct jitprof *caller; /* may be NULL */
    uint32_t tid;
    int saved_errno, status;
    struct jp_error error;

    uint32_t on;      /* a set of outputs (outputs.h) */
    uint32_t dormant; /* those that a forked child opens once it has something to say */
    bool record_wanted;
    bool sampling_due; /* a forked child has opened its recording */
    uint32_t pid;
    uint64_t salt; /* tells this copy's numbers from those of other copies in the process */
    struct jitprof *handles;
    struct jp_ranges live; /* live.h */
    uint64_t serial;       /* of the latest block */
    /* Each is empty for the default. */
    char directory[PATH_MAX], perfmap_directory[PATH_MAX], recorder_directory[PATH_MAX];
};

extern struct jp_state jp_state;

/* Without the lock: prepares for fork and exit. It precedes the first jp_enter. */
void jp_state_init(void);

/* Takes the lock, and opens those of the dormant outputs that are in `needed`. */
void jp_enter(struct jitprof *caller, uint32_t needed);

/* Releases the lock, restores errno, and returns the first status that the call reported. */
int jp_leave(void);

void jp_report_failure(int status);

/* Unless `status` is 0, logs jp_state.error and makes the call fail. Returns `status`. */
static inline int jp_report(int status)
{
    if (JP_UNLIKELY(status))
        jp_report_failure(status);
    return status;
}

#define jp_refuse(...) jp_report(jp_fail(&jp_state.error, JITPROF_EINVAL, __VA_ARGS__))

/* Stamps an event with the calling thread and `time`. */
static inline void jp_stamp(struct jp_event *event, uint64_t time)
{
    event->pid = jp_state.pid;
    event->tid = jp_state.tid;
    event->time = time;
}

/* A thread that was cancelled within a system call would leave the lock taken. */
static inline int jp_forbid_cancel(void)
{
    int before;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before);
    return before;
}

static inline void jp_restore_cancel(int before)
{
    pthread_setcancelstate(before, &before);
}

#endif
