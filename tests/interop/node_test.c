#include "workload.h"

TEST(inlined_functions_get_their_own_time)
{
    need_program("node");
    json_t *profile = record_tidily("-F 5000", "node " WORKLOADS "/split.js");
    assert_60_30_10(profile, "self", 60);
    assert_int_equal(report_count(profile, "ambiguous"), 0);
    assert_true(report_share(profile, "node::Start", "total") > 60);
    assert_true(report_share(report("--by tier"), "turbofan", "self") > 60);
    assert_true(report_share(report("--by line"), "split.js:3", "self") > 30);
}

TEST(reused_addresses_keep_their_functions_apart)
{
    need_program("node");
    json_t *profile = record_tidily(DENSE, "node --expose-gc " WORKLOADS "/reuse.js");
    assert_split(profile, "total", 4, 40, (struct share[]){{"level_", 75}, {"menu_", 25}, {0}});
}

TEST(a_killed_node_is_named_from_its_map)
{
    need_program("node");
    json_t *profile = record_tidily(
        DENSE, for_cpu_time(1, "KILL", "node --no-turbo-inlining " WORKLOADS "/split.js 100000"));
    assert_60_30_10(profile, "self", 50);
    assert_true(report_share(profile, "[unnamed generated", "self") < 1);
}

TEST(node_under_another_name_leaves_nothing_behind)
{
    need_program("node");
    run_ok("cp $(realpath $(command -v node)) packaged");
    record_tidily("", "./packaged " WORKLOADS "/split.js 200");
}

TEST(a_script_does_not_find_our_files_in_its_folder_whatever_its_arguments)
{
    need_program("node");
    test_write_file(
        "list.js",
        jp_span_of("setTimeout(() => console.log(require('fs').readdirSync('.').join()), 300);"));
    assert_string_equal(run_ok("jitprof record -- node list.js --profile --log-file").out,
                        "list.js,profile.jitprof\n");
}

TEST(files_that_the_user_asked_for_stay)
{
    need_program("node");
    run_ok("jitprof record -- node --perf_prof " WORKLOADS "/split.js 10 && ls jit-*.dump");
}

TEST(v8s_log_stays_off_standard_output_in_a_folder_that_cannot_be_written)
{
    need_program("node");
    const char *here = run_ok("printf %%s $PWD").out;
    assert_string_equal(run_ok("cd /proc/self; jitprof record -o %s/profile.jitprof node " WORKLOADS
                               "/split.js 200",
                               here)
                            .out,
                        "done\n");
    assert_contains(run_ok("jitprof report").out, "--logfile=/dev/null");
}
