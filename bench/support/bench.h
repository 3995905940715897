/* What the benchmarks share: a scratch folder, timed commands, and one form of table. */
#ifndef JP_BENCH_BENCH_H
#define JP_BENCH_BENCH_H

#include "base/clock.h"
#include "base/util.h"

/* Says what failed, and exits with status 1. */
_Noreturn void bench_fail(const char *format, ...) JP_PRINTF(1, 2);
#define bench_require(condition, ...) ((condition) ? (void)0 : bench_fail(__VA_ARGS__))

/* Changes to a new folder on disk, which is removed at exit, and puts our programs on PATH. */
void bench_enter_scratch(void);

struct bench_run {
    double seconds;
    double megabytes;   /* the peak of the largest process */
    const char *output; /* standard output and error; valid until the next command */
};

/* Runs a shell command, which must succeed. */
struct bench_run bench_command(const char *format, ...) JP_PRINTF(1, 2);

/* The fastest of several runs. */
struct bench_run bench_best(int rounds, const char *format, ...) JP_PRINTF(2, 3);

/* The number that follows the first `label` in `text`, which must be there. */
double bench_number_after(const char *text, const char *label);

/* Of `count` values, which it sorts. */
double bench_median(double *values, size_t count);

/* A table of costs, so that less is better and the ratio is the peer's over ours. A `peer` of 0
 * means that there is none; `target` is text such as "2x", or "". */
void bench_heading(const char *what, const char *peer);
void bench_row(const char *what, double ours, double peer, const char *unit, const char *target);

#endif
