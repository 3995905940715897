#include "base/replacement.h"

#include "base/clock.h"
#include "base/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int create_temporary(struct jp_replacement *file, mode_t mode)
{
    struct jp_span target = jp_span_of(file->target);
    int folder_size = (int)(target.size - jp_span_basename(target).size);
    char *temporary;
    if (asprintf(&temporary, "%.*s.jitprof-%d-%" PRIx64, folder_size, file->target, getpid(),
                 jp_now()) < 0)
        return -1;
    int fd = open(temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd >= 0)
        file->temporary = temporary;
    else
        free(temporary);
    return fd;
}

/* Whatever the shell has redirected it to is not ours to replace. */
static bool names_a_descriptor(struct jp_span path)
{
    return jp_span_starts(path, "/dev/std") || jp_span_starts(path, "/dev/fd/") ||
           jp_span_starts(path, "/proc/self/fd/");
}

int jp_replacement_open(struct jp_replacement *file, const char *path, mode_t mode,
                        struct jp_error *error)
{
    *file = (struct jp_replacement){.fd = -1, .name = path};
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && (!S_ISREG(status.st_mode) || names_a_descriptor(jp_span_of(path)))) {
        file->fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
    } else if (exists ? faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0
                      : errno == ENOENT && *path) {
        file->target = exists ? realpath(path, NULL) : strdup(path);
        file->fd = file->target ? create_temporary(file, mode) : -1;
    }
    if (file->fd >= 0)
        return 0;
    int failure = jp_fail_errno(error, "cannot write %s", path);
    jp_replacement_close(file);
    return failure;
}

int jp_replacement_commit(struct jp_replacement *file, struct jp_error *error)
{
    if (file->temporary && rename(file->temporary, file->target) != 0)
        return jp_fail_errno(error, "cannot write %s", file->name);
    free(file->temporary);
    file->temporary = NULL;
    return 0;
}

void jp_replacement_close(struct jp_replacement *file)
{
    jp_close(&file->fd);
    if (file->temporary)
        unlink(file->temporary);
    free(file->temporary);
    free(file->target);
    file->temporary = file->target = NULL;
}
