/* An emulator for a made-up MIPS games console, which shows how to embed jitprof. Search this
 * folder for `jitprof_` to see all that it takes; docs/guest-profiling.md walks through it.
 *
 *     machine, loader, decode, interpreter     the guest
 *     trace, translate, operations, x86        from guest code to host code
 *     cache, stubs, recompiler                 where that code lives, and how it runs
 *     profiling, warm_start                    jitprof's two libraries */
#include "display.h"
#include "host.h"
#include "interpreter.h"
#include "options.h"
#include "profiling.h"
#include "warm_start.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct emulator {
    struct machine machine;
    struct display display;
    struct jitprof *jp;
    struct recompiler *recompiler;
    bool interprets;
};

/* False once the guest has ended. */
static bool serve_stop(struct emulator *emulator)
{
    struct machine *machine = &emulator->machine;
    if (machine->stop == STOP_PRESENT) {
        display_present(&emulator->display, machine_memory(machine, machine->reg[A0], 0));
        jitprof_mark_frame(emulator->jp);
    } else if (machine->stop == STOP_CACHE_FLUSH) {
        recompiler_invalidate(emulator->recompiler, machine->reg[A0], machine->reg[A1]);
    } else {
        return false;
    }
    machine->stop = RUNNING;
    return true;
}

/* AddressSanitizer would move `calls` off the real stack, where samples cannot see it. */
__attribute__((no_sanitize_address)) static void run_frames(struct emulator *emulator)
{
    struct jitprof_guest_stack calls;
    jitprof_guest_stack_init(&calls);
    jitprof_set_guest_stack(emulator->jp, &calls, NULL);

    display_start(&emulator->display);
    jitprof_mark_frame(emulator->jp);
    do {
        if (emulator->interprets)
            interpreter_run(&emulator->machine, &calls);
        else
            recompiler_run(emulator->recompiler, &calls);
    } while (serve_stop(emulator));

    jitprof_set_guest_stack(emulator->jp, NULL, NULL);
}

static void print_stats(const struct display *display, struct recompiler_counts ahead,
                        struct recompiler_counts all)
{
    fprintf(stderr, "frames: %u\n", display->frame_count);
    fprintf(stderr, "time in frames: %.3f ms\n",
            (double)(display->frame_start - display->start) / 1e6);
    fprintf(stderr, "slowest frame: %.3f ms, number %u\n", (double)display->slowest_time / 1e6,
            display->slowest_frame);
    fprintf(stderr, "baseline blocks ahead: %u\n", ahead.baseline);
    fprintf(stderr, "optimized blocks ahead: %u\n", ahead.optimized);
    fprintf(stderr, "baseline blocks in frames: %u\n", all.baseline - ahead.baseline);
    fprintf(stderr, "optimized blocks in frames: %u\n", all.optimized - ahead.optimized);
    fprintf(stderr, "blocks invalidated: %u\n", all.invalidated);
    fprintf(stderr, "cache flushes: %u\n", all.flushes);
}

int main(int argc, char **argv)
{
    static struct emulator emulator;
    struct machine *machine = &emulator.machine;
    struct options options = parse_options(argc, argv);
    machine_load(machine, options.guest);
    machine->reg[A0] = options.number;

    const char *module = basename(options.guest);
    emulator.interprets = options.interpret;
    emulator.jp = profiling_open(module, options.guest);
    struct recompiler *recompiler = emulator.recompiler =
        recompiler_open(machine, emulator.jp, options.cache_size, !options.no_call_stack);
    if (options.warm_file) {
        recompiler->warm = warm_start_open(options.warm_file, module, machine);
        warm_start_compile(recompiler->warm, recompiler);
    }
    struct recompiler_counts ahead = recompiler->counts;

    run_frames(&emulator);

    if (options.stats)
        print_stats(&emulator.display, ahead, recompiler->counts);
    jitprof_warm_close(recompiler->warm);
    recompiler_close(recompiler);
    jitprof_close(emulator.jp);

    if (options.screenshot)
        display_save(&emulator.display, options.screenshot);
    if (machine->stop == STOP_FAULT)
        die("%s: %s at %08x", options.guest, machine->fault, machine->pc);
    return (uint8_t)machine->reg[A0];
}
