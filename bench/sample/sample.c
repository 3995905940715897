/* What a sample costs, beside `perf record --call-graph dwarf` and gperftools.
 *
 * The subject (subject.c) has no frame pointers, and is sampled at 1,000 Hz of CPU time; the signal
 * engine and gperftools reach only the kernel's tick.
 * - Pause: the median jump in the subject's own clock readings, and of those the median over rounds
 *   in which the profilers take turns. The floor is perf with the PC alone.
 * - CPU per sample: ours is all the time of the sampler's thread, which wakes, walks and writes.
 *   perf's is that of `perf script`, which does its walking: a long run less a short one.
 * - Bytes per further sample: a long run of CPython less a short one. */
#include "base/clock.h"
#include "base/must.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#define ROUNDS 3
#define SUBJECT "'" JP_BIN_DIR "/sample_subject'"
#define JITPROF "'" JP_BIN_DIR "/jitprof'"
#define PERF "perf record -q -N -B -k mono -e task-clock:u -c 1000000 -o perf.data "
#define PERF_DWARF PERF "--call-graph dwarf "
#define PERF_SAMPLES "perf script -i perf.data -G -F tid | wc -l"

static const int depths[] = {5, 30, 200};

/* The numbers that a command prints first. */
struct numbers {
    union {
        double first;
        double pause;
    };
    double samples, lost, sampler_time, growth;
};

static const char *output_of(const char *format, ...) JP_PRINTF(1, 2);
static const char *output_of(const char *format, ...)
{
    static char text[4096];
    char command[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command, sizeof command, format, arguments);
    va_end(arguments);
    FILE *pipe = popen(command, "r");
    text[pipe ? fread(text, 1, sizeof text - 1, pipe) : 0] = '\0';
    if (!pipe || pclose(pipe) != 0) {
        fprintf(stderr, "failed: %s\n", command);
        exit(1);
    }
    return text;
}

static struct numbers numbers_in(const char *text)
{
    double values[5];
    for (size_t i = 0; i < JP_LENGTH(values); i++)
        values[i] = strtod(text, (char **)&text);
    return (struct numbers){{values[0]}, values[1], values[2], values[3], values[4]};
}

#define RUN(...) numbers_in(output_of(__VA_ARGS__))

static void print_row(const char *what, int depth, double ours, const char *peer_name, double peer,
                      const char *target)
{
    char label[64];
    snprintf(label, sizeof label, depth ? "%s, depth %d" : "%s", what, depth);
    printf("%-42s %8.1f", label, ours);
    if (peer_name)
        printf("  %-18s %8.1f  %6.3fx  %s\n", peer_name, peer, ours / peer, target);
    else
        printf("  %36s  %s\n", "", target);
}

static int compare_numbers(const void *a, const void *b)
{
    return JP_ORDER(*(const double *)a, *(const double *)b);
}

static void measure_pauses(int depth)
{
    static const char *const around[][2] = {
        {PERF, ""},
        {"", "1 1000"},
        {PERF_DWARF, ""},
        {"", "2 1000"},
        {"2>/dev/null LD_PRELOAD=libprofiler.so.0 CPUPROFILE=gperf CPUPROFILE_FREQUENCY=1000", ""}};
    double pauses[JP_LENGTH(around)][ROUNDS], medians[JP_LENGTH(around)];
    for (int round = 0; round < ROUNDS; round++)
        for (size_t i = 0; i < JP_LENGTH(around); i++)
            pauses[i][round] =
                RUN("%s " SUBJECT " %d 250 1 %s", around[i][0], depth, around[i][1]).pause;
    output_of("test -s gperf");
    for (size_t i = 0; i < JP_LENGTH(around); i++) {
        qsort(pauses[i], ROUNDS, sizeof(double), compare_numbers);
        medians[i] = pauses[i][ROUNDS / 2] / 1000;
    }
    print_row("pause, ring engine (us)", depth, medians[1], "perf, PC only", medians[0], "<= 1.2x");
    print_row("pause, ring engine (us)", depth, medians[1], "perf dwarf", medians[2], "");
    print_row("pause, signal engine (us)", depth, medians[3], "gperftools", medians[4], "");
}

static double children_time(void)
{
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e6 +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

static void measure_collector(int depth)
{
    double times[2], samples[2];
    for (int i = 0; i < 2; i++) {
        output_of(PERF_DWARF SUBJECT " %d %d 1", depth, i ? 800 : 100);
        samples[i] = RUN(PERF_SAMPLES).first;
        double before = children_time();
        output_of("perf script -i perf.data -F ip --no-inline --max-stack 1024 >/dev/null");
        times[i] = children_time() - before;
    }
    struct numbers ours = RUN(SUBJECT " %d 1500 1 1 1000", depth);
    print_row("CPU per sample, ring engine (us)", depth, ours.sampler_time / ours.samples / 1000,
              "perf script", (times[1] - times[0]) / (samples[1] - samples[0]),
              depth == 30 ? "<= 5" : "");
}

static void measure_file_sizes(void)
{
    const char *line = output_of("'" JP_SOURCE_DIR "/tests/support/conda-prefix.sh' python=3.13");
    char *python = jp_format("'%.*s/bin/python' -X perf_jit '%s'", (int)strcspn(line, "\n"), line,
                             JP_SOURCE_DIR "/tests/sample/programs/split.py");
    static const char *const ways[][2] = {
        {JITPROF " record -q -o perf.data -- ",
         JITPROF " report --format json perf.data | grep -m1 -o '\"samples\": *[0-9]*' | head -1 | "
                 "tr -dc 0-9"},
        {PERF_DWARF, PERF_SAMPLES},
        {PERF_DWARF "-z ", PERF_SAMPLES}};
    double bytes[JP_LENGTH(ways)];
    for (size_t i = 0; i < JP_LENGTH(ways); i++) {
        double sizes[2], samples[2];
        for (int is_long = 0; is_long < 2; is_long++) {
            output_of("%s %s %g | { read -r pid; cat; rm -f /tmp/jit-$pid.dump; }", ways[i][0],
                      python, is_long ? 2.5 : 0.5);
            sizes[is_long] = RUN("wc -c <perf.data").first;
            samples[is_long] = RUN("%s", ways[i][1]).first;
        }
        bytes[i] = (sizes[1] - sizes[0]) / (samples[1] - samples[0]);
    }
    print_row("bytes per further sample, CPython", 0, bytes[0], "perf dwarf", bytes[1], "<= 30");
    print_row("bytes per further sample, CPython", 0, bytes[0], "perf dwarf -z", bytes[2], "");
    free(python);
}

int main(void)
{
    char folder[] = "/tmp/jitprof-bench-XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) != 0)
        return 1;
    printf("%-42s %8s  %-18s %8s  %7s  %s\n", "what", "ours", "peer", "", "ratio", "target");
    for (size_t i = 0; i < JP_LENGTH(depths); i++)
        measure_pauses(depths[i]);
    for (size_t i = 0; i < JP_LENGTH(depths); i++)
        measure_collector(depths[i]);
    struct numbers run = RUN(SUBJECT " 30 1500 1 2 1000");
    print_row("CPU per sample, signal engine (us)", 30, run.sampler_time / run.samples / 1000, NULL,
              0, "");
    measure_file_sizes();
    run = RUN(SUBJECT " 30 3000 1 1 20000");
    char *what = jp_format("growth over %.0f samples (KB)", run.samples);
    print_row(what, 0, run.growth, NULL, 0, "flat");
    free(what);
    print_row("lost with 64 threads, ring engine", 0, RUN(SUBJECT " 30 1500 64 1 1000").lost, NULL,
              0, "0");
    print_row("lost with 64 threads, signal engine", 0, RUN(SUBJECT " 30 1500 64 2 1000").lost,
              NULL, 0, "0");
    output_of("rm -r '%s'", folder);
    return 0;
}
