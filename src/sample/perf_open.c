#include "sample/perf_open.h"

#include "base/file.h"

#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int jp_perf_open_in_group(struct perf_event_attr *attributes, uint32_t tid, int cpu, int leader)
{
    return jp_fd_raise((int)syscall(SYS_perf_event_open, attributes, (pid_t)tid, cpu, leader,
                                    PERF_FLAG_FD_CLOEXEC));
}

int jp_perf_open(struct perf_event_attr *attributes, uint32_t tid, int cpu)
{
    return jp_perf_open_in_group(attributes, tid, cpu, -1);
}

bool jp_perf_is_refused(void)
{
    struct perf_event_attr attributes = {.size = sizeof attributes,
                                         .type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_TASK_CLOCK,
                                         .disabled = 1,
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1,
                                         .exclude_callchain_kernel = 1};
    int fd = jp_perf_open(&attributes, 0, -1);
    bool is_refused = fd < 0 && errno != EMFILE && errno != ENFILE;
    jp_close(&fd);
    return is_refused;
}

/* Negative levels, which refuse nothing, read as 0. */
static uint64_t paranoia(void)
{
    struct jp_buffer text = {0};
    jp_read_file("/proc/sys/kernel/perf_event_paranoid", 64, &text, NULL);
    struct jp_span rest = jp_buffer_span(&text);
    uint64_t level = 0;
    jp_take_decimal(&rest, &level);
    jp_buffer_free(&text);
    return level;
}

/* The kernel guards this link with the same test as it does sampling. */
static bool may_inspect(uint32_t pid)
{
    char path[64], target[1];
    snprintf(path, sizeof path, "/proc/%u/exe", pid);
    return readlink(path, target, sizeof target) >= 0 || errno != EACCES;
}

static int explain_refusal(int number, uint32_t pid, struct jp_error *error)
{
    if (!may_inspect(pid))
        return jp_fail(error, JITPROF_EPERM,
                       "cannot sample process %u: it belongs to another user, or is protected "
                       "from tracing",
                       pid);
    if (number == EACCES && paranoia() > 2)
        return jp_fail(error, JITPROF_EPERM,
                       "perf_event_open is refused: kernel.perf_event_paranoid is above 2");
    if (number != EACCES && prctl(PR_GET_SECCOMP, 0, 0, 0, 0) > 0)
        return jp_fail(error, JITPROF_EPERM,
                       "perf_event_open is refused by a seccomp filter, as in a default container");
    if (number == ENOSYS)
        return jp_fail(error, JITPROF_ENOTSUP, "this kernel has no perf_event_open");
    return jp_fail(error, JITPROF_EPERM, "perf_event_open is refused by a security policy: %s",
                   strerror(number));
}

int jp_perf_explain(int number, const char *counter, uint32_t pid, struct jp_error *error)
{
    switch (number) {
    case ESRCH:
        return jp_fail(error, JITPROF_ENOENT, "no process %u is running", pid);
    case EACCES:
    case EPERM:
    case ENOSYS:
        return explain_refusal(number, pid, error);
    case ENOENT:
    case ENODEV:
    case EOPNOTSUPP:
        return jp_fail(error, JITPROF_ENOTSUP, "this machine cannot sample %s", counter);
    case EMFILE:
        return jp_fail(error, JITPROF_ELIMIT,
                       "sampling process %u needs a descriptor per thread and CPU, which is more "
                       "than ulimit -n allows",
                       pid);
    default:
        errno = number;
        return jp_fail_errno(error, "cannot sample %s", counter);
    }
}
