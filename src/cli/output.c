#include "cli/output.h"

#include "base/file.h"
#include "base/must.h"
#include "base/progress.h"
#include "base/replacement.h"
#include "cli/analysis.h"

#include <unistd.h>

static bool is_same_file(const char *first, const char *second)
{
    struct stat a, b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

const char *jp_output_path(const struct jp_arguments *arguments, const char *option)
{
    const char *path = jp_option(arguments, option);
    if (!path)
        jp_usage_error(arguments, "name the file to write with -o FILE, or use -o - for a pipe");
    for (size_t i = 0; i < JP_MAX(arguments->operand_count, 1); i++)
        if (is_same_file(path, arguments->operand_count ? arguments->operands[i] : JP_DEFAULT_FILE))
            jp_usage_error(arguments, "%s is an input, and would be overwritten", path);
    return path;
}

static int write_to(int fd, const char *name, const struct jp_buffer *contents,
                    struct jp_error *error)
{
    return jp_write_all(fd, jp_buffer_span(contents))
               ? 0
               : jp_fail_errno(error, "cannot write %s", name);
}

int jp_write_output(const char *path, const struct jp_buffer *contents, struct jp_error *error)
{
    jp_must(!contents->failed);
    jp_progress_end();
    if (strcmp(path, "-") == 0)
        return write_to(STDOUT_FILENO, "to standard output", contents, error);
    struct jp_replacement file;
    int status = jp_replacement_open(&file, path, 0666, error);
    if (status)
        return status;
    status = write_to(file.fd, path, contents, error);
    if (status == 0)
        status = jp_replacement_commit(&file, error);
    jp_replacement_close(&file);
    return status;
}
