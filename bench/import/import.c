/* The time and peak memory from a perf.data file to a report, against `samply import --save-only`
 * and against perf's own tools.
 *
 * Real perf records tests/programs/fakejit.c with `-k mono -g`. The blocks have 64 bytes each, and
 * three of them run. The million samples are of three threads and 100 blocks. Each figure is the
 * best of three whole runs, with the files in the page cache, except that `perf inject` runs once.
 * It is stopped at a limit, and its figure is then less than the truth. Where a peer has no inject
 * step it reads the same file as we do. Every report of ours must name the hottest block. */
#include "base/must.h"
#include "support/bench.h"

#include <stdio.h>
#include <unistd.h>

#define ROUNDS 3
#define INJECT_LIMIT_SECONDS 12

#define RECORD "perf record -q -N --no-bpf-event -e cpu-clock:u -k mono -g --user-callchains"
#define PERF_REPORT "perf report --stdio --no-children -g none"
#define THREE_BLOCKS "run 0 300 run 64 150 run 128 50"

static char *samply;

static struct bench_run time_ours(const char *file)
{
    struct bench_run run = bench_best(ROUNDS, "exec jitprof report %s", file);
    bench_require(strstr(run.output, " block_0\n"), "the report lacks block_0:\n%s", run.output);
    return run;
}

static struct bench_run time_samply(const char *file)
{
    return bench_best(ROUNDS, "exec '%s' import --save-only -o samply.json %s", samply, file);
}

static void compare(const char *what, struct bench_run ours, struct bench_run peer,
                    const char *time_target, const char *memory_target)
{
    bench_row(what, 1e3 * ours.seconds, 1e3 * peer.seconds, "ms", time_target);
    bench_row("  peak memory", ours.megabytes, peer.megabytes, "MB", memory_target);
}

static void million_blocks(void)
{
    bench_heading("report, against samply import --save-only", "samply");
    bench_command(RECORD
                  " -F 1000 -o blocks.data -- fakejit dump buffered many 1000000 " THREE_BLOCKS);
    compare("a million blocks in a jitdump", time_ours("blocks.data"), time_samply("blocks.data"),
            "5x", "4x");
    bench_row("  import", 1e3 * bench_best(ROUNDS, "exec jitprof import blocks.data").seconds, 0,
              "ms", "");
    bench_row("  check", 1e3 * bench_best(ROUNDS, "exec jitprof check jit-*.dump").seconds, 0, "ms",
              "");
    bench_command("rm jit-*.dump");

    /* samply looks for a map in /tmp only. */
    bench_command(RECORD
                  " -F 1000 -o map.data -- fakejit map-in . buffered many 1000000 " THREE_BLOCKS
                  " && ln -s \"$PWD\"/perf-*.map /tmp");
    struct bench_run peer = time_samply("map.data");
    bench_command("map=$(echo perf-*.map) && rm \"/tmp/$map\"");
    compare("a million blocks in a perf map", time_ours("map.data"), peer, "5x", "4x");
}

static void million_samples(void)
{
    bench_command(RECORD " -c 15000 -o samples.data -- fakejit dump many 100 thread a 0 9000 "
                         "thread b 64 5600 run 128 2400");
    double count = bench_number_after(bench_command("jitprof report -f json samples.data").output,
                                      "\"samples\":");
    char *what = jp_format("%.2f million samples", count / 1e6);
    struct bench_run ours = time_ours("samples.data");
    compare(what, ours, time_samply("samples.data"), "2x", "");

    bench_heading("report, against perf's own tools", "perf");
    bench_command("perf inject --jit -i samples.data -o injected.data");
    compare(what, ours, bench_best(ROUNDS, "exec " PERF_REPORT " -i injected.data"), "2x", "");
    free(what);
}

static void against_inject(void)
{
    bench_command(RECORD
                  " -F 1000 -o some.data -- fakejit dump buffered many 100000 " THREE_BLOCKS);
    struct bench_run ours = time_ours("some.data");
    struct bench_run peer = bench_command(
        "timeout -s KILL %d sh -c 'perf inject --jit -i some.data -o all.data && " PERF_REPORT
        " -i all.data' || test $? = 137",
        INJECT_LIMIT_SECONDS);
    bench_row(peer.seconds < INJECT_LIMIT_SECONDS ? "100,000 blocks, with perf inject"
                                                  : "100,000 blocks; perf inject was stopped early",
              1e3 * ours.seconds, 1e3 * peer.seconds, "ms", "200x");
}

int main(void)
{
    bench_enter_scratch();
    samply =
        jp_format("%s/bin/samply",
                  bench_command("'" JP_SOURCE_DIR
                                "/tests/support/conda-prefix.sh' samply 2>/dev/null | tr -d '\\n'")
                      .output);
    bench_require(access(samply, X_OK) == 0, "cannot install samply, which needs micromamba");
    /* perf inject fills a cache under the home folder. */
    char *scratch = getcwd(NULL, 0);
    bench_require(scratch && setenv("HOME", scratch, 1) == 0, "cannot set HOME");
    million_blocks();
    million_samples();
    against_inject();
    free(scratch);
    free(samply);
    return 0;
}
