#include "view/sources.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/must.h"

#include <fcntl.h>

#define SIZE_LIMIT (64 * JP_MIB)

struct jp_source_file {
    struct jp_buffer text;
    JP_ARRAY(struct jp_span) lines;
};

static int open_source(const struct jp_sources *sources, struct jp_span path, struct stat *status)
{
    for (struct jp_span end = path; sources->folder && end.size; jp_take_until(&end, '/')) {
        char *moved = jp_format("%s/%.*s", sources->folder, JP_SPAN_ARGS(end));
        int fd = jp_open_regular(AT_FDCWD, moved, O_RDONLY, status);
        free(moved);
        if (fd >= 0)
            return fd;
    }
    return jp_open_regular(AT_FDCWD, path.data, O_RDONLY, status);
}

/* `path` ends with a NUL. Files of /proc, whose reads can block, claim to be empty. */
static struct jp_source_file read_source(struct jp_sources *sources, struct jp_span path)
{
    struct jp_source_file file = {0};
    struct stat status;
    int fd = open_source(sources, path, &status);
    if (fd >= 0 && status.st_size > 0 &&
        jp_read_fd(fd, path.data, SIZE_LIMIT, &file.text, NULL) == 0) {
        struct jp_span rest = jp_buffer_span(&file.text);
        jp_take_prefix(&rest, "\xef\xbb\xbf");
        for (size_t i = 0; i < file.text.size; i++) {
            if (file.text.data[i] == '\t')
                file.text.data[i] = ' ';
        }
        while (rest.size)
            JP_PUSH(&file.lines, jp_span_trim(jp_take_until(&rest, '\n')));
        if (sources->recorded_at && jp_nanoseconds(status.st_mtim) > sources->recorded_at)
            JP_PUSH(&sources->changed, path);
    }
    jp_close(&fd);
    return file;
}

struct jp_span jp_source_line(struct jp_sources *sources, struct jp_span path, uint32_t line)
{
    if (!path.size || !line)
        return (struct jp_span){0};
    uint32_t id = jp_strings_intern(&sources->paths, path);
    jp_must(id != JP_NONE);
    if (id > sources->files.count)
        JP_PUSH(&sources->files, read_source(sources, jp_strings_get(&sources->paths, id)));
    const struct jp_source_file *file = &sources->files.items[id - 1];
    return line <= file->lines.count ? file->lines.items[line - 1] : (struct jp_span){0};
}

void jp_sources_free(struct jp_sources *sources)
{
    JP_EACH (file, &sources->files) {
        jp_buffer_free(&file->text);
        JP_ARRAY_FREE(&file->lines);
    }
    JP_ARRAY_FREE(&sources->files);
    JP_ARRAY_FREE(&sources->changed);
    jp_strings_free(&sources->paths);
}
