/* Whether anything grows, or is lost, over a long run with constant flushing.
 *
 *     bench_soak [SECONDS [recorder|in-process]]
 *
 * The MIPS example plays its maze at 60 frames a second, and flushes its cache after each, so it
 * compiles thousands of blocks a second without end. It does so for SECONDS (10) under
 * `jitprof record`, and again with JITPROF=record. Growth is the peak of resident memory in the
 * last quarter of the run, less that in the second. The report must hold every block and frame
 * that the emulator counted, and name every sample; otherwise the benchmark fails.
 * A minute of either mode needs about 1 GB of disk. */
#include "support/bench.h"

#include "base/must.h"

#include <jansson.h>
#include <stdio.h>
#include <sys/stat.h>

#define STUBS 3 /* the blocks that the emulator announces and does not count */
#define HOST "soak_host '" JP_BUILD_DIR "/guests/maze.elf' "

struct mode {
    const char *name, *before, *after;
    bool has_recorder;
};

static const struct mode modes[] = {
    {"recorder", "jitprof record -q -- ", "", true},
    {"in-process", "JITPROF=record ", " && mv profile-*.jitprof profile.jitprof", false},
};

static void print_growth(const char *what, const char *output, const char *label)
{
    char early[32], late[32], title[64];
    snprintf(early, sizeof early, "early %s:", label);
    snprintf(late, sizeof late, "late %s:", label);
    snprintf(title, sizeof title, "%s, growth", what);
    double at_end = bench_number_after(output, late);
    bench_row(what, at_end, 0, "MB", "");
    bench_row(title, at_end - bench_number_after(output, early), 0, "MB", "flat");
}

static double count_in(json_t *report, const char *section, const char *key)
{
    json_t *value = json_object_get(section ? json_object_get(report, section) : report, key);
    bench_require(value, "the report lacks \"%s\"", key);
    return json_number_value(value);
}

static void require_none(const char *what, double count)
{
    bench_row(what, count, 0, "", "0");
    bench_require(count == 0, "%s: %.0f", what, count);
}

static void check_report(double blocks, double frames)
{
    struct bench_run run = bench_command("jitprof report --format json >report.json");
    json_t *report = json_load_file("report.json", 0, NULL);
    bench_require(report, "the report is not JSON");
    bench_row("report, time", run.seconds, 0, "s", "");
    bench_row("report, peak memory", run.megabytes, 0, "MB", "");
    bench_row("samples", count_in(report, NULL, "samples"), 0, "", "");
    require_none("samples lost", count_in(report, NULL, "lost"));
    require_none("samples unnamed or ambiguous",
                 count_in(report, NULL, "unnamed") + count_in(report, NULL, "ambiguous"));
    require_none("blocks missing", blocks + STUBS - count_in(report, "code", "blocks"));
    require_none("frames missing", frames - count_in(report, "frames", "count"));
    json_decref(report);
}

static void soak(const struct mode *mode, int seconds)
{
    struct bench_run run = bench_command("%s" HOST "%d%s", mode->before, seconds, mode->after);
    double blocks = bench_number_after(run.output, "blocks:");
    struct stat file;
    bench_require(stat("profile.jitprof", &file) == 0, "there is no recording");

    char *title = jp_format("%s, %d s, %.0f blocks", mode->name, seconds, blocks);
    bench_heading(title, "");
    free(title);
    print_growth("host memory", run.output, "host");
    if (mode->has_recorder) {
        print_growth("recorder memory", run.output, "parent");
        print_growth("temporary files", run.output, "temporary");
        bench_row("finishing, time", run.seconds - seconds, 0, "s", "");
        bench_row("finishing, peak memory", run.megabytes, 0, "MB", "");
    }
    bench_row("recording, for each block", (double)file.st_size / blocks, 0, "B", "");
    check_report(blocks, bench_number_after(run.output, "frames:"));
    remove("profile.jitprof");
}

int main(int count, char **arguments)
{
    int seconds = count > 1 ? (int)strtol(arguments[1], NULL, 10) : 10;
    size_t runs = 0;
    bench_enter_scratch();
    for (const struct mode *mode = modes; seconds > 0 && mode < modes + JP_LENGTH(modes); mode++) {
        if (count < 3 || strcmp(arguments[2], mode->name) == 0) {
            soak(mode, seconds);
            runs++;
        }
    }
    bench_require(runs > 0, "usage: bench_soak [SECONDS [recorder|in-process]]");
    return 0;
}
