#include "base/file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

bool jp_write_all(int fd, struct jp_span bytes)
{
    while (bytes.size) {
        ssize_t written = write(fd, bytes.data, bytes.size);
        if (written < 0 && errno != EINTR)
            return false;
        bytes = jp_span_after(bytes, written < 0 ? 0 : (size_t)written);
    }
    return true;
}

ssize_t jp_read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
    size_t done = 0;
    while (done < size) {
        ssize_t got = pread(fd, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return -1;
        done += got < 0 ? 0 : (size_t)got;
    }
    return (ssize_t)done;
}

int jp_read_fd(int fd, const char *name, size_t limit, struct jp_buffer *contents,
               struct jp_error *error)
{
    struct stat status;
    size_t expected = fstat(fd, &status) == 0 && status.st_size > 0 ? (size_t)status.st_size : 0;
    size_t before = contents->size;
    while (expected <= limit && contents->size - before <= limit) {
        char *room = jp_buffer_room(contents, contents->size == before ? expected + 4096 : 4096);
        if (!room)
            return jp_fail(error, JITPROF_ENOMEM, "cannot read %s: out of memory", name);
        ssize_t got = read(fd, room, contents->capacity - contents->size - 1);
        if (got == 0)
            return 0;
        if (got < 0 && errno != EINTR)
            return jp_fail_errno(error, "cannot read %s", name);
        contents->size += got < 0 ? 0 : (size_t)got;
    }
    return jp_fail(error, JITPROF_ELIMIT, "%s is larger than the limit of %zu bytes", name, limit);
}

int jp_read_file(const char *path, size_t limit, struct jp_buffer *contents, struct jp_error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return jp_fail_errno(error, "cannot open %s", path);
    int status = jp_read_fd(fd, path, limit, contents, error);
    jp_close(&fd);
    return status;
}

int jp_open_regular(int folder, const char *path, int flags, struct stat *status)
{
    int fd = openat(folder, path, flags | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0600);
    if (fd < 0)
        return -1;
    if (fstat(fd, status) == 0) {
        if (S_ISREG(status->st_mode))
            return fd;
        errno = S_ISDIR(status->st_mode) ? EISDIR : ENXIO;
    }
    jp_close(&fd);
    return -1;
}

const char *jp_temporary_folder(void)
{
    const char *folder = secure_getenv("TMPDIR");
    return folder && *folder == '/' ? folder : "/tmp";
}

int jp_open_scratch(void)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/jitprof-XXXXXX", jp_temporary_folder());
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    return fd;
}

int jp_fd_raise(int fd)
{
    struct rlimit limit;
    if (fd < 0 || getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return fd;
    /* Not higher still: the kernel's table grows to the highest number in use. */
    int lowest = (int)JP_MIN(limit.rlim_cur / 4 * 3, 768);
    int high = fd < lowest ? fcntl(fd, F_DUPFD_CLOEXEC, lowest) : -1;
    if (high < 0)
        return fd;
    close(fd);
    return high;
}

void jp_close(int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}
