#include "cli/output.h"

#include "base/file.h"
#include "base/must.h"
#include "base/progress.h"
#include "base/replacement.h"
#include "cli/analysis.h"
#include "view/text.h"

#include <unistd.h>

bool jp_would_overwrite(const struct stat *input, const char *output)
{
    struct stat target;
    return S_ISREG(input->st_mode) && stat(output, &target) == 0 &&
           input->st_dev == target.st_dev && input->st_ino == target.st_ino;
}

static void protect(const struct jp_arguments *arguments, const char *input, const char *output)
{
    struct stat status;
    if (stat(input, &status) == 0 && jp_would_overwrite(&status, output))
        jp_usage_error(arguments, "%s is an input, and would be overwritten", output);
}

void jp_protect_symbol_files(const struct jp_arguments *arguments, const char *output)
{
    size_t count;
    const char *const *files = jp_option_values(arguments, "guest-symbols", &count);
    for (size_t i = 0; i < count; i++)
        protect(arguments, jp_guest_file_path(files[i]), output);
    files = jp_option_values(arguments, "host-symbols", &count);
    for (size_t i = 0; i < count; i++)
        protect(arguments, files[i], output);
}

void jp_protect_inputs(const struct jp_arguments *arguments, const char *output)
{
    jp_protect_symbol_files(arguments, output);
    for (size_t i = 0; i < arguments->operand_count; i++)
        protect(arguments, arguments->operands[i], output);
}

const char *jp_output_path(const struct jp_arguments *arguments, const char *option)
{
    const char *path = jp_option(arguments, option);
    if (!path)
        jp_usage_error(arguments, "name the file to write with -o FILE, or use -o - for a pipe");
    jp_protect_inputs(arguments, path);
    if (arguments->operand_count == 0)
        protect(arguments, JP_DEFAULT_FILE, path);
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

static int output_failure; /* the first errno */

void jp_flush_output(void)
{
    if (fflush(stdout) != 0 && !output_failure)
        output_failure = errno;
}

int jp_exit_status(int status)
{
    jp_flush_output();
    if (!ferror(stdout))
        return status;
    jp_say("cannot write to standard output: %s", strerror(output_failure ? output_failure : EIO));
    return JP_EXIT_FAILURE;
}
