#include "support/test.h"

#include "base/file.h"
#include "base/must.h"
#include "base/table.h"

#include <fcntl.h>
#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    EXIT_SKIPPED = 77
};

struct test {
    const char *name;
    void (*body)(void);
};

static JP_ARRAY(struct test) tests;
static JP_ARRAY(void *) kept;
static bool skipped;

void test_register(const char *name, void (*body)(void))
{
    JP_PUSH(&tests, (struct test){name, body});
}

void *test_keep(void *memory)
{
    JP_PUSH(&kept, memory);
    return memory;
}

static char *format_list(const char *format, va_list arguments) JP_PRINTF(1, 0);
static char *format_list(const char *format, va_list arguments)
{
    char *text;
    jp_must(vasprintf(&text, format, arguments) >= 0);
    return test_keep(text);
}

const char *test_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = format_list(format, arguments);
    va_end(arguments);
    return text;
}

void test_skip(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "skipped: %s\n", format_list(format, arguments));
    va_end(arguments);
    skipped = true;
    skip();
    abort();
}

void test_fail(const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%d: %s\n", file, line, format_list(format, arguments));
    va_end(arguments);
    _fail(file, line);
    abort();
}

void test_near(const char *file, int line, const char *what, double actual, double expected,
               double tolerance)
{
    if (!(fabs(actual - expected) <= tolerance))
        test_fail(file, line, "%s is %g, not within %g of %g", what, actual, tolerance, expected);
}

void test_contains(const char *file, int line, const char *text, const char *part, bool expected)
{
    if ((strstr(text, part) != NULL) != expected)
        test_fail(file, line, "\"%s\" is %s:\n%s", part, expected ? "missing from" : "in", text);
}

void test_span(const char *file, int line, struct jp_span actual, const char *expected)
{
    if (!jp_span_is(actual, expected))
        test_fail(file, line, "\"%.*s\" is not \"%s\"", JP_SPAN_ARGS(actual), expected);
}

struct jp_span test_read_file(const char *path)
{
    struct jp_buffer contents = {0};
    struct jp_error error;
    require(jp_read_file(path, SIZE_MAX / 4, &contents, &error) == 0, "%s", error.message);
    jp_buffer_text(&contents);
    test_keep(contents.data);
    return jp_buffer_span(&contents);
}

void test_write_file(const char *path, struct jp_span contents)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    require(fd >= 0 && jp_write_all(fd, contents), "cannot write %s: %s", path, strerror(errno));
    close(fd);
}

bool test_file_exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

uint64_t test_random(uint64_t *state)
{
    return jp_hash_mix(0x5eed, *state += 0x9e3779b97f4a7c15U);
}

static void run_body(void **state)
{
    ((const struct test *)*state)->body();
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static int run_one(struct test *test)
{
    char folder[] = "/tmp/jitprof-test-XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) != 0) {
        perror(folder);
        return 1;
    }
    const struct CMUnitTest group[] = {
        {.name = test->name, .test_func = run_body, .initial_state = test}};
    if (cmocka_run_group_tests_name(test->name, group, NULL, NULL) != 0) {
        fprintf(stderr, "its files are kept in %s\n", folder);
        return 1;
    }
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    return skipped ? EXIT_SKIPPED : 0;
}

int main(int count, char **arguments)
{
    int worst = count > 1 ? 2 : 0;
    JP_EACH (test, &tests) {
        if (count > 1) {
            if (strcmp(test->name, arguments[1]) == 0)
                return run_one(test);
            continue;
        }
        pid_t child = fork();
        if (child == 0)
            return run_one(test);
        int status = 1;
        waitpid(child, &status, 0);
        if (!WIFEXITED(status) || (WEXITSTATUS(status) != 0 && WEXITSTATUS(status) != EXIT_SKIPPED))
            worst = 1;
    }
    if (count > 1)
        fprintf(stderr, "no test is called %s\n", arguments[1]);
    return worst;
}
