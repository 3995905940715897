/* What a sample costs, beside `perf record --call-graph dwarf` and gperftools.
 *
 * The subject (subject.c) has no frame pointers, and is sampled at 1,000 Hz of CPU time; the signal
 * engine and gperftools reach only the kernel's tick.
 * - Pause: the median jump, by time, in the subject's own clock readings, and of those the median
 * over rounds in which the profilers take turns. The floor is perf with the PC alone, and the aim
 * is to stay within 1.2 times that.
 * - CPU per sample: ours is all the time of the sampler's thread, which wakes, walks and writes.
 *   perf's is that of `perf script`, which does its walking: a long run less a short one.
 * - Bytes per further sample: a long run of CPython less a short one. */
#include "support/bench.h"

#include <stdio.h>
#include <sys/resource.h>

#define ROUNDS 3
#define PERF "perf record -q -N -B -k mono -e task-clock:u -c 1000000 -o data "
#define PERF_DWARF PERF "--call-graph dwarf "
#define GPERFTOOLS "LD_PRELOAD=libprofiler.so.0 CPUPROFILE=gperf CPUPROFILE_FREQUENCY=1000"
#define PERF_SAMPLES "echo '\"samples\":'; perf script -i data -G -F tid 2>/dev/null | wc -l"
#define SPLIT "'" JP_SOURCE_DIR "/tests/sample/programs/split.py'"
#define RING "1 1000"
#define SIGNALS "2 1000"

static const int depths[] = {5, 30, 200};

enum way {
    PC_ONLY,
    BY_RING,
    BY_PERF_DWARF,
    BY_SIGNALS,
    BY_GPERFTOOLS,
    WAYS
};

static void measure_pauses(int depth, double medians[WAYS])
{
    static const char *const around[WAYS][2] = {
        {PERF, ""}, {"", RING}, {PERF_DWARF, ""}, {"", SIGNALS}, {GPERFTOOLS, ""}};
    double pauses[WAYS][ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        for (enum way way = 0; way < WAYS; way++) {
            struct bench_run run = bench_command("%s sample_subject %d 250 1 %s", around[way][0],
                                                 depth, around[way][1]);
            pauses[way][round] = bench_number_after(run.output, "pause") / 1000;
        }
    }
    bench_command("test -s gperf");
    for (enum way way = 0; way < WAYS; way++)
        medians[way] = bench_median(pauses[way], ROUNDS);
}

static void print_at_depth(int depth, double ours, double peer, const char *target)
{
    char label[32];
    snprintf(label, sizeof label, "depth %d", depth);
    bench_row(label, ours, peer, "us", target);
}

static void compare_pauses(void)
{
    static const struct {
        const char *what, *peer_name, *target;
        enum way ours, peer;
    } tables[] = {
        {"Pause, perf_event engine", "perf, PC only", "0.83x", BY_RING, PC_ONLY},
        {"Pause, perf_event engine", "perf dwarf", "", BY_RING, BY_PERF_DWARF},
        {"Pause, signal engine", "gperftools", "", BY_SIGNALS, BY_GPERFTOOLS},
    };
    double pauses[JP_LENGTH(depths)][WAYS];
    for (size_t i = 0; i < JP_LENGTH(depths); i++)
        measure_pauses(depths[i], pauses[i]);
    for (size_t table = 0; table < JP_LENGTH(tables); table++) {
        bench_heading(tables[table].what, tables[table].peer_name);
        for (size_t i = 0; i < JP_LENGTH(depths); i++)
            print_at_depth(depths[i], pauses[i][tables[table].ours], pauses[i][tables[table].peer],
                           tables[table].target);
    }
}

static double children_microseconds(void)
{
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e6 +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

static double samples_by(const char *command)
{
    return bench_number_after(bench_command("%s", command).output, "\"samples\":");
}

static double perf_time_per_sample(int depth)
{
    double times[2], samples[2];
    for (int is_long = 0; is_long < 2; is_long++) {
        bench_command(PERF_DWARF "sample_subject %d %d 1", depth, is_long ? 800 : 100);
        samples[is_long] = samples_by(PERF_SAMPLES);
        double before = children_microseconds();
        bench_command("perf script -i data -F ip --no-inline --max-stack 1024 >/dev/null");
        times[is_long] = children_microseconds() - before;
    }
    return (times[1] - times[0]) / (samples[1] - samples[0]);
}

static double our_time_per_sample(int depth, const char *engine)
{
    const char *output = bench_command("sample_subject %d 1200 1 %s", depth, engine).output;
    return bench_number_after(output, "time") / bench_number_after(output, "samples") / 1000;
}

static void compare_collectors(void)
{
    bench_heading("CPU per sample", "perf script");
    for (size_t i = 0; i < JP_LENGTH(depths); i++)
        print_at_depth(depths[i], our_time_per_sample(depths[i], RING),
                       perf_time_per_sample(depths[i]), depths[i] == 30 ? "5 us" : "");
    bench_row("depth 30, signal engine", our_time_per_sample(30, SIGNALS), 0, "us", "");
}

static double bytes_per_sample(const char *recorder, const char *counter)
{
    double sizes[2], samples[2];
    for (int is_long = 0; is_long < 2; is_long++) {
        bench_command("python=$('" JP_SOURCE_DIR "/tests/support/conda-prefix.sh' python=3.13) && "
                      "pid=$(%s \"$python/bin/python\" -X perf_jit " SPLIT " %g) && "
                      "rm -f /tmp/jit-$pid.dump /tmp/perf-$pid.map",
                      recorder, is_long ? 2.5 : 0.5);
        sizes[is_long] =
            bench_number_after(bench_command("stat -c 'size %%s' data").output, "size");
        samples[is_long] = samples_by(counter);
    }
    return (sizes[1] - sizes[0]) / (samples[1] - samples[0]);
}

static void compare_files(void)
{
    double ours =
        bytes_per_sample("jitprof record -q -o data --", "jitprof report --format json data");
    bench_heading("File per further sample of CPython", "perf dwarf");
    bench_row("plain", ours, bytes_per_sample(PERF_DWARF, PERF_SAMPLES), "B", "30 B");
    bench_row("perf compressed", ours, bytes_per_sample(PERF_DWARF "-z", PERF_SAMPLES), "B", "");
}

static void show(const char *what, const char *arguments, const char *figure, const char *unit)
{
    const char *output = bench_command("sample_subject %s", arguments).output;
    bench_row(what, bench_number_after(output, figure), 0, unit, "0");
}

int main(void)
{
    bench_enter_scratch();
    compare_pauses();
    compare_collectors();
    compare_files();
    bench_heading("Under load", "");
    show("growth over 2.4 s at 20 kHz", "30 3000 1 1 20000", "growth", "KB");
    show("lost with 64 threads, perf_event", "30 1200 64 " RING, "lost", "");
    show("lost with 64 threads, signals", "30 1200 64 " SIGNALS, "lost", "");
    return 0;
}
