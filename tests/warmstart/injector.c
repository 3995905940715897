#include "warmstart/injector.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/types.h>

bool without_exchange;

static enum fault planned;
static int steps_left;
static char changes[256];

void inject(enum fault fault, int step)
{
    planned = fault;
    steps_left = step;
    changes[0] = '\0';
}

bool was_injected(void)
{
    planned = NO_FAULT;
    return steps_left < 0;
}

const char *changes_to_disk(void)
{
    return changes;
}

static bool file_call_fails(const char *change)
{
    size_t used = strlen(changes);
    snprintf(changes + used, sizeof changes - used, "%s", change);
    if (planned == NO_FAULT || planned == NO_MEMORY || --steps_left >= 0)
        return false;
    if (planned == KILL)
        raise(SIGKILL);
    if (planned == IO_ERROR)
        planned = NO_FAULT;
    errno = EIO;
    return true;
}

static bool allocation_fails(void)
{
    return planned == NO_MEMORY && steps_left-- == 0;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define WRAP(type, name, parameters, ...) \
    type __real_##name parameters;        \
    type __wrap_##name parameters;        \
    type __wrap_##name parameters         \
    {                                     \
        return __VA_ARGS__;               \
    }
#define FILE_CALL(type, name, change, parameters, ...) \
    WRAP(type, name, parameters, file_call_fails(change) ? -1 : __real_##name(__VA_ARGS__))
#define ALLOCATION(name, parameters, ...) \
    WRAP(void *, name, parameters, allocation_fails() ? NULL : __real_##name(__VA_ARGS__))
/* NOLINTEND(bugprone-macro-parentheses) */

/* Linux passes the optional last argument of open and fcntl as it would a fixed one. */
FILE_CALL(int, open64, "", (const char *path, int flags, mode_t mode), path, flags, mode)
FILE_CALL(int, openat64, "", (int at, const char *path, int flags, mode_t mode), at, path, flags,
          mode)
FILE_CALL(int, fcntl64, "", (int fd, int command, void *argument), fd, command, argument)
FILE_CALL(ssize_t, pread64, "", (int fd, void *bytes, size_t size, off_t at), fd, bytes, size, at)
FILE_CALL(ssize_t, write, "write ", (int fd, const void *bytes, size_t size), fd, bytes,
          size > 100 ? 100 : size)
FILE_CALL(ssize_t, pwrite64, "", (int fd, const void *bytes, size_t size, off_t at), fd, bytes,
          size, at)
FILE_CALL(int, fsync, "fsync ", (int fd), fd)
FILE_CALL(int, fchmod, "", (int fd, mode_t mode), fd, mode)
FILE_CALL(int, rename, "rename ", (const char *from, const char *to), from, to)
FILE_CALL(int, unlink, "", (const char *path), path)
FILE_CALL(int, mkdir, "", (const char *path, mode_t mode), path, mode)
FILE_CALL(int, renameat2, "exchange ",
          (int at, const char *from, int to_at, const char *to, unsigned flags), at, from, to_at,
          to, without_exchange ? ~0U : flags)

ALLOCATION(malloc, (size_t size), size)
ALLOCATION(calloc, (size_t count, size_t size), count, size)
ALLOCATION(realloc, (void *old, size_t size), old, size)
ALLOCATION(aligned_alloc, (size_t alignment, size_t size), alignment, size)
