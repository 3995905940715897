/* What profiling and warm start do to the MIPS example.
 *
 * Each figure is what `mips --stats` itself measures on the monotonic clock, or the time of the
 * whole command. The runs that are compared take turns, and each figure is the least of its runs,
 * since other work on the machine only ever adds time. "maze" spends its time in a few hot blocks,
 * and makes a guest call every few instructions. "crowd" compiles 12,000 blocks in its first 80
 * frames. Profiles are taken at the default rate. The guest call stack is on unless a row says
 * otherwise. */
#include "support/bench.h"

#include <stdio.h>

#define ROUNDS 13

#define MIPS "mips --stats "
#define RECORD "jitprof record -- "
#define MAZE " '" JP_BUILD_DIR "/guests/maze.elf' 600"
#define CROWD " '" JP_BUILD_DIR "/guests/crowd.elf' 600"
#define EARLY_CROWD " '" JP_BUILD_DIR "/guests/crowd.elf' 100"

enum run {
    MAZE_PLAIN,
    MAZE_RECORDED,
    MAZE_IN_PROCESS,
    MAZE_NO_STACK,
    CROWD_PLAIN,
    CROWD_RECORDED,
    CROWD_NO_STACK,
    COLD,
    WARM,
    RUN_COUNT
};

static const char *const commands[RUN_COUNT] = {
    [MAZE_PLAIN] = MIPS MAZE,
    [MAZE_RECORDED] = RECORD MIPS MAZE,
    [MAZE_IN_PROCESS] = "JITPROF=record " MIPS MAZE,
    [MAZE_NO_STACK] = MIPS "--no-call-stack" MAZE,
    [CROWD_PLAIN] = MIPS CROWD,
    [CROWD_RECORDED] = RECORD MIPS CROWD,
    [CROWD_NO_STACK] = MIPS "--no-call-stack" CROWD,
    [COLD] = MIPS "--warm crowd.warm" EARLY_CROWD,
    [WARM] = MIPS "--warm crowd.warm" EARLY_CROWD,
};

enum figure {
    FRAMES,
    SLOWEST_FRAME,
    COMMAND,
    BLOCKS_IN_FRAMES,
    FIGURE_COUNT
};

static double least[RUN_COUNT][FIGURE_COUNT];

static void measure(enum run run, bool is_first)
{
    struct bench_run result = bench_command("%s", commands[run]);
    double figures[FIGURE_COUNT] = {
        [FRAMES] = bench_number_after(result.output, "time in frames:"),
        [SLOWEST_FRAME] = bench_number_after(result.output, "slowest frame:"),
        [COMMAND] = 1e3 * result.seconds,
        [BLOCKS_IN_FRAMES] = bench_number_after(result.output, "baseline blocks in frames:") +
                             bench_number_after(result.output, "optimized blocks in frames:"),
    };
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        if (is_first || figures[figure] < least[run][figure])
            least[run][figure] = figures[figure];
}

static void compare(const char *what, enum figure figure, enum run with, enum run without,
                    const char *target)
{
    bench_row(what, least[with][figure], least[without][figure], "ms", target);
}

int main(void)
{
    bench_enter_scratch();
    for (int round = 0; round < ROUNDS; round++) {
        for (enum run run = 0; run < RUN_COUNT; run++)
            measure(run, round == 0);
        bench_command("rm -f crowd.warm* ./*.jitprof");
    }

    bench_heading("profiling the example", "unprofiled");
    compare("jitprof record: maze, all frames", FRAMES, MAZE_RECORDED, MAZE_PLAIN, "0.97x");
    compare("jitprof record: maze, whole command", COMMAND, MAZE_RECORDED, MAZE_PLAIN, "");
    compare("jitprof record: crowd, all frames", FRAMES, CROWD_RECORDED, CROWD_PLAIN, "");
    compare("JITPROF=record: maze, all frames", FRAMES, MAZE_IN_PROCESS, MAZE_PLAIN, "");

    bench_heading("keeping the guest call stack", "without");
    compare("maze, all frames", FRAMES, MAZE_PLAIN, MAZE_NO_STACK, "");
    compare("crowd, all frames", FRAMES, CROWD_PLAIN, CROWD_NO_STACK, "");

    bench_heading("warm start of the crowd, 100 frames", "cold");
    compare("slowest frame", SLOWEST_FRAME, WARM, COLD, "2x");
    compare("whole command, warm-up included", COMMAND, WARM, COLD, "");
    double cold = least[COLD][BLOCKS_IN_FRAMES], moved = cold - least[WARM][BLOCKS_IN_FRAMES];
    printf("%.0f of %.0f translations (%.1f%%) moved out of the frame loop; the target is 95%%\n",
           moved, cold, 100 * moved / cold);
    return 0;
}
