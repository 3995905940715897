/* The host's calls that go wrong in a process with a second thread. */
#include "preload/preload.h"

#include <dlfcn.h>
#include <errno.h>
#include <grp.h>
#include <jitprof/common.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Where a call fails as it does for a process with threads, makes it again without ours. */
static int retry_alone(long number, int first, int second)
{
    long result = syscall(number, first, second);
    if (result == 0 || (errno != EINVAL && errno != EUSERS))
        return (int)result;
    struct jp_absence absence = jp_step_aside();
    result = syscall(number, first, second);
    jp_step_back(absence);
    return (int)result;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
JITPROF_API int unshare(int flags)
{
    return retry_alone(SYS_unshare, flags, 0);
}

JITPROF_API int setns(int fd, int type)
{
    return retry_alone(SYS_setns, fd, type);
}

/* libc has each thread repeat a change of identity, and aborts if one of them fails. Ours would,
 * since it lacks the capabilities that the host has kept or raised for its own thread. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the lists bring their own */
#define CALL_ALONE(name, parameters, arguments)                             \
    JITPROF_API int name parameters                                         \
    {                                                                       \
        int(*real) parameters = (int(*) parameters)dlsym(RTLD_NEXT, #name); \
        struct jp_absence absence = jp_step_aside();                        \
        int result = real arguments;                                        \
        jp_step_back(absence);                                              \
        return result;                                                      \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

CALL_ALONE(setuid, (uid_t user), (user))
CALL_ALONE(setgid, (gid_t group), (group))
CALL_ALONE(seteuid, (uid_t user), (user))
CALL_ALONE(setegid, (gid_t group), (group))
CALL_ALONE(setreuid, (uid_t user, uid_t effective), (user, effective))
CALL_ALONE(setregid, (gid_t group, gid_t effective), (group, effective))
CALL_ALONE(setresuid, (uid_t user, uid_t effective, uid_t saved), (user, effective, saved))
CALL_ALONE(setresgid, (gid_t group, gid_t effective, gid_t saved), (group, effective, saved))
CALL_ALONE(setgroups, (size_t count, const gid_t *groups), (count, groups))
CALL_ALONE(initgroups, (const char *user, gid_t group), (user, group))
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
