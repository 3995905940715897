/* Files that the real perf wrote. "first" runs for 100 ms, and "second" in its place for 300 ms. */
#include "import/perf.h"

#include <math.h>

#define REUSE "add first 0 run 0 100 add second 16 run 16 300"
#define DUMPED "-- fakejit dump " REUSE

static json_t *assert_25_75(const char *arguments)
{
    json_t *profile = report(arguments);
    assert_split(profile, "self", 5, 80, (struct share[]){{"first", 25}, {"second", 75}, {0}});
    assert_int_equal(report_count(profile, "ambiguous"), 0);
    return profile;
}

static const char *notes_of(const char *arguments)
{
    return test_keep(json_dumps(json_object_get(report(arguments), "notes"), 0));
}

TEST(counts_equal_perfs_with_moves_forks_and_threads)
{
    need_perf();
    run_ok(PERF_MONO "-g -- fakejit dump add moved 256 run 256 40 move 256 512 run 512 40 " REUSE
                     " fork run 16 50 join thread worker 16 50");
    assert_counts_equal_injected(500);
}

TEST(an_injected_file_reads_the_same_with_its_dump_its_elf_files_or_perfs_cache)
{
    need_perf();
    run_ok(PERF_RECORD
           "-k mono -- fakejit dump add first 0 run 0 100 lines game.c add second 16 run 16 300");
    assert_counts_equal_injected(500);
    const char *const losses[] = {"nothing", "jit-*.dump", "jitted-*.so"};
    double second = report_sum(assert_25_75("perf.data"), "second", "self");
    for (size_t i = 0; i < JP_LENGTH(losses); i++) {
        run_ok("rm -f %s", losses[i]);
        assert_int_equal(report_sum(assert_25_75("injected.data"), "second", "self"), second);
        assert_true(report_share(report("--by line injected.data"), "game.c:20", "self") > 50);
    }
    run_ok("rm -r .debug");
    assert_contains(notes_of("injected.data"), "2 of the jitted-*.so files");
}

TEST(a_perf_map_gives_perfs_counts_and_is_found_beside_the_file_too)
{
    need_perf();
    run_ok(PERF_MONO
           "-- fakejit map add first 0 run 0 100 add second 64 run 64 300 fork run 0 1 join");
    assert_counts_equal_perfs("perf.data", "perf.data", 500);
    run_ok("mv /tmp/perf-$(perf script -F pid | awk 'NR == 1 { print $1 }').map .");
    assert_25_75("perf.data");
    run_ok("touch -d '1 hour ago' perf-*.map");
    assert_contains(notes_of("perf.data"), "is older than process");
    assert_int_equal(report_sum(report("perf.data"), "second", "self"), 0);
}

TEST(reuse_is_ambiguous_in_a_map_and_on_another_clock)
{
    need_perf();
    const char *const cases[][2] = {
        {PERF_MONO "-- fakejit map-in .", "several names"},
        {PERF_MONO "-- fakejit dump wall-clock", "its times lie outside the run"},
        {PERF_RECORD "-N -- fakejit dump", "without -k mono"}};
    for (size_t i = 0; i < JP_LENGTH(cases); i++) {
        run_ok("%s add alone 256 run 256 100 " REUSE, cases[i][0]);
        assert_split(report("perf.data"), "self", 5, 80,
                     (struct share[]){{"alone", 20}, {"[ambiguous]", 80}, {0}});
        assert_contains(notes_of("perf.data"), cases[i][1]);
    }
}

TEST(compressed_piped_and_threaded_recordings_are_read)
{
    need_perf();
    run_ok(PERF_MONO "-z -m 4 " DUMPED);
    double samples = report_count(assert_25_75("perf.data"), "samples");
    assert_int_equal(samples, atoi(run_ok("perf script -F pid | wc -l").out));
    assert_25_75("- < <(" PERF_MONO "-o - " DUMPED ")");
    assert_25_75("<(" PERF_MONO "-z -o - " DUMPED ")");
    run_ok(PERF_MONO "--threads -z -o parts " DUMPED);
    assert_25_75("parts");
    assert_refused(run("rm parts/data.*; jitprof report parts"), 1, "only a part");
}

TEST(a_killed_perf_leaves_a_file_that_is_read_as_far_as_it_goes)
{
    need_perf();
    run_ok(PERF_MONO "-m 1 " DUMPED " add - 256 run 256 100 touch ran await killed & "
                     "until test -e ran; do sleep 0.05; done; sleep 0.2; kill -KILL $!; wait; "
                     "touch killed; sleep 0.2");
    json_t *profile = report("perf.data");
    assert_true(report_sum(profile, "first", "self") > 20 &&
                report_sum(profile, "second", "self") > 20);
    assert_contains(notes_of("perf.data"), "has no end");
    assert_int_equal(run("jitprof check perf.data").status, 1);
}

TEST(a_process_that_perf_attached_to_is_named)
{
    need_perf();
    run_ok("fakejit dump add early 0 touch ready run 0 60000 & trap \"kill $!\" EXIT; "
           "until test -e ready; do sleep 0.05; done; " PERF_MONO "-p $! -- sleep 0.5");
    assert_true(report_share(report("perf.data"), "early", "self") > 80);
    assert_lacks(notes_of("perf.data"), "clock");
}

TEST(each_event_has_its_own_column)
{
    need_perf();
    run_ok(PERF_MONO "-e task-clock:u -e page-faults/period=1/u " DUMPED);
    const char *ours = run_ok("jitprof report perf.data | sed -n 's/^  \\([0-9,]*\\) samples "
                              "of.*/\\1/p' | tr -d , | sort")
                           .out;
    assert_string_equal(
        ours, run_ok("perf script -F event | sort | uniq -c | awk '{ print $1 }' | sort").out);
    assert_25_75("perf.data");
}

/* The loader's few faults come while the period is still short, and so get too many samples. */
TEST(samples_whose_periods_vary_are_weighed)
{
    need_perf();
    run_ok("perf record -q -N --no-bpf-event -e page-faults:u -F 1000 -- "
           "awk 'BEGIN { for (i = 0; i < 200000; i++) cells[i] = i }'");
    const char *script = "perf script -F period,ip,dso | awk";
    double all = atof(run_ok("%s '{ n += $1 } END { print n }'", script).out);
    double loader = atof(run_ok("%s '/\\/ld-/ { n += $1 } END { print n + 0 }'", script).out);
    run_ok("jitprof import perf.data");
    const char *const inputs[] = {"perf.data", "profile.jitprof"};
    for (size_t i = 0; i < JP_LENGTH(inputs); i++) {
        json_t *profile = report(test_format("--by module %s", inputs[i]));
        json_t *event = json_array_get(json_object_get(profile, "events"), 0);
        double period = report_count(event, "period");
        assert_true(fabs(period * report_count(profile, "samples") - all) < period);
        assert_true(fabs(period * report_sum(profile, "ld-", "self") - loader) < 3 * period);
    }
}

/* fakejit is built without frame pointers, and its blocks keep them. */
TEST(stack_copies_give_whole_stacks_and_nothing_else_does)
{
    need_perf();
    run_ok(PERF_MONO "--call-graph dwarf -F 500 " DUMPED);
    json_t *profile = report("perf.data");
    assert_true(report_share(profile, "__libc_start_main", "total") > 90);
    assert_true(report_count(profile, "cut_stacks") < report_count(profile, "samples") / 10);

    run_ok(PERF_MONO DUMPED);
    profile = assert_25_75("perf.data");
    assert_int_equal(report_count(profile, "cut_stacks"), report_count(profile, "samples"));
    assert_int_equal(report_sum(profile, "", "total"), report_count(profile, "samples"));
    assert_contains(notes_of("perf.data"), "has no stacks");
}

static const char chain_program[] =
    "volatile long sink;\n"
    "void leaf(void) { for (long i = 0; i < 50000000; i++) sink = i; }\n"
    "__attribute__((optimize(\"O2\", \"omit-frame-pointer\"))) void bare(void) { leaf(); sink++; "
    "}\n"
    "void hidden(void) { bare(); }\n"
    "void framed(void) { leaf(); }\n"
    "int main(void) { hidden(); framed(); }\n";

/* perf shows main as the caller of bare. */
TEST(a_chain_is_cut_where_it_would_skip_a_caller)
{
#ifndef __x86_64__
    test_skip("the compiler keeps a frame record in every function that calls");
#endif
    need_perf();
    test_write_file("chain.c", jp_span_of(chain_program));
    run_ok("cc -O0 chain.c -o chain && " PERF_MONO "-g ./chain");
    json_t *profile = report("perf.data");
    double bare = report_sum(profile, "bare", "total"),
           framed = report_sum(profile, "framed", "total");
    assert_true(bare > 5 && framed > 5);
    assert_near(report_sum(profile, "main", "total") - report_sum(profile, "_main", "total"),
                framed, 2);
    assert_near(report_count(profile, "samples") - report_count(profile, "cut_stacks"), framed, 4);
}

TEST(a_rebuilt_binary_is_not_used_but_the_copy_in_perfs_cache_is)
{
    need_perf();
    test_write_file("chain.c", jp_span_of(chain_program));
    run_ok("cc -Wl,--build-id chain.c -o chain && " PERF_RECORD "./chain && " PERF_MONO
           "-o - ./chain >piped.data");
    assert_true(report_share(report("piped.data"), "leaf", "self") > 80);
    run_ok("sleep 0.05; cc -Wl,--build-id -Dleaf=impostor chain.c -o chain");
    assert_true(report_share(report("perf.data"), "leaf", "self") > 80);
    run_ok("rm -r .debug");
    assert_true(report_share(report("perf.data"), "[unnamed in chain]", "self") > 80);
    assert_true(report_share(report("piped.data"), "[unnamed in chain]", "self") > 80);
}
