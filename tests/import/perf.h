/* Records with the real perf, and asks it what it makes of the result. */
#ifndef JP_TESTS_PERF_H
#define JP_TESTS_PERF_H

#include "support/report.h"

#include <unistd.h>

/* In user space only, which any user may sample. */
#define PERF_RECORD "perf record -q --no-bpf-event -e cpu-clock:u -F 2000 --user-callchains "
#define PERF_MONO PERF_RECORD "-N -k mono "

/* perf's cache goes under the home folder, which becomes the test's own. */
static inline void need_perf(void)
{
    need_program("perf");
    setenv("HOME", test_keep(getcwd(NULL, 0)), 1);
    if (run(PERF_RECORD "-N -o /dev/null true").status != 0)
        test_skip("perf may not sample here");
}

/* Checks that each block of generated code has exactly the samples that perf gives it in `theirs`,
 * and that there are at least `least` of them. */
static inline void assert_counts_equal_perfs(const char *ours, const char *theirs, int least)
{
    const char *sum =
        "awk -F '\\t' '{ n[$2] += $1 } END { for (name in n) print n[name], name }' | sort";
    const char *expected =
        run_ok("perf script -i %s -G -F ip,sym,dso --no-demangle | grep -v ' \\[unknown\\] ' | "
               "sed -nE 's,^ *[0-9a-f]+ (.*) "
               "\\(.*/(jitted-[0-9-]*\\.so|perf-[0-9]*\\.map)\\)$,1\\t\\1,p' | %s",
               theirs, sum)
            .out;
    struct jp_buffer rows = {0};
    double total = 0;
    json_t *all = json_object_get(report(test_format("--by block %s", ours)), "rows");
    for (size_t i = 0; i < json_array_size(all); i++) {
        json_t *row = json_array_get(all, i);
        double self = report_count(row, "self");
        if (self == 0 ||
            !strstr("guest stub dispatcher", json_string_value(json_object_get(row, "kind"))))
            continue;
        jp_put_format(&rows, "%.0f\t%s\n", self, json_string_value(json_object_get(row, "name")));
        total += self;
    }
    test_write_file("rows", jp_buffer_span(&rows));
    jp_buffer_free(&rows);
    assert_string_equal(run_ok("cat rows | %s", sum).out, expected);
    require(total >= least, "only %.0f samples in generated code", total);
}

/* The same against `perf inject`, for the file perf.data. */
static inline void assert_counts_equal_injected(int least)
{
    run_ok("perf inject --jit -i perf.data -o injected.data");
    assert_counts_equal_perfs("perf.data", "injected.data", least);
}

#endif
