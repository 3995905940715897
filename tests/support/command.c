#include "support/command.h"

#include "base/file.h"
#include "base/must.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *contents_of(int fd)
{
    const char *text = test_read_file(test_format("/proc/self/fd/%d", fd)).data;
    close(fd);
    return text;
}

/* Where a long output says what went wrong. */
static const char *end_of(const char *text)
{
    size_t size = strlen(text);
    return text + size - JP_MIN(size, 3000);
}

static struct outcome run_list(bool must_succeed, const char *format, va_list arguments)
    JP_PRINTF(2, 0);
static struct outcome run_list(bool must_succeed, const char *format, va_list arguments)
{
    char *command;
    jp_must(vasprintf(&command, format, arguments) >= 0);
    const char *script = test_format("PATH='%s':$PATH:/usr/games\n%s", JP_BIN_DIR, command);
    test_keep(command);

    int out = memfd_create("out", MFD_CLOEXEC), err = memfd_create("err", MFD_CLOEXEC);
    require_true(out >= 0 && err >= 0);
    /* Several processes may write at once. */
    fcntl(out, F_SETFL, O_APPEND);
    fcntl(err, F_SETFL, O_APPEND);
    pid_t child = fork();
    if (child == 0) {
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        dup2(out, STDOUT_FILENO);
        dup2(err, STDERR_FILENO);
        execl("/bin/bash", "bash", "-c", script, (char *)NULL);
        _exit(127);
    }
    int status;
    require_true(child > 0 && waitpid(child, &status, 0) == child);
    struct outcome outcome = {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                              contents_of(out), contents_of(err)};
    require(!must_succeed || outcome.status == 0, "status %d from: %s\n%s%s", outcome.status,
            command, end_of(outcome.out), end_of(outcome.err));
    return outcome;
}

struct outcome run(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct outcome outcome = run_list(false, format, arguments);
    va_end(arguments);
    return outcome;
}

struct outcome run_ok(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct outcome outcome = run_list(true, format, arguments);
    va_end(arguments);
    return outcome;
}

void need_program(const char *program)
{
    if (run("command -v '%s'", program).status != 0)
        test_skip("%s is not installed", program);
}

void assert_refused(struct outcome outcome, int status, const char *cause)
{
    require(outcome.status == status, "status %d, not %d:\n%s", outcome.status, status,
            outcome.err);
    assert_contains(outcome.err, cause);
    const char *line_end = strchr(outcome.err, '\n');
    require(line_end && !line_end[1], "not one line:\n%s", outcome.err);
}
