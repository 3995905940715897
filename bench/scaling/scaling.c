/* Whether any command grows faster than its job.
 *
 * Each command runs once on a made-up recording of usual size, and once with each dimension ten
 * times as large. The table gives milliseconds, and last the greatest growth. The usual size is
 * 100,000 samples of depth 20, 50,000 blocks through a cache of 10,000, 10,000 guest symbols, and
 * one thread (100 where threads or processes vary). With arguments, only commands that contain one
 * of them run. The last lines are for a large C++ program, node. */
#include "support/bench.h"
#include "synthetic.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    struct shape shape;
    size_t smaller; /* the column that it is ten times of */
} sizes[] = {
    {"usual", {100000, 50000, 10000, 1, 1, 20, 10000}, 0},
    {"samples", {1000000, 50000, 10000, 1, 1, 20, 10000}, 0},
    {"blocks", {100000, 500000, 100000, 1, 1, 20, 10000}, 0},
    {"depth", {100000, 50000, 10000, 1, 1, 200, 10000}, 0},
    {"symbols", {100000, 50000, 10000, 1, 1, 20, 100000}, 0},
    {"100 thr", {100000, 50000, 10000, 100, 1, 20, 10000}, 5},
    {"threads", {100000, 50000, 10000, 1000, 1, 20, 10000}, 5},
    {"100 prc", {100000, 50000, 10000, 1, 100, 20, 10000}, 7},
    {"procs", {100000, 50000, 10000, 1, 1000, 20, 10000}, 7},
};

static const char *const commands[] = {
    "report $f",
    "report $f --by opcode",
    "report $f --tree callers",
    "report $f --guest --by block -f json",
    "annotate $f",
    "diff $f $f",
    "histogram $f",
    "html $f -o out",
    "export $f --format folded -o out",
    "export $f --format pprof -o out",
    "export $f --format firefox -o out",
    "import $f -o out",
    "warm from $f -o out",
};

static void measure(const char *command)
{
    double times[JP_LENGTH(sizes)], growth = 0;
    printf("%-38s", command);
    for (size_t i = 0; i < JP_LENGTH(sizes); i++) {
        const char *symbols = strstr(command, "warm") ? "" : "--guest-symbols $f.sym";
        times[i] =
            bench_command("rm -f out*; f=%zu; exec jitprof %s %s >/dev/null", i, command, symbols)
                .seconds;
        growth = JP_MAX(growth, times[i] / times[sizes[i].smaller]);
        printf(" %7.0f", 1000 * times[i]);
    }
    printf(" %6.1fx\n", growth);
}

static void measure_node(void)
{
    const char *node = "node -e 'for (let i = 0; i < 1500; i++) new Function(`return "
                       "${JSON.stringify(process.versions)}.v8 + ${i}` + \";0\".repeat(2000))()'";
    bench_heading("node, compiling", "");
    double plain = bench_best(5, "%s", node).seconds;
    bench_row("the plain run", 1000 * plain, 0, "ms", "");
    bench_row("record adds", 1000 * (bench_best(5, "jitprof record -- %s", node).seconds - plain),
              0, "ms", "");
    bench_row("report", 1000 * bench_best(5, "jitprof report").seconds, 0, "ms", "");
    bench_row("html", 1000 * bench_best(3, "jitprof html -o out").seconds, 0, "ms", "");
}

int main(int count, char **wanted)
{
    bench_enter_scratch();
    printf("%-38s", "milliseconds");
    for (size_t i = 0; i < JP_LENGTH(sizes); i++) {
        char path[8];
        snprintf(path, sizeof path, "%zu", i);
        write_synthetic(path, &sizes[i].shape, 1);
        printf(" %7s", sizes[i].name);
    }
    puts("  growth");
    for (size_t i = 0; i < JP_LENGTH(commands); i++) {
        bool is_wanted = count == 1;
        for (int word = 1; word < count; word++)
            is_wanted |= strstr(commands[i], wanted[word]) != NULL;
        if (is_wanted)
            measure(commands[i]);
    }
    if (count == 1)
        measure_node();
    return 0;
}
