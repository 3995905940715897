/* Whole reads and writes. Every descriptor is close-on-exec. */
#ifndef JP_BASE_FILE_H
#define JP_BASE_FILE_H

#include "base/buffer.h"
#include "base/error.h"

#include <sys/stat.h>
#include <sys/types.h>

/* False, with errno set, unless every byte was written. */
bool jp_write_all(int fd, struct jp_span bytes);

/* Reads `size` bytes at `offset`, or fewer at the end of the file. -1 with errno on failure. */
ssize_t jp_read_at(int fd, void *bytes, size_t size, uint64_t offset);

/* Appends a file or pipe to `contents`, refusing more than `limit` bytes. */
int jp_read_file(const char *path, size_t limit, struct jp_buffer *contents,
                 struct jp_error *error);
int jp_read_fd(int fd, const char *name, size_t limit, struct jp_buffer *contents,
               struct jp_error *error);

/* Opens a regular file, and never waits on a FIFO or device. `folder` and `flags` are as for
 * openat. Returns the descriptor, or -1 with errno set (EISDIR or ENXIO for other kinds). */
int jp_open_regular(int folder, const char *path, int flags, struct stat *status);

/* Where temporary files go: TMPDIR, or /tmp. */
const char *jp_temporary_folder(void);

/* A new file there that has no name, and vanishes when it is closed. -1 with errno on failure. */
int jp_open_scratch(void);

/* Moves a descriptor to a high number, where a host that closes and reopens its own is unlikely to
 * land. Returns the number to use from now on. A negative one is passed through with its errno. */
int jp_fd_raise(int fd);

/* Closes `*fd` unless it is negative, and sets it to -1. Preserves errno. */
void jp_close(int *fd);

#endif
