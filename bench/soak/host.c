/* soak_host GUEST SECONDS: the MIPS example at 60 frames a second, with a flush after every frame.
 * It prints what it compiled, and how memory and temporary files grew once it had settled. */
#include "base/clock.h"
#include "events/handover.h"
#include "mips/profiling.h"
#include "mips/recompiler.h"
#include "sample/proc.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define FRAME_TIME (JP_SECOND / 60)
#define CACHE_SIZE (16 * JP_MIB)
#define PARTS 4

/* The peaks, in bytes, during one part of the run. */
struct usage {
    uint64_t host, parent, temporary;
};

static uint64_t resident_bytes(pid_t pid)
{
    static struct jp_buffer status;
    struct jp_span field =
        jp_span_trim(jp_proc_field(jp_proc_read((uint32_t)pid, "status", &status), "VmRSS:"));
    uint64_t kibibytes = 0;
    jp_take_decimal(&field, &kibibytes);
    return kibibytes * JP_KIB;
}

static uint64_t temporary_bytes(void)
{
    const char *path = getenv(JP_HANDOVER_VARIABLE);
    DIR *folder = path ? opendir(path) : NULL;
    if (!folder)
        return 0;
    uint64_t bytes = 0;
    struct stat status;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (fstatat(dirfd(folder), entry->d_name, &status, 0) == 0 && S_ISREG(status.st_mode))
            bytes += (uint64_t)status.st_blocks * 512;
    closedir(folder);
    return bytes;
}

static void measure(struct usage *peak)
{
    struct usage now = {resident_bytes(getpid()), resident_bytes(getppid()), temporary_bytes()};
    peak->host = JP_MAX(peak->host, now.host);
    peak->parent = JP_MAX(peak->parent, now.parent);
    peak->temporary = JP_MAX(peak->temporary, now.temporary);
}

static void run_frame(struct recompiler *recompiler, struct jitprof_guest_stack *calls)
{
    struct machine *machine = recompiler->machine;
    do {
        machine->stop = RUNNING;
        recompiler_run(recompiler, calls);
        recompiler_invalidate(recompiler, 0, RAM_SIZE);
    } while (machine->stop == STOP_CACHE_FLUSH);
    if (machine->stop != STOP_PRESENT) {
        fputs("soak_host: the guest stopped\n", stderr);
        exit(1);
    }
    jitprof_mark_frame(recompiler->jp);
}

/* Returns the number of frames. */
static unsigned run(struct recompiler *recompiler, uint64_t duration, struct usage peaks[PARTS])
{
    struct jitprof_guest_stack calls;
    jitprof_guest_stack_init(&calls);
    jitprof_set_guest_stack(recompiler->jp, &calls, NULL);
    jitprof_mark_frame(recompiler->jp);
    unsigned frames = 0;
    for (uint64_t start = jp_now(), now = start; now - start < duration; now = jp_now()) {
        run_frame(recompiler, &calls);
        if (frames++ % 8 == 0)
            measure(&peaks[(now - start) * PARTS / duration]);
        struct timespec next = jp_timespec(now + FRAME_TIME);
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
    }
    jitprof_set_guest_stack(recompiler->jp, NULL, NULL);
    return frames;
}

static void print_usage(const char *when, struct usage usage)
{
    printf("%s host: %f\n", when, (double)usage.host / 1e6);
    printf("%s parent: %f\n", when, (double)usage.parent / 1e6);
    printf("%s temporary: %f\n", when, (double)usage.temporary / 1e6);
}

int main(int count, char **arguments)
{
    static struct machine machine;
    if (count != 3)
        return 2;
    machine_load(&machine, arguments[1]);
    machine.reg[A0] = UINT32_MAX;
    struct jitprof *jp = profiling_open("guest", arguments[1]);
    struct recompiler *recompiler = recompiler_open(&machine, jp, CACHE_SIZE, true);

    struct usage peaks[PARTS] = {0};
    printf("frames: %u\n", run(recompiler, strtoull(arguments[2], NULL, 10) * JP_SECOND, peaks));
    printf("blocks: %u\n", recompiler->counts.baseline + recompiler->counts.optimized);
    print_usage("early", peaks[1]);
    print_usage("late", peaks[PARTS - 1]);
    recompiler_close(recompiler);
    jitprof_close(jp);
    return 0;
}
