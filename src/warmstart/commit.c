#include "warmstart/commit.h"

#include "base/clock.h"
#include "base/file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    LOCK_PATIENCE = 20, /* seconds; the holder may be stopped in a debugger */
    NAME_SIZE = PATH_MAX + 32
};

bool jp_warm_may_write(uint64_t size)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur)
        return true;
    errno = EFBIG;
    return false;
}

static int make_folders(const char *folder, struct jp_error *error)
{
    char path[PATH_MAX];
    for (const char *end = folder; (end = strchr(end + 1, '/'));) {
        snprintf(path, sizeof path, "%.*s", (int)(end - folder), folder);
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            return jp_fail_errno(error, "cannot create the folder %s", path);
    }
    return 0;
}

static int wait_for_lock(const struct jp_warm_commit *commit, struct jp_error *error)
{
    uint64_t deadline = jp_now() + LOCK_PATIENCE * JP_SECOND;
    while (!jp_warm_lock_byte(&commit->lock, 0, F_WRLCK)) {
        if (errno != EAGAIN && errno != EACCES)
            return jp_fail_errno(error, "cannot lock %s", commit->files->lock);
        if (jp_now() > deadline)
            return jp_fail(error, JITPROF_EIO, "another process has held %s for %d seconds",
                           commit->files->lock, LOCK_PATIENCE);
        struct timespec pause = jp_timespec(JP_MILLISECOND);
        nanosleep(&pause, NULL);
    }
    return 0;
}

int jp_warm_commit_begin(struct jp_warm_commit *commit, const struct jp_warm_files *files,
                         bool create, struct jp_error *error)
{
    struct stat about;
    int flags = create ? O_CREAT : 0;
    *commit = (struct jp_warm_commit){.files = files};
    if (!jp_warm_lock_file_open(&commit->lock, files->lock, flags, &about) && errno == ENOENT) {
        int status = create ? make_folders(files->folder, error) : 0;
        if (status || !create)
            return status;
        jp_warm_lock_file_open(&commit->lock, files->lock, flags, &about);
    }
    if (!commit->lock.is_open)
        return jp_fail_errno(error, "cannot open %s", files->lock);
    return wait_for_lock(commit, error);
}

void jp_warm_commit_end(struct jp_warm_commit *commit)
{
    /* Closing is not enough: a child that has yet to run, or to exec, shares the descriptor. */
    if (commit->lock.is_open)
        jp_warm_lock_byte(&commit->lock, 0, F_UNLCK);
    jp_warm_lock_file_close(&commit->lock);
}

/* Writes the new contents to disk under the name `draft`. Under the lock that name is fixed, so
 * that killed writers leave one draft at most. */
static int write_draft(const struct jp_warm_commit *commit, struct jp_span bytes,
                       char draft[NAME_SIZE], struct jp_error *error)
{
    const char *path = commit->files->main;
    if (commit->lock.is_open)
        snprintf(draft, NAME_SIZE, "%s.saving", path);
    else
        snprintf(draft, NAME_SIZE, "%s.saving-%d", path, (int)gettid());
    unlink(draft);
    int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    struct stat old;
    if (fd >= 0 && stat(path, &old) == 0)
        fchmod(fd, old.st_mode & 0777); /* fails only where files have no modes */
    bool written =
        fd >= 0 && jp_warm_may_write(bytes.size) && jp_write_all(fd, bytes) && fsync(fd) == 0;
    jp_close(&fd);
    return written ? 0 : jp_fail_errno(error, "cannot write %s", path);
}

static int move(const char *from, const char *to, struct jp_error *error)
{
    return rename(from, to) == 0 ? 0 : jp_fail_errno(error, "cannot rename %s to %s", from, to);
}

static int move_aside(const char *path, struct jp_error *error)
{
    char aside[NAME_SIZE];
    struct stat about;
    unsigned number = 0;
    do
        snprintf(aside, sizeof aside, "%s.damaged-%u", path, ++number);
    while (lstat(aside, &about) == 0);
    return errno == ENOENT ? move(path, aside, error)
                           : jp_fail_errno(error, "cannot examine %s", aside);
}

static int sync_folder(const char *folder, struct jp_error *error)
{
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool synced = fd >= 0 && (fsync(fd) == 0 || errno == EINVAL);
    jp_close(&fd);
    return synced ? 0 : jp_fail_errno(error, "cannot sync the folder %s", folder);
}

static int install(struct jp_warm_commit *commit, const char *draft, struct jp_error *error)
{
    int status = move(draft, commit->files->main, error);
    commit->replaced = !status;
    return status;
}

static int install_and_back_up(struct jp_warm_commit *commit, const char *draft,
                               struct jp_error *error)
{
    const struct jp_warm_files *files = commit->files;
    struct jp_buffer bytes = {0};
    int status = jp_warm_fetch(files->backup, &bytes, error);
    jp_buffer_free(&bytes);
    if (status == JITPROF_EFORMAT)
        status = move_aside(files->backup, error);
    /* A backup that is newer, or cannot be examined or moved, stays; it must not cost the save. */
    if (status && status != JITPROF_ENOENT)
        return install(commit, draft, error);
    if (renameat2(AT_FDCWD, draft, AT_FDCWD, files->main, RENAME_EXCHANGE) == 0) {
        commit->replaced = true;
        return move(draft, files->backup, error);
    }
    /* Not every file system can exchange. Between these two steps, a load finds the backup. */
    status = move(files->main, files->backup, error);
    return status ? status : install(commit, draft, error);
}

/* `old_status` is that of the main file: 0, JITPROF_ENOENT or JITPROF_EFORMAT. */
static int replace(struct jp_warm_commit *commit, int old_status, struct jp_span bytes,
                   struct jp_error *error)
{
    char draft[NAME_SIZE];
    int status = write_draft(commit, bytes, draft, error);
    if (!status && old_status == JITPROF_EFORMAT)
        status = move_aside(commit->files->main, error);
    if (!status)
        status =
            old_status ? install(commit, draft, error) : install_and_back_up(commit, draft, error);
    if (status)
        unlink(draft);
    return status ? status : sync_folder(commit->files->folder, error);
}

/* Whether the file is known to hold nothing that a save should have merged. */
static bool is_accounted_for(const struct jp_error *why)
{
    return !why->status || why->status == JITPROF_ENOENT || why->status == JITPROF_EFORMAT;
}

int jp_warm_commit(struct jp_warm_commit *commit, const struct jp_warm_load *old,
                   struct jp_warm_profile *profile, struct jp_error *error)
{
    const struct jp_error *obstacle = is_accounted_for(&old->main) ? &old->backup : &old->main;
    if (!is_accounted_for(obstacle) &&
        (obstacle == &old->main || obstacle->status != JITPROF_ENEWER))
        return jp_fail(error, obstacle->status, "%s", obstacle->message);
    if (!jp_warm_rank(profile))
        return jp_fail_memory(error);
    struct jp_buffer bytes = {0};
    jp_warm_encode(profile, &bytes);
    int status = 0;
    if (bytes.failed)
        status = jp_fail_memory(error);
    else if (old->main.status ||
             !jp_span_equal(jp_buffer_span(&bytes), jp_buffer_span(&old->bytes)))
        status = replace(commit, old->main.status, jp_buffer_span(&bytes), error);
    else /* The writer before may have died just short of this step. */
        status = sync_folder(commit->files->folder, error);
    jp_buffer_free(&bytes);
    return status;
}
