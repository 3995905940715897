#include "announce/shared_file.h"

#include "announce/direct_write.h"
#include "announce/neighbours.h"
#include "announce/state.h"
#include "base/clock.h"
#include "base/file.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#define APPEND (O_RDWR | O_APPEND)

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
    file->checks = (struct jp_ration){0};
    int status = claim(file, format, descriptors);
    if (status == 0 && format->prepare)
        status = format->prepare(file);
    if (status)
        jp_shared_file_close(file);
    jp_neighbours_unlock(descriptors);
    return status;
}

JP_ALWAYS_INLINE long append(const struct jp_shared_file *file)
{
    long written;
    do
        written = jp_direct_write(file->descriptor.fd, file->pending.data, file->pending.size);
    while (written == -EINTR);
    return written;
}

/* A write at the limit raises SIGXFSZ, which would end the host. */
static long append_within_limit(const struct jp_shared_file *file)
{
    sigset_t fatal, before;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &before);
    long written = append(file);
    if (written == -EFBIG)
        syscall(SYS_rt_sigtimedwait, &fatal, NULL, &(struct timespec){0}, sizeof(uint64_t));
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return written;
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

/* The descriptor and the limit cost two more system calls, so their checks are rationed. A limit
 * that was set meanwhile only shortens a write, unless the file has reached it exactly, and limits
 * are multiples of 512 as a rule. */
static bool is_sound(struct jp_shared_file *file)
{
    if (!jp_ration_take(&file->checks, jp_clock(CLOCK_MONOTONIC_COARSE)) && file->size % 512 != 0)
        return true;
    file->limited = jp_file_size_limit() != UINT64_MAX;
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
    long written = file->limited ? append_within_limit(file) : append(file);
    if (JP_UNLIKELY(written != (long)file->pending.size)) {
        if (written >= 0)
            take_back(file, written);
        else
            errno = (int)-written;
        return jp_fail_to_write(file->path);
    }
    file->size += file->pending.size;
    jp_buffer_clear(&file->pending);
    if (JP_UNLIKELY(file->pending.capacity > JP_MIB))
        jp_buffer_free(&file->pending);
    return 0;
}

void jp_shared_file_close(struct jp_shared_file *file)
{
    jp_guarded_fd_close(&file->descriptor);
    jp_buffer_free(&file->pending);
}

void jp_shared_file_conclude(struct jp_shared_file *file, struct jp_span bytes)
{
    DIR *descriptors = jp_neighbours_lock();
    ino_t inode = file->descriptor.inode;
    struct stat status;
    if (descriptors && jp_descriptor_open(&file->descriptor, file->path, APPEND, &status) &&
        status.st_ino == inode && !jp_neighbours_hold(descriptors, &file->descriptor)) {
        jp_put_span(&file->pending, bytes);
        file->checks = (struct jp_ration){0};
        jp_shared_file_flush(file);
    }
    jp_shared_file_close(file);
    jp_neighbours_unlock(descriptors);
}
