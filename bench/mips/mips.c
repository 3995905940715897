/* What profiling and warm start do to the MIPS example.
 *
 * Each figure is what `mips --stats` itself measures on the monotonic clock, or the time of the
 * whole command. The runs that are compared take turns, and each figure is the least of its runs,
 * since other work on the machine only ever adds time. "maze" spends its time in a few hot blocks.
 * "crowd" compiles 12,000 blocks in its first 80 frames. Profiles are taken at the default rate.
 * The guest call stack is on unless a row says otherwise. */
#include "base/clock.h"
#include "base/must.h"

#include <stdio.h>
#include <unistd.h>

#define ROUNDS 13

#define MIPS "'" JP_BIN_DIR "/mips' --stats "
#define RECORD "'" JP_BIN_DIR "/jitprof' record -- "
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
    FRAMES_TIME,
    SLOWEST_FRAME,
    COMMAND_TIME,
    BLOCKS_IN_FRAMES,
    FIGURE_COUNT
};

static double figures[RUN_COUNT][FIGURE_COUNT][ROUNDS];

static _Noreturn void fail(const char *what)
{
    fprintf(stderr, "failed: %s\n", what);
    exit(1);
}

static double number_after(const char *text, const char *label)
{
    const char *place = strstr(text, label);
    if (!place)
        fail(text);
    return strtod(place + strlen(label), NULL);
}

static void measure(enum run run, int round)
{
    char *command = jp_format("%s 2>&1", commands[run]), text[4096] = "";
    uint64_t start = jp_now();
    FILE *output = popen(command, "r");
    if (!output || !fread(text, 1, sizeof text - 1, output) || pclose(output) != 0)
        fail(command);
    figures[run][COMMAND_TIME][round] = 1e3 * jp_seconds(jp_now() - start);
    figures[run][FRAMES_TIME][round] = number_after(text, "time in frames:");
    figures[run][SLOWEST_FRAME][round] = number_after(text, "slowest frame:");
    figures[run][BLOCKS_IN_FRAMES][round] = number_after(text, "baseline blocks in frames:") +
                                            number_after(text, "optimized blocks in frames:");
    free(command);
}

static double least(enum run run, enum figure figure)
{
    double value = figures[run][figure][0];
    for (int round = 1; round < ROUNDS; round++)
        value = JP_MIN(value, figures[run][figure][round]);
    return value;
}

static void print_row(const char *what, enum figure figure, enum run with, enum run without,
                      const char *target)
{
    double ours = least(with, figure), peer = least(without, figure);
    printf("%-52s %9.2f %9.2f %7.3f  %s\n", what, ours, peer, ours / peer, target);
}

int main(void)
{
    char folder[] = "/tmp/jitprof-bench-XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) != 0)
        fail(folder);
    for (int round = 0; round < ROUNDS; round++) {
        for (enum run run = 0; run < RUN_COUNT; run++)
            measure(run, round);
        if (system("rm -f ./*") != 0)
            fail("rm");
    }
    rmdir(folder);

    printf("%-52s %9s %9s %7s  %s\n", "what", "with", "without", "ratio", "target");
    print_row("jitprof record: maze, frames (ms)", FRAMES_TIME, MAZE_RECORDED, MAZE_PLAIN,
              "<= 1.03");
    print_row("jitprof record: maze, whole command (ms)", COMMAND_TIME, MAZE_RECORDED, MAZE_PLAIN,
              "");
    print_row("jitprof record: crowd, frames (ms)", FRAMES_TIME, CROWD_RECORDED, CROWD_PLAIN, "");
    print_row("JITPROF=record: maze, frames (ms)", FRAMES_TIME, MAZE_IN_PROCESS, MAZE_PLAIN, "");
    print_row("guest call stack: maze, frames (ms)", FRAMES_TIME, MAZE_PLAIN, MAZE_NO_STACK, "");
    print_row("guest call stack: crowd, frames (ms)", FRAMES_TIME, CROWD_PLAIN, CROWD_NO_STACK, "");
    print_row("warm start: crowd, slowest of 100 frames (ms)", SLOWEST_FRAME, WARM, COLD, "<= 0.5");
    print_row("warm start: crowd, blocks compiled in frames", BLOCKS_IN_FRAMES, WARM, COLD,
              "<= 0.05");
    print_row("warm start: crowd, whole command (ms)", COMMAND_TIME, WARM, COLD, "");
    return 0;
}
