/* The time per block while GDB is attached, for a JIT that announces blocks one by one and then
 * stops under the last. GDB's own start is measured with one block, and subtracted. Every run must
 * name that block in its backtrace. The ratio is near 1 if the time is linear. */
#include "support/bench.h"

#include <stdio.h>
#include <string.h>

static double seconds_for(int blocks)
{
    struct bench_run run = bench_command("JITPROF=gdb DEBUGINFOD_URLS= gdb -nx -batch -ex run "
                                         "-ex bt --args announce_subject trap %d",
                                         blocks);
    char name[32];
    snprintf(name, sizeof name, " in block_%d ", blocks - 1);
    bench_require(strstr(run.output, name), "the block has no name in:\n%s", run.output);
    return run.seconds;
}

int main(void)
{
    bench_enter_scratch();
    double start = seconds_for(1), few = seconds_for(5000), many = seconds_for(50000);
    bench_heading("per block under GDB", "of 5,000");
    bench_row("50,000 blocks", (many - start) * 1e6 / 50000, (few - start) * 1e6 / 5000, "us",
              "near 1x");
    return 0;
}
