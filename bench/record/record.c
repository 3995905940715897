/* What it costs to get from a running JIT to a report, beside perf.
 *
 * The JIT is tests/programs/fakejit, which writes its own jitdump or perf map, flushed per block,
 * and then runs two blocks for 200 ms of CPU time. "Added" is the wall time of recording and
 * reporting minus that of the plain run. Ours and the plain run are the best of five; perf runs
 * once, without its build-id cache (-N), which would only slow it. */
#include "support/bench.h"

#include <stdio.h>

#define SCRIPT "many %d run 0 100 run 64 100"
#define CLEAN "; rm jit-*.dump perf-*.map 2>&-; true"

static double plain_seconds(const char *output, int blocks)
{
    return bench_best(5, "fakejit %s " SCRIPT CLEAN, output, blocks).seconds;
}

static double our_seconds(const char *output, int blocks)
{
    struct bench_run run = bench_best(
        5, "jitprof record -- fakejit %s " SCRIPT " && jitprof report" CLEAN, output, blocks);
    bench_number_after(run.output, "block_1");
    return run.seconds;
}

static double perf_seconds(int blocks)
{
    struct bench_run run =
        bench_command("export HOME=$PWD; perf record -q -N --no-bpf-event -e cpu-clock -F 1000 -k "
                      "mono -g --user-callchains -- fakejit dump " SCRIPT
                      " && perf inject --jit -i perf.data -o jit.data && perf report -i jit.data "
                      "--stdio --no-children -g none",
                      blocks);
    bench_number_after(run.output, "block_1");
    double seconds = run.seconds;
    bench_command("find . -mindepth 1 -delete");
    return seconds;
}

/* Attached, so that the peak is the recorder's own and not the JIT's. */
static void measure_a_million(const char *what, const char *output)
{
    char row[100];
    struct bench_run run =
        bench_command("rm -f profile.jitprof; (fakejit %s touch ready await profile.jitprof " SCRIPT
                      " & echo $! >pid);"
                      "until rm ready 2>&-; do :; done; exec jitprof record -p $(cat pid)",
                      output, 1000000);
    snprintf(row, sizeof row, "a million blocks, %s: recorder's memory", what);
    bench_row(row, run.megabytes, 0, "MB", "under 150");
    run = bench_best(3, "jitprof report -f json" CLEAN);
    bench_require(bench_number_after(run.output, "\"blocks\":") == 1000000, "blocks are missing");
    snprintf(row, sizeof row, "a million blocks, %s: samples lost", what);
    bench_row(row, bench_number_after(run.output, "\"lost\":"), 0, "", "0");
}

int main(void)
{
    bench_enter_scratch();
    bench_heading("time that record and report add", "perf");
    double plain = plain_seconds("dump", 40000);
    bench_row("40,000 blocks, jitdump", 1000 * (our_seconds("dump", 40000) - plain),
              1000 * (perf_seconds(40000) - plain), "ms", "50x");
    bench_row("40,000 blocks, perf map",
              1000 * (our_seconds("map-in .", 40000) - plain_seconds("map-in .", 40000)), 0, "ms",
              "");
    bench_row("400,000 blocks, jitdump",
              1000 * (our_seconds("dump", 400000) - plain_seconds("dump", 400000)), 0, "ms", "");
    measure_a_million("jitdump", "dump");
    measure_a_million("perf map", "map-in .");
    return 0;
}
