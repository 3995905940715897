/* What the outputs that write files have in common. */
#ifndef JP_ANNOUNCE_DESCRIPTOR_H
#define JP_ANNOUNCE_DESCRIPTOR_H

#include "base/guarded_fd.h"

/* Opens a regular file, not through a symbolic link, at a high number. A new one has mode 0600.
 * False with errno set. */
bool jp_descriptor_open(struct jp_guarded_fd *file, const char *path, int flags,
                        struct stat *status);

/* Whether it still leads to the same file. If not, errno is EBADF. */
bool jp_descriptor_check(const struct jp_guarded_fd *file);

/* The size that this process may give a file; UINT64_MAX for any. */
uint64_t jp_file_size_limit(void);

/* Explains errno in jp_state.error, and returns its status. */
int jp_fail_to_write(const char *path);

#endif
