#include "announce/descriptor.h"

#include "announce/state.h"

#include <fcntl.h>
#include <sys/resource.h>

bool jp_descriptor_open(struct jp_guarded_fd *file, const char *path, int flags,
                        struct stat *status)
{
    *file = jp_guard_fd(jp_fd_raise(jp_open_regular(AT_FDCWD, path, flags | O_NOFOLLOW, status)));
    return file->fd >= 0;
}

bool jp_descriptor_check(const struct jp_guarded_fd *file)
{
    if (jp_guarded_fd_is_ours(file))
        return true;
    errno = EBADF;
    return false;
}

uint64_t jp_file_size_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? limit.rlim_cur
                                                                                   : UINT64_MAX;
}

int jp_fail_to_write(const char *path)
{
    if (errno == EBADF)
        return jp_fail(&jp_state.error, JITPROF_EIO,
                       "cannot write %s: the program has closed its descriptor", path);
    return jp_fail_errno(&jp_state.error, "cannot write %s", path);
}
