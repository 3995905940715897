#include "support/bench.h"

#include "base/file.h"
#include "base/must.h"

#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static char scratch[] = JP_BUILD_DIR "/scratch-XXXXXX";
static pid_t scratch_owner;

void bench_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(1);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_scratch(void)
{
    if (getpid() == scratch_owner)
        nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

void bench_enter_scratch(void)
{
    bench_require(mkdtemp(scratch) && chdir(scratch) == 0, "cannot make %s", scratch);
    scratch_owner = getpid();
    atexit(remove_scratch);
    char *path = jp_format("%s:%s", JP_BIN_DIR, getenv("PATH"));
    setenv("PATH", path, 1);
    free(path);
}

static struct bench_run run_once(const char *command)
{
    static struct jp_buffer output;
    int fd = memfd_create("output", MFD_CLOEXEC);
    fflush(stdout);
    uint64_t start = jp_now();
    pid_t child = fork();
    if (child == 0) {
        dup2(fd, STDOUT_FILENO);
        dup2(fd, STDERR_FILENO);
        execl("/bin/sh", "sh", "-c", command, (char *)NULL);
        _exit(127);
    }
    int status;
    struct rusage usage;
    bench_require(child > 0 && wait4(child, &status, 0, &usage) == child, "cannot run %s", command);
    double seconds = jp_seconds(jp_now() - start);
    jp_buffer_clear(&output);
    lseek(fd, 0, SEEK_SET);
    jp_read_fd(fd, command, SIZE_MAX / 4, &output, NULL);
    close(fd);
    bench_require(status == 0, "failed: %s\n%s", command, jp_buffer_text(&output));
    return (struct bench_run){seconds, (double)usage.ru_maxrss / 1000, jp_buffer_text(&output)};
}

static struct bench_run run_best(int rounds, const char *format, va_list arguments) JP_PRINTF(2, 0);
static struct bench_run run_best(int rounds, const char *format, va_list arguments)
{
    char *command;
    jp_must(vasprintf(&command, format, arguments) >= 0);
    struct bench_run best = run_once(command);
    while (--rounds > 0) {
        struct bench_run next = run_once(command);
        best = (struct bench_run){JP_MIN(best.seconds, next.seconds),
                                  JP_MAX(best.megabytes, next.megabytes), next.output};
    }
    free(command);
    return best;
}

struct bench_run bench_command(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct bench_run run = run_best(1, format, arguments);
    va_end(arguments);
    return run;
}

struct bench_run bench_best(int rounds, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct bench_run run = run_best(rounds, format, arguments);
    va_end(arguments);
    return run;
}

double bench_number_after(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    bench_require(found, "\"%s\" is missing from:\n%s", label, text);
    return strtod(found + strlen(label), NULL);
}

static int compare_values(const void *a, const void *b)
{
    return JP_ORDER(*(const double *)a, *(const double *)b);
}

double bench_median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_values);
    return values[count / 2];
}

void bench_heading(const char *what, const char *peer)
{
    printf("\n%-52s %13s %13s %8s  %s\n", what, "jitprof", peer, *peer ? "ratio" : "", "target");
}

static void print_cost(double cost, const char *unit)
{
    printf(" %9.*f %-3s", cost < 10 ? 2 : cost < 100 ? 1 : 0, cost, unit);
}

void bench_row(const char *what, double ours, double peer, const char *unit, const char *target)
{
    printf("%-52s", what);
    print_cost(ours, unit);
    if (peer > 0) {
        print_cost(peer, unit);
        printf(" %7.*fx", peer / ours < 10 ? 2 : 0, peer / ours);
    } else {
        printf("%23s", "");
    }
    printf("  %s\n", target);
}
