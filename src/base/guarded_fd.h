/* A descriptor in a process whose host may close it, and give its number to another file. */
#ifndef JP_BASE_GUARDED_FD_H
#define JP_BASE_GUARDED_FD_H

#include "base/file.h"

#include <fcntl.h>
#include <sys/sysmacros.h>

struct jp_guarded_fd {
    int fd; /* negative if there is none */
    dev_t device;
    ino_t inode;
};

/* It asks for no times, since Linux makes the next write dearer once they have been seen. Old
 * seccomp filters refuse statx, and older C libraries lack it. */
static inline struct jp_guarded_fd jp_guard_fd(int fd)
{
#ifdef STATX_INO
    struct statx few;
    if (fd >= 0 && statx(fd, "", AT_EMPTY_PATH, STATX_INO, &few) == 0)
        return (struct jp_guarded_fd){fd, makedev(few.stx_dev_major, few.stx_dev_minor),
                                      few.stx_ino};
#endif
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return (struct jp_guarded_fd){.fd = fd};
    return (struct jp_guarded_fd){fd, status.st_dev, status.st_ino};
}

static inline bool jp_guarded_fd_is_ours(const struct jp_guarded_fd *guarded)
{
    struct jp_guarded_fd now = jp_guard_fd(guarded->fd);
    return now.inode && now.inode == guarded->inode && now.device == guarded->device;
}

/* Leaves the number alone if it has become another file's. */
static inline void jp_guarded_fd_close(struct jp_guarded_fd *guarded)
{
    if (jp_guarded_fd_is_ours(guarded))
        jp_close(&guarded->fd);
    guarded->fd = -1;
}

#endif
