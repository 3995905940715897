/* Stacks through the code of real runtimes, which declare nothing to us. */
#include "sample/sampled.h"
#include "support/conda.h"

#define PROGRAMS JP_SOURCE_DIR "/tests/sample/programs"

static void check_python(const char *launcher)
{
    run_ok("%s jitprof record -- '%s/bin/python' '" PROGRAMS "/split.py' %d", launcher,
           conda_prefix("python=3.13"), *launcher ? 12 : 4);
    json_t *profile = report("");
    assert_split(profile, "total", 3, 94,
                 (struct share[]){{"hot60", 60}, {"warm30", 30}, {"cold10", 10}, {0}});
    assert_whole(profile, 99);
}

TEST(cpython_without_frame_pointers_by_perf_event)
{
    need_perf();
    check_python("");
}

TEST(cpython_without_frame_pointers_by_signals)
{
    check_python("noperf");
}

TEST(node_is_walked_by_its_frame_pointers)
{
    need_program("node");
    run_ok("jitprof record -- node --no-turbo-inlining '" PROGRAMS "/nested.js'");
    json_t *profile = report("");
    require_true(report_share(profile, "outerLoop", "total") >= 75);
    assert_whole(profile, 85);
}

TEST(java_is_whole_with_frame_pointers)
{
    need_program("javac");
    run_ok("javac -d . '" JP_SOURCE_DIR "/tests/interop/workloads/Split.java'");
    run_ok("jitprof record -- java -XX:+PreserveFramePointer -XX:-Inline Split");
    json_t *profile = report("");
    require_true(report_share(profile, "start_thread", "total") >= 75);
    assert_whole(profile, 75);
}

TEST(mono_is_whole_with_frame_pointers_and_cut_without)
{
    need_program("mcs");
    run_ok("mcs -out:nested.exe '" PROGRAMS "/Nested.cs'");
    run_ok(
        "MONO_DEBUG=disable_omit_fp jitprof record --no-runtime-setup -- mono --jitmap nested.exe");
    json_t *profile = report("");
    require_true(report_share(profile, "MiddleStep", "total") >= 75);
    assert_whole(profile, 85);

    /* Following fp would give whole stacks here, in which MiddleStep is missing. */
    run_ok("jitprof record --no-runtime-setup -- mono --jitmap nested.exe");
    profile = report("");
    double leaf = report_sum(profile, "InnerLeaf", "self");
    require_true(leaf > 0.7 * report_count(profile, "samples"));
    require_true(report_count(profile, "cut_stacks") + report_sum(profile, "MiddleStep", "total") >=
                 leaf);
}
