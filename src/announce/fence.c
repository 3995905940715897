#include "announce/fence.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

/* For two files in each of four copies of the library. */
#define ROOM 8
/* A host with few descriptors needs them all. The kernel's table grows to the highest number in
 * use, and each fork copies it. */
#define LOWEST_LIMIT 256
#define HIGHEST_LIMIT 65536

/* Leaves in place a limit that another thread has set since `expected` was read. */
static bool swap_limit(struct rlimit expected, struct rlimit wanted)
{
    struct rlimit found;
    if (prlimit(0, RLIMIT_NOFILE, &wanted, &found) != 0)
        return false;
    if (found.rlim_cur == expected.rlim_cur)
        return true;
    prlimit(0, RLIMIT_NOFILE, &found, NULL);
    return false;
}

int jp_fence_off(int fd)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur < LOWEST_LIMIT ||
        limit.rlim_cur > HIGHEST_LIMIT)
        return fd;
    struct rlimit shut = {JP_MIN(limit.rlim_cur, limit.rlim_max - ROOM), limit.rlim_max};
    struct rlimit ajar = {shut.rlim_cur + ROOM, limit.rlim_max};
    if (!swap_limit(limit, ajar))
        return fd;
    int beyond = fcntl(fd, F_DUPFD_CLOEXEC, (int)shut.rlim_cur);
    swap_limit(ajar, beyond < 0 ? limit : shut);
    if (beyond < 0)
        return fd;
    close(fd);
    return beyond;
}

bool jp_is_fenced_off(int fd)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)fd >= limit.rlim_cur;
}
