/* Replacing a profile on disk. Whenever the writer dies, the old or the new one is there, whole. */
#ifndef JP_WARMSTART_COMMIT_H
#define JP_WARMSTART_COMMIT_H

#include "warmstart/files.h"
#include "warmstart/lock_file.h"

/* A writer holds the lock from reading the old profile until the new one is in place. Start from
 * {0}. */
struct jp_warm_commit {
    const struct jp_warm_files *files;
    struct jp_warm_lock_file lock; /* not open if there is no lock file */
    bool replaced;                 /* the main file is the new one, even if a later step failed */
};

/* Waits for other writers. Creates the lock file, and its folders, if `create`; otherwise a profile
 * without one is taken to have no other writer. Call jp_warm_commit_end in any case. */
int jp_warm_commit_begin(struct jp_warm_commit *commit, const struct jp_warm_files *files,
                         bool create, struct jp_error *error);

/* Ranks the profile, and makes it the main file, durably. `old` was loaded under the lock. A good
 * main file becomes the backup, a damaged file is moved aside, and a newer one is never touched. */
int jp_warm_commit(struct jp_warm_commit *commit, const struct jp_warm_load *old,
                   struct jp_warm_profile *profile, struct jp_error *error);

void jp_warm_commit_end(struct jp_warm_commit *commit);

/* Whether a file may grow to `size` without the host getting SIGXFSZ. If not, errno is set. */
bool jp_warm_may_write(uint64_t size);

#endif
