#include "announce/descriptor.h"

#include "announce/state.h"
#include "base/file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

bool jp_descriptor_open(struct jp_descriptor *file, const char *path, int flags,
                        struct stat *status)
{
    int fd = jp_fd_raise(jp_open_regular(AT_FDCWD, path, flags | O_NOFOLLOW, status));
    if (fd >= 0)
        *file = (struct jp_descriptor){true, fd, status->st_dev, status->st_ino};
    return fd >= 0;
}

bool jp_descriptor_check(const struct jp_descriptor *file)
{
    struct stat status;
    if (file->open && fstat(file->fd, &status) == 0 && jp_descriptor_is(file, &status))
        return true;
    errno = EBADF;
    return false;
}

void jp_descriptor_close(struct jp_descriptor *file)
{
    if (jp_descriptor_check(file))
        close(file->fd);
    file->open = false;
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
