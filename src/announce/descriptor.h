/* A descriptor in a process whose host may close it, and give its number to another file. */
#ifndef JP_ANNOUNCE_DESCRIPTOR_H
#define JP_ANNOUNCE_DESCRIPTOR_H

#include "base/span.h"

#include <sys/stat.h>

struct jp_descriptor {
    bool open;
    int fd;
    dev_t device;
    ino_t inode;
};

/* Opens a regular file, not through a symbolic link, at a high number. A new one has mode 0600.
 * False with errno set. */
bool jp_descriptor_open(struct jp_descriptor *file, const char *path, int flags,
                        struct stat *status);

static inline bool jp_descriptor_is(const struct jp_descriptor *file, const struct stat *status)
{
    return status->st_dev == file->device && status->st_ino == file->inode;
}

/* Whether it still leads to the same file. If not, errno is EBADF. */
bool jp_descriptor_check(const struct jp_descriptor *file);

/* Leaves the number alone if it has become another file's. */
void jp_descriptor_close(struct jp_descriptor *file);

/* The size that this process may give a file; UINT64_MAX for any. */
uint64_t jp_file_size_limit(void);

/* Explains errno in jp_state.error, and returns its status. */
int jp_fail_to_write(const char *path);

#endif
