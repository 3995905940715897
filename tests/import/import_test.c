/* `jitprof import`, several inputs in one report, and the manual's page on them. */
#include "import/perf.h"

#include "support/manual.h"

#define SPLIT_JS "'" JP_SOURCE_DIR "/tests/interop/workloads/split.js'"

static void assert_same_rows(json_t *before, const char *arguments)
{
    assert_true(
        json_equal(json_object_get(before, "rows"), json_object_get(report(arguments), "rows")));
}

TEST(an_imported_perf_data_needs_no_other_file)
{
    need_perf();
    run_ok("mkdir run && cd run && cp \"$(command -v fakejit)\" jit && " PERF_MONO
           "--call-graph dwarf -F 500 -- "
           "./jit dump map-in . many 10000 lines game.c add hot 0 run 0 200");
    json_t *functions = report("run/perf.data");
    assert_true(report_share(functions, "main", "total") > 80);
    assert_contains(run_ok("jitprof import run/perf.data -o game.jitprof").err,
                    "wrote game.jitprof");
    run_ok("jitprof import - -o - <run/perf.data >/dev/null; test $(stat -c %%s game.jitprof) -lt "
           "$(stat -c %%s run/jit-*.dump)");
    run_ok("rm -r run");
    assert_same_rows(functions, "game.jitprof");
    assert_true(report_share(report("--by line game.jitprof"), "game.c:20", "self") > 50);
    assert_string_equal(run_ok("stat -c %%a game.jitprof").out, "600\n");
}

/* Leaves the stripped "game", its copy "full", and its recording of itself, "own.jitprof". */
static void record_in_process(void)
{
    test_write_file(
        "game.c",
        jp_span_of("#include <jitprof/jitprof.h>\n"
                   "#include <time.h>\n"
                   "static void physics(void) { for (volatile int i = 0; i < 1000000; i++); }\n"
                   "int main(void) {\n"
                   "    struct jitprof *jp;\n"
                   "    jitprof_open(&jp, 0);\n"
                   "    while (clock() < CLOCKS_PER_SEC / 4) physics();\n"
                   "    jitprof_close(jp);\n"
                   "}\n"));
    run_ok("cc game.c -I'" JP_SOURCE_DIR "/include' '" JP_LIB_DIR
           "/libjitprof.a' -Wl,--build-id -o full && "
           "strip full -o game && JITPROF=record JITPROF_DIR=. ./game && mv profile-*.jitprof "
           "own.jitprof");
}

TEST(a_programs_own_recording_comes_to_stand_alone)
{
    record_in_process();
    json_t *named = report("own.jitprof --host-symbols full");
    assert_true(report_share(named, "physics", "self") > 70);
    run_ok("jitprof import own.jitprof --host-symbols full -o own.jitprof && rm full game");
    assert_same_rows(named, "own.jitprof");
}

TEST(a_binary_whose_build_id_differs_is_refused)
{
    record_in_process();
    assert_refused(run("jitprof import own.jitprof --host-symbols \"$(command -v fakejit)\""), 1,
                   "its build id differs");
    assert_false(test_file_exists("profile.jitprof"));
    run_ok("cp \"$(command -v fakejit)\" game");
    assert_contains(run_ok("jitprof import own.jitprof 2>&1 | tr -s ' \\n' ' '").out,
                    "its build id differs");
    assert_true(report_share(report(""), "[unnamed in game]", "self") > 70);
}

TEST(a_failure_leaves_every_file_as_it_was)
{
    need_perf();
    run_ok(PERF_MONO "true && echo kept >profile.jitprof && cp perf.data copy");
    assert_refused(run("jitprof import perf.data -o ./perf.data"), 1, "is the input");
    assert_refused(run("jitprof import missing"), 1, "cannot open missing");
    assert_refused(run("jitprof import perf.data -o /dev/full"), 1, "No space left");
    assert_refused(run("jitprof import"), 2, "name one file");
    assert_string_equal(run_ok("cmp perf.data copy && cat profile.jitprof").out, "kept\n");
}

TEST(inputs_of_every_kind_add_up_by_name)
{
    need_perf();
    run_ok(PERF_MONO "-- fakejit dump add shared 0 run 0 100 add only_perf 64 run 64 50 && "
                     "jitprof record -F 2000 -- fakejit dump add shared 4096 run 4096 100");
    json_t *ours = report(""), *theirs = report("perf.data"),
           *both = report("perf.data profile.jitprof");
    assert_true(report_sum(ours, "shared", "self") > 0 && report_sum(theirs, "shared", "self") > 0);
    assert_int_equal(report_sum(both, "shared", "self"),
                     report_sum(ours, "shared", "self") + report_sum(theirs, "shared", "self"));
    assert_int_equal(report_count(both, "samples"),
                     report_count(ours, "samples") + report_count(theirs, "samples"));
    assert_string_equal(
        run_ok("jitprof report -f csv perf.data profile.jitprof | grep -c shared").out, "1\n");
}

TEST(nodes_counts_equal_perfs_and_check_names_its_faults)
{
    need_perf();
    need_program("node");
    run_ok(PERF_MONO "-g -- node --perf-prof " SPLIT_JS " 600");
    assert_counts_equal_injected(500);
    assert_split(report("perf.data"), "self", 8, 40,
                 (struct share[]){{"physics", 60}, {"render", 30}, {"audio", 10}, {0}});
    struct outcome outcome = run("truncate -s -3 jit-*.dump; jitprof check jit-*.dump");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.out, "the last record is torn");
    assert_contains(outcome.out, "shifted by 0x40");
    assert_true(report_share(report("perf.data"), "physics", "self") > 20);
}

TEST(the_manuals_commands_work)
{
    need_perf();
    if (run("perf record -q -k mono --call-graph dwarf -o /dev/null true").status != 0)
        test_skip("this user may not sample with perf's default event");
    test_write_file("emulator",
                    jp_span_of("#!/bin/sh\nexec fakejit dump add physics 0 run 0 100\n"));
    run_ok("chmod +x emulator");
    assert_contains(run_manual_commands("docs/importing.md").out, "physics");
    run("printf '7f00 40 render\\n7f20 40 audio\\n' >perf-1234.map");
    assert_string_equal(run("jitprof check perf-1234.map").out,
                        manual_samples("docs/importing.md", "text"));
}
