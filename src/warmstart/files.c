#include "warmstart/files.h"

#include "base/file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

enum {
    LINK_LIMIT = 40 /* as in the kernel */
};

static int folder_length(const char *path)
{
    return (int)(strlen(path) - jp_span_basename(jp_span_of(path)).size);
}

/* Sets `path` to `target`, as seen from the folder that `path` is in. False with errno set. */
static bool go_to(char path[PATH_MAX], const char *target)
{
    size_t start = target[0] == '/' ? 0 : (size_t)folder_length(path), size = strlen(target) + 1;
    if (start + size > PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    memcpy(path + start, target, size);
    return true;
}

/* Unlike realpath, this follows a link whose target does not exist yet. */
static bool resolve(const char *given, char path[PATH_MAX])
{
    char target[PATH_MAX];
    path[0] = '\0';
    if (given[0] != '/') {
        if (!getcwd(path, PATH_MAX - 1))
            return false;
        memcpy(path + strlen(path), "/", 2);
    }
    for (int links = 0; go_to(path, given); links++) {
        ssize_t size = links < LINK_LIMIT ? readlink(path, target, sizeof target - 1) : -1;
        if (size < 0)
            return true;
        target[size] = '\0';
        given = target;
    }
    return false;
}

int jp_warm_files_init(struct jp_warm_files *files, const char *path, struct jp_error *error)
{
    *files = (struct jp_warm_files){0};
    char main_path[PATH_MAX];
    if (jp_span_basename(jp_span_of(path)).size == 0)
        return jp_fail(error, JITPROF_EINVAL, "\"%s\" is not the name of a file", path);
    if (!resolve(path, main_path))
        return jp_fail_errno(error, "cannot resolve %s", path);
    const char *const suffixes[] = {"", ".bak", ".lock"};
    for (size_t i = 0; i < JP_LENGTH(suffixes); i++) {
        jp_put_text(&files->text, main_path);
        jp_put_bytes(&files->text, suffixes[i], strlen(suffixes[i]) + 1);
    }
    jp_put_bytes(&files->text, main_path, (size_t)folder_length(main_path));
    files->main = jp_buffer_text(&files->text);
    if (files->text.failed)
        return jp_fail_memory(error);
    files->backup = strchr(files->main, '\0') + 1;
    files->lock = strchr(files->backup, '\0') + 1;
    files->folder = strchr(files->lock, '\0') + 1;
    return 0;
}

void jp_warm_files_free(struct jp_warm_files *files)
{
    jp_buffer_free(&files->text);
}

/* Writers replace a profile and never append, so its size is final. */
static int read_bytes(int fd, size_t size, const char *path, struct jp_buffer *bytes,
                      struct jp_error *error)
{
    if (size > JP_WARM_FILE_LIMIT)
        return jp_fail(error, JITPROF_ELIMIT, "%s is too large for a warm-start profile", path);
    char *room = jp_buffer_room(bytes, size);
    if (!room)
        return jp_fail(error, JITPROF_ENOMEM, "cannot read %s: out of memory", path);
    ssize_t got = jp_read_at(fd, room, size, 0);
    if (got < 0)
        return jp_fail_errno(error, "cannot read %s", path);
    bytes->size = (size_t)got;
    return 0;
}

int jp_warm_fetch(const char *path, struct jp_buffer *bytes, struct jp_error *error)
{
    struct stat about;
    jp_buffer_clear(bytes);
    int fd = jp_open_regular(AT_FDCWD, path, O_RDONLY, &about);
    if (fd < 0 && errno == ENOENT)
        return jp_fail(error, JITPROF_ENOENT, "%s does not exist", path);
    if (fd < 0 && errno == ENXIO)
        return jp_fail(error, JITPROF_EIO, "%s is not a regular file", path);
    if (fd < 0)
        return jp_fail_errno(error, "cannot open %s", path);
    int status = read_bytes(fd, (size_t)about.st_size, path, bytes, error);
    jp_close(&fd);
    return status ? status : jp_warm_verify(jp_buffer_span(bytes), path, error);
}

static int load_one(struct jp_warm_load *load, const char *path, enum jp_warm_extent extent,
                    struct jp_warm_profile *profile, struct jp_error *error)
{
    size_t before = profile->entries.count;
    int status = jp_warm_fetch(path, &load->bytes, error);
    if (!status)
        status =
            jp_warm_read_start(&load->reader, jp_buffer_span(&load->bytes), path, profile, error);
    while (!status && extent == JP_WARM_WHOLLY && load->reader.left)
        status = jp_warm_read_block(&load->reader, profile, error);
    if (status) {
        profile->entries.count = before;
        jp_warm_load_free(load);
    }
    return status;
}

void jp_warm_load(struct jp_warm_load *load, const struct jp_warm_files *files,
                  enum jp_warm_extent extent, struct jp_warm_profile *profile)
{
    if (load_one(load, files->main, extent, profile, &load->main) == 0)
        load->source = JITPROF_WARM_FILE;
    else if (load_one(load, files->backup, extent, profile, &load->backup) == 0)
        load->source = JITPROF_WARM_BACKUP;
}

void jp_warm_explain_load(const struct jp_warm_load *load, struct jp_buffer *text)
{
    if (load->source == JITPROF_WARM_FILE)
        jp_put_format(text, "using %s", load->reader.path);
    else if (load->source == JITPROF_WARM_BACKUP)
        jp_put_format(text, "using the backup %s, because %s", load->reader.path,
                      load->main.message);
    else if (load->backup.status == JITPROF_ENOENT)
        jp_put_format(text, "%s, and there is no backup", load->main.message);
    else
        jp_put_format(text, "%s, and %s", load->main.message, load->backup.message);
}

void jp_warm_load_free(struct jp_warm_load *load)
{
    jp_buffer_free(&load->bytes);
    jp_warm_reader_free(&load->reader);
}
