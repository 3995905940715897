#include "support/injector.h"

#include <dirent.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define WRITE_STEP 100

bool without_exchange;

static _Atomic enum fault planned;
static atomic_int steps_left;
static const char *_Atomic first_failure;
static _Thread_local char changes[256];
static atomic_long allocations, mapped_pages, threads, timers;

void inject(enum fault fault, int step)
{
    steps_left = step;
    first_failure = "";
    changes[0] = '\0';
    planned = fault;
}

bool was_injected(void)
{
    planned = NO_FAULT;
    return steps_left < 0;
}

const char *injected_call(void)
{
    return first_failure;
}

const char *changes_to_disk(void)
{
    return changes;
}

struct holdings holdings(void)
{
    return (struct holdings){allocations, mapped_pages, threads, timers};
}

static bool take_step(const char *name, bool is_lasting, int number)
{
    int left = steps_left--;
    if (left == 0)
        first_failure = name;
    if (left > 0 || (left < 0 && !is_lasting))
        return false;
    errno = number;
    return true;
}

static bool call_fails(const char *name, const char *change)
{
    size_t used = strlen(changes);
    snprintf(changes + used, sizeof changes - used, "%s", change);
    enum fault fault = planned;
    if (fault != KILL && fault != IO_ERROR && fault != LASTING_ERROR)
        return false;
    bool fails = take_step(name, fault == LASTING_ERROR, EIO);
    if (fails && fault == KILL)
        raise(SIGKILL);
    return fails;
}

static bool allocation_fails(const char *name)
{
    enum fault fault = planned;
    return (fault == NO_MEMORY || fault == LASTING_NO_MEMORY) &&
           take_step(name, fault == LASTING_NO_MEMORY, ENOMEM);
}

static void *count_allocation(void *memory)
{
    allocations += memory != NULL;
    return memory;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define WRAPPER(type, name, ...)     \
    type __real_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__)
#define UNPACK(...) __VA_ARGS__
#define FILE_CALL(type, name, change, parameters, ...)                      \
    WRAPPER(type, name, UNPACK parameters)                                  \
    {                                                                       \
        return call_fails(#name, change) ? -1 : __real_##name(__VA_ARGS__); \
    }
#define ALLOCATION(type, name, parameters, ...)                                               \
    WRAPPER(type, name, UNPACK parameters)                                                    \
    {                                                                                         \
        return allocation_fails(#name) ? NULL : count_allocation(__real_##name(__VA_ARGS__)); \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* Linux passes the optional last argument of open and the like as it would a fixed one. */
FILE_CALL(int, open64, "", (const char *path, int flags, mode_t mode), path, flags, mode)
FILE_CALL(int, openat64, "", (int at, const char *path, int flags, mode_t mode), at, path, flags,
          mode)
FILE_CALL(int, mkostemp64, "", (char *path, int flags), path, flags)
FILE_CALL(int, memfd_create, "", (const char *name, unsigned flags), name, flags)
FILE_CALL(int, fcntl64, "", (int fd, int command, void *argument), fd, command, argument)
FILE_CALL(int, flock, "", (int fd, int operation), fd, operation)
FILE_CALL(ssize_t, read, "", (int fd, void *bytes, size_t size), fd, bytes, size)
FILE_CALL(ssize_t, pread64, "", (int fd, void *bytes, size_t size, off_t at), fd, bytes, size, at)
FILE_CALL(ssize_t, write, "write ", (int fd, const void *bytes, size_t size), fd, bytes,
          size > WRITE_STEP ? WRITE_STEP : size)
FILE_CALL(ssize_t, pwrite64, "", (int fd, const void *bytes, size_t size, off_t at), fd, bytes,
          size, at)
FILE_CALL(off_t, lseek64, "", (int fd, off_t offset, int whence), fd, offset, whence)
FILE_CALL(int, ftruncate64, "", (int fd, off_t size), fd, size)
FILE_CALL(int, fsync, "fsync ", (int fd), fd)
FILE_CALL(int, fchmod, "", (int fd, mode_t mode), fd, mode)
FILE_CALL(int, stat64, "", (const char *path, void *status), path, status)
FILE_CALL(int, lstat64, "", (const char *path, void *status), path, status)
FILE_CALL(int, fstatat64, "", (int at, const char *path, void *status, int flags), at, path, status,
          flags)
FILE_CALL(int, statx, "", (int at, const char *path, int flags, unsigned mask, void *status), at,
          path, flags, mask, status)
FILE_CALL(ssize_t, readlink, "", (const char *path, char *text, size_t size), path, text, size)
FILE_CALL(int, rename, "rename ", (const char *from, const char *to), from, to)
FILE_CALL(int, renameat2, "exchange ",
          (int at, const char *from, int to_at, const char *to, unsigned flags), at, from, to_at,
          to, without_exchange ? ~0U : flags)
FILE_CALL(int, unlink, "", (const char *path), path)
FILE_CALL(int, mkdir, "", (const char *path, mode_t mode), path, mode)
FILE_CALL(int, epoll_create1, "", (int flags), flags)
FILE_CALL(int, epoll_ctl, "", (int poller, int operation, int fd, void *event), poller, operation,
          fd, event)

/* The libraries close a descriptor only once they know that it is still theirs. So the ways to ask
 * stay open: fstat does not fail for good, and PERF_EVENT_IOC_ID not at all. */
WRAPPER(int, fstat64, int fd, void *status)
{
    return planned == IO_ERROR && call_fails("fstat64", "") ? -1 : __real_fstat64(fd, status);
}

WRAPPER(int, ioctl, int fd, unsigned long request, void *argument)
{
    return request != PERF_EVENT_IOC_ID && call_fails("ioctl", "")
               ? -1
               : __real_ioctl(fd, request, argument);
}

WRAPPER(DIR *, opendir, const char *path)
{
    return call_fails("opendir", "") ? NULL : __real_opendir(path);
}

WRAPPER(char *, getcwd, char *path, size_t size)
{
    return call_fails("getcwd", "") ? NULL : __real_getcwd(path, size);
}

static long pages_of(size_t size)
{
    return ((long)size + getpagesize() - 1) / getpagesize();
}

WRAPPER(void *, mmap64, void *at, size_t size, int protection, int flags, int fd, off_t offset)
{
    void *memory = call_fails("mmap64", "")
                       ? MAP_FAILED
                       : __real_mmap64(at, size, protection, flags, fd, offset);
    mapped_pages += memory == MAP_FAILED || flags & MAP_FIXED ? 0 : pages_of(size);
    return memory;
}

WRAPPER(int, munmap, void *memory, size_t size)
{
    mapped_pages -= pages_of(size);
    return __real_munmap(memory, size);
}

WRAPPER(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes,
        void *(*run)(void *), void *argument)
{
    int failure = call_fails("pthread_create", "")
                      ? EIO
                      : __real_pthread_create(thread, attributes, run, argument);
    threads += !failure;
    return failure;
}

WRAPPER(int, pthread_join, pthread_t thread, void **result)
{
    threads--;
    return __real_pthread_join(thread, result);
}

WRAPPER(long, syscall, long number, long a, long b, long c, long d, long e, long f)
{
    if ((number == SYS_perf_event_open && call_fails("perf_event_open", "")) ||
        (number == SYS_timer_create && call_fails("timer_create", "")))
        return -1;
    long result = __real_syscall(number, a, b, c, d, e, f);
    if (result == 0)
        timers += (number == SYS_timer_create) - (number == SYS_timer_delete);
    return result;
}

ALLOCATION(void *, malloc, (size_t size), size)
ALLOCATION(void *, calloc, (size_t count, size_t size), count, size)
ALLOCATION(void *, aligned_alloc, (size_t alignment, size_t size), alignment, size)
ALLOCATION(char *, strdup, (const char *text), text)
ALLOCATION(char *, strndup, (const char *text, size_t size), text, size)

WRAPPER(void *, realloc, void *old, size_t size)
{
    void *memory = allocation_fails("realloc") ? NULL : __real_realloc(old, size);
    return old ? memory : count_allocation(memory);
}

WRAPPER(void, free, void *memory)
{
    allocations -= memory != NULL;
    __real_free(memory);
}
