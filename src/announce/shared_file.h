/* A file with a name that anybody can predict, which every JIT in the process appends to: a perf
 * map or a jitdump. Start from {0}. Failures are explained in jp_state.error. */
#ifndef JP_ANNOUNCE_SHARED_FILE_H
#define JP_ANNOUNCE_SHARED_FILE_H

#include "announce/descriptor.h"
#include "base/buffer.h"

#include <limits.h>

struct jp_shared_file {
    char path[PATH_MAX];
    struct jp_guarded_fd descriptor;
    struct jp_buffer pending; /* whole records */
    uint64_t size;            /* when it was opened */
    uint64_t next_review;
    bool fenced; /* fence.h */
};

struct jp_shared_format {
    /* An address of code that the file names, from its first bytes; 0 if there is none. */
    uint64_t (*first_address)(struct jp_span head);
    /* Optional. Runs once the file is open, while no other copy of the library opens it. */
    int (*prepare)(struct jp_shared_file *file);
};

/* Opens `path`. What this process has written there is kept. A stale file, a link or a FIFO is
 * replaced, and another user's is refused. After a failure there is nothing to close. */
int jp_shared_file_open(struct jp_shared_file *file, const struct jp_shared_format *format);

/* Appends what is pending with one write: all of it, or nothing. */
int jp_shared_file_flush(struct jp_shared_file *file);

/* The same if much is pending, which bounds the memory that a large call needs. */
static inline int jp_shared_file_spill(struct jp_shared_file *file)
{
    bool due = file->pending.size >= 256 * JP_KIB || file->pending.failed;
    return due ? jp_shared_file_flush(file) : 0;
}

/* Drops what is pending. */
void jp_shared_file_close(struct jp_shared_file *file);

/* Appends `bytes` to a file that was closed, unless another writer in the process has it open. */
void jp_shared_file_conclude(struct jp_shared_file *file, struct jp_span bytes);

#endif
