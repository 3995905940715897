/* A descriptor of a profile's lock file. Its locks part two handles of one process too, and end
 * with the process: a forked child closes its copy, which would keep them alive. */
#ifndef JP_WARMSTART_LOCK_FILE_H
#define JP_WARMSTART_LOCK_FILE_H

#include "base/guarded_fd.h"

/* Start from {0}, and do not move it while it is open. */
struct jp_warm_lock_file {
    bool is_open;
    struct jp_guarded_fd file;
    struct jp_warm_lock_file *next;
};

/* `flags` is 0 or O_CREAT. False, with errno set, on failure. */
bool jp_warm_lock_file_open(struct jp_warm_lock_file *lock, const char *path, int flags,
                            struct stat *about);
void jp_warm_lock_file_close(struct jp_warm_lock_file *lock);

/* Takes or releases (F_WRLCK, F_UNLCK) one byte, without waiting. */
bool jp_warm_lock_byte(const struct jp_warm_lock_file *lock, uint64_t offset, short type);

#endif
