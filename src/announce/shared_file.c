#include "announce/shared_file.h"

#include "announce/fence.h"
#include "announce/neighbours.h"
#include "announce/size_signal.h"
#include "base/clock.h"
#include "base/file.h"

#include <fcntl.h>
#include <unistd.h>

#define APPEND (O_RDWR | O_APPEND)
#define REVIEW_PERIOD (100 * JP_MILLISECOND)

static bool is_reusable(struct jp_shared_file *file, const struct stat *status,
                        const struct jp_shared_format *format, DIR *descriptors)
{
    if (status->st_nlink != 1 || status->st_uid != geteuid())
        return false;
    char head[512];
    ssize_t size = jp_read_at(file->descriptor.fd, head, sizeof head, 0);
    uint64_t address = size > 0 ? format->first_address((struct jp_span){head, (size_t)size}) : 0;
    return size == 0 || jp_neighbours_hold(descriptors, &file->descriptor) ||
           jp_neighbours_wrote(status, address);
}

static int claim(struct jp_shared_file *file, const struct jp_shared_format *format,
                 DIR *descriptors)
{
    /* A foreign writer may create the file between any two of these steps. */
    for (int attempt = 0; attempt < 4; attempt++) {
        struct stat status;
        file->size = 0;
        if (jp_descriptor_open(&file->descriptor, file->path, APPEND | O_CREAT | O_EXCL, &status))
            return 0;
        if (errno != EEXIST)
            break;
        if (lstat(file->path, &status) != 0)
            continue;
        if (status.st_uid != geteuid())
            return jp_fail(&jp_state.error, JITPROF_EPERM,
                           "cannot write %s: it belongs to another user", file->path);
        if (S_ISREG(status.st_mode) &&
            jp_descriptor_open(&file->descriptor, file->path, APPEND, &status)) {
            file->size = (uint64_t)status.st_size;
            if (is_reusable(file, &status, format, descriptors))
                return 0;
            jp_guarded_fd_close(&file->descriptor);
        }
        if (unlink(file->path) != 0 && errno != ENOENT)
            break;
    }
    return jp_fail_errno(&jp_state.error, "cannot create %s", file->path);
}

int jp_shared_file_open(struct jp_shared_file *file, const struct jp_shared_format *format)
{
    DIR *descriptors = jp_neighbours_lock();
    int status = claim(file, format, descriptors);
    if (status == 0)
        file->descriptor.fd = jp_fence_off(file->descriptor.fd);
    if (status == 0 && format->prepare)
        status = format->prepare(file);
    if (status)
        jp_shared_file_close(file);
    jp_neighbours_unlock(descriptors);
    return status;
}

/* Cuts off a torn record, unless another writer has appended since. Sets errno to the cause. */
static void take_back(const struct jp_shared_file *file, long written)
{
    struct stat status;
    int fd = file->descriptor.fd;
    off_t end = lseek(fd, 0, SEEK_CUR);
    if (!jp_descriptor_check(&file->descriptor))
        return;
    if (fstat(fd, &status) != 0 || status.st_size != end || ftruncate(fd, end - written) == 0)
        errno = (uint64_t)end >= jp_file_size_limit() ? EFBIG : ENOSPC;
}

/* The fence and the caught signal make a write safe with no check before it. Only a host that
 * raises its limit on descriptors, or resets the signal, undoes them, so they are seldom reviewed.
 */
static bool is_sound(struct jp_shared_file *file)
{
    uint64_t now = jp_clock(CLOCK_MONOTONIC_COARSE);
    if (JP_UNLIKELY(now >= file->next_review)) {
        file->next_review = now + REVIEW_PERIOD;
        file->fenced = jp_is_fenced_off(file->descriptor.fd);
        jp_size_signal_catch();
    } else if (file->fenced) {
        return true;
    }
    return jp_descriptor_check(&file->descriptor);
}

int jp_shared_file_flush(struct jp_shared_file *file)
{
    if (file->pending.failed)
        return jp_fail(&jp_state.error, JITPROF_ENOMEM, "cannot write %s: out of memory",
                       file->path);
    if (file->pending.size == 0)
        return 0;
    if (!is_sound(file))
        return jp_fail_to_write(file->path);
    long written;
    do
        written = jp_write_unsignalled(file->descriptor.fd, jp_buffer_span(&file->pending));
    while (written == -EINTR);
    if (JP_UNLIKELY(written != (long)file->pending.size)) {
        if (written >= 0)
            take_back(file, written);
        else
            errno = (int)-written;
        return jp_fail_to_write(file->path);
    }
    jp_buffer_clear(&file->pending);
    if (JP_UNLIKELY(file->pending.capacity > JP_MIB))
        jp_buffer_free(&file->pending);
    return 0;
}

void jp_shared_file_close(struct jp_shared_file *file)
{
    jp_guarded_fd_close(&file->descriptor);
    jp_buffer_free(&file->pending);
    /* If the other file is still open, it catches the signal again at its next review. */
    jp_size_signal_release();
    file->next_review = 0;
}

void jp_shared_file_conclude(struct jp_shared_file *file, struct jp_span bytes)
{
    DIR *descriptors = jp_neighbours_lock();
    ino_t inode = file->descriptor.inode;
    struct stat status;
    if (descriptors && jp_descriptor_open(&file->descriptor, file->path, APPEND, &status) &&
        status.st_ino == inode && !jp_neighbours_hold(descriptors, &file->descriptor)) {
        jp_put_span(&file->pending, bytes);
        jp_shared_file_flush(file);
    }
    jp_shared_file_close(file);
    jp_neighbours_unlock(descriptors);
}
