#include "announce/state.h"

#include "announce/control.h"
#include "announce/landmarks.h"
#include "announce/neighbours.h"
#include "announce/outputs.h"
#include "base/clock.h"

#include <sys/syscall.h>
#include <unistd.h>

struct jp_state jp_state;

/* In this model the variable needs no allocation, and no call into the dynamic loader. musl cannot
 * dlopen a library that uses it. */
#ifdef __GLIBC__
__attribute__((tls_model("initial-exec")))
#endif
static _Thread_local uint32_t known_tid;

static uint32_t own_tid(void)
{
    if (JP_UNLIKELY(!known_tid))
        known_tid = (uint32_t)syscall(SYS_gettid);
    return known_tid;
}

void jp_enter(struct jitprof *caller, uint32_t needed)
{
    int saved_errno = errno;
    jp_lock(&jp_state.lock);
    jp_state.tid = own_tid();
    jp_state.caller = caller;
    jp_state.saved_errno = saved_errno;
    jp_state.status = 0;
    if (JP_UNLIKELY(jp_state.dormant & needed)) {
        jp_state.sampling_due = jp_state.dormant & needed & JITPROF_RECORD;
        jp_outputs_start(jp_state.dormant & needed);
    }
}

int jp_leave(void)
{
    int saved_errno = jp_state.saved_errno, status = jp_state.status;
    bool sampling_due = jp_state.sampling_due;
    jp_state.sampling_due = false;
    jp_unlock(&jp_state.lock);
    if (JP_UNLIKELY(sampling_due))
        jp_control_resume_sampling();
    errno = saved_errno;
    return status;
}

void jp_report_failure(int status)
{
    if (jp_state.status == 0)
        jp_state.status = status;
    /* Outputs are shared, so another handle's callback is better than none. */
    const struct jitprof *told = jp_state.caller;
    for (const struct jitprof *other = jp_state.handles; other; other = other->next)
        if (!told || !told->log)
            told = other;
    if (told && told->log) {
        int cancel = jp_forbid_cancel();
        told->log(told->log_context, status, jp_state.error.message);
        jp_restore_cancel(cancel);
    }
}

static void before_fork(void)
{
    jp_enter(NULL, 0);
}

static void in_parent(void)
{
    jp_leave();
}

static void in_child(void)
{
    jp_state.lock.overdue = 0;
    known_tid = 0;
    jp_state.pid = (uint32_t)getpid();
    jp_neighbours_note_birth();
    jp_landmarks_keep_thread(jp_state.tid, own_tid());
    jp_control_after_fork();
    jp_outputs_after_fork();
    jp_leave();
}

static void initialize(void)
{
    jp_state.pid = (uint32_t)getpid();
    jp_state.salt = jp_hash_mix((uintptr_t)&jp_state, jp_now());
    pthread_atfork(before_fork, in_parent, in_child);
}

void jp_state_init(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialize);
}
