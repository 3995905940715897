/* `jitprof record -e`, and `jitprof events`. */
#include "support/report.h"

#include <unistd.h>

static void need_perf_event(void)
{
    if (run("jitprof events page-faults").status != 0)
        test_skip("perf_event_open is refused here");
}

static json_t *event_at(json_t *profile, size_t index)
{
    return json_array_get(json_object_get(profile, "events"), index);
}

static const char *name_of(json_t *event)
{
    return json_string_value(json_object_get(event, "name"));
}

static void assert_exact_faults(void)
{
    json_t *profile = report("--event page-faults");
    assert_int_equal(report_count(profile, "lost"), 0);
    assert_int_equal(report_sum(profile, "native_loops", "self"), 10000);
    assert_int_equal(report_sum(profile, "decode", "self"), 3000);
    assert_int_equal(report_count(event_at(profile, 0), "counted"),
                     report_count(profile, "samples"));
    const char *table = run_ok("jitprof histogram -e page-faults -f csv | cut -d, -f2-4,8").out;
    assert_contains(table, "\n,native_loops,0x14,10000");
    assert_contains(table, "\n0x80002004,decode,0x14,3000");
    assert_contains(table, "\n0x80001004,load,0x14,1000");
}

TEST(ten_thousand_faults_are_ten_thousand_samples)
{
    need_perf_event();
    const char *summary = run_ok("jitprof record -e page-faults -c 1 -- histogram_workload").err;
    assert_contains(summary, "10,000");
    assert_lacks(summary, "  - ");
    assert_exact_faults();
    assert_contains(run_ok("jitprof report").out, "page-faults was sampled without stacks");
}

/* The recorder is stopped for the whole of the burst, which is the worst that a busy machine can do
 * to it. */
TEST(an_ordinary_user_loses_none_even_if_the_recorder_gets_no_cpu)
{
    need_perf_event();
    need_program("setpriv");
    const char *user = geteuid() ? "" : "setpriv --reuid 65534 --regid 65534 --clear-groups";
    run_ok("cp $(command -v jitprof histogram_workload) . && chmod 777 . && %s ./jitprof record -e "
           "page-faults -c 1 -- sh -c 'kill -STOP $PPID; ./histogram_workload; kill -CONT $PPID'",
           user);
    assert_exact_faults();
}

TEST(the_clock_and_page_faults_each_stay_right_together)
{
    need_perf_event();
    run_ok("jitprof record -e task-clock -e page-faults -c 1 -- histogram_workload");
    assert_exact_faults();
    json_t *profile = report("");
    assert_string_equal(name_of(event_at(profile, 0)), "task-clock");
    assert_int_equal(report_count(event_at(profile, 0), "period"), 1003009);
    assert_near(report_sum(profile, "native_loops", "self"), 205, 35);
    assert_near(report_sum(profile, "decode", "self"), 102, 20);
    require_true(report_sum(profile, "main", "total") >= 180);
    assert_contains(run_ok("jitprof annotate profile.jitprof decode").out, "3,000");
}

TEST(a_program_with_a_histogram_of_its_own_can_be_recorded)
{
    need_perf_event();
    const char *command = "jitprof record -e task-clock,page-faults -- histogram_workload count "
                          "page-faults 1";
    assert_contains(run_ok("%s", command).out, "faulting 10000,");
    assert_int_equal(report_sum(report("-e page-faults"), "native_loops", "self"), 10000);
}

TEST(a_longer_period_or_the_option_brings_stacks)
{
    need_perf_event();
    run_ok("jitprof record -e page-faults:u -c 250 -- histogram_workload");
    assert_near(report_sum(report(""), "native_loops", "self"), 40, 4);
    require_true(report_sum(report(""), "main", "total") >= 36);
    run_ok("jitprof record -e page-faults --stacks all -- true");
    require_true(json_is_true(json_object_get(event_at(report(""), 0), "has_stacks")));
    run_ok("jitprof record --stacks none -- histogram_workload");
    assert_near(report_sum(report(""), "native_loops", "self"), 205, 35);
    assert_int_equal(report_sum(report(""), "main", "total"), 0);
}

static void assert_periods(const char *options, const char *expected)
{
    run_ok("jitprof record -q %s -- true", options);
    struct jp_buffer text = {0};
    json_t *profile = report(test_format("-e %.*s", (int)strcspn(expected, "="), expected));
    for (size_t i = 0; event_at(profile, i); i++)
        jp_put_format(&text, "%s=%.0f ", name_of(event_at(profile, i)),
                      report_count(event_at(profile, i), "period"));
    assert_string_equal(jp_buffer_text(&text), expected);
    jp_buffer_free(&text);
}

TEST(periods_go_to_the_events_that_they_suit)
{
    need_perf_event();
    assert_periods("-e faults", "faults=1 ");
    assert_periods("-c 250000", "cpu-time=250000 ");
    assert_periods("-e faults,task-clock -c 500000", "faults=500000 task-clock=500000 ");
    assert_periods("-e faults -e task-clock -c 500000 -F 100",
                   "faults=500000 task-clock=10030090 ");
    assert_periods("-e faults -c 3 -e cpu-clock -c 20000", "faults=3 cpu-clock=20000 ");
    assert_periods("--wall -e faults -c 3", "wall-time=1003009 faults=3 ");
    assert_refused(run("jitprof record -e task-clock -c 1 true"), 2, "10000 or more");
    assert_refused(run("jitprof record -e faults -c 0 true"), 2, "whole number");
    assert_refused(run("jitprof record -e faults -c 1 -c 2 true"), 2, "once for each");
    assert_refused(run("jitprof record -e faults -F 100 true"), 2, "-F is for a clock");
    assert_refused(run("jitprof record -c 100000 -F 100 true"), 2, "not both");
    assert_refused(run("jitprof record -e faults,page-faults true"), 2, "the same thing");
}

TEST(an_event_that_cannot_work_is_refused_before_the_command_runs)
{
    assert_refused(run("jitprof record -e PAPI_FP_OPS touch ran"), 1, "derived");
    assert_refused(run("jitprof record -e cycels touch ran"), 1, "no event is called \"cycels\"");
    assert_refused(run("noperf jitprof record -e faults touch ran"), 1, "seccomp");
    need_perf_event();
    assert_refused(run("jitprof record -e cs:u touch ran"), 1, "would never fire");
    if (run("jitprof events cycles").status != 0)
        assert_refused(run("jitprof record -e faults -e cycles touch ran"), 1,
                       "cannot sample cycles");
    assert_string_equal(run_ok("ls").out, "");
}

TEST(an_event_that_never_fired_is_named_even_when_quiet)
{
    need_perf_event();
    assert_refused(run("jitprof record -q -e faults -c 1000000 true"), 0,
                   "faults never fired: it counted ");
    run_ok("/bin/true"); /* so that it need not come from disk */
    assert_contains(run_ok("jitprof record -e major-faults:u -e faults /bin/true").err,
                    "major-faults:u never fired: it counted nothing");
    assert_string_equal(name_of(event_at(report(""), 0)), "faults");
}

TEST(the_summary_keeps_quiet_about_what_only_the_report_needs)
{
    need_perf_event();
    const char *summary = run_ok("jitprof record -- histogram_workload").err;
    assert_contains(summary, "with a cut stack");
    assert_lacks(summary, "have a cut stack");
    assert_contains(run_ok("jitprof report").out, "have a cut stack");
    assert_contains(run_ok("JITPROF=off jitprof record -- histogram_workload").err,
                    "ran generated code");
}

TEST(the_list_has_what_works_and_says_why_the_rest_does_not)
{
    need_perf_event();
    assert_contains(run_ok("jitprof events").out, "page-faults");
    assert_contains(run_ok("jitprof events --all").out, "LLC-load-misses");
    run_ok("jitprof events $(jitprof events | awk 'NR > 1 { print $1 }')");
    const char *refused = run_ok("noperf jitprof events").out;
    assert_contains(refused, "task-clock");
    assert_lacks(refused, "page-faults");
    assert_refused(run("jitprof events nothing"), 1, "no event is called");
}

/* libpfm4 is told to take this for a Skylake, whose codes are in Intel's manual. */
TEST(floating_point_and_l2_events_are_reached_through_libpfm4)
{
#if !defined(__x86_64__)
    test_skip("libpfm4 has Intel's tables on x86-64 only");
#endif
    const char *events = "LIBPFM_FORCE_PMU=skl jitprof events";
    assert_contains(run("%s FP_ARITH_INST_RETIRED:SCALAR_DOUBLE", events).out, "1c7 ");
    assert_contains(run("%s skl::l2_rqsts:miss", events).out, "3f24 ");
    assert_contains(run_ok("%s --all", events).out, "skl::L2_RQSTS:MISS ");
    assert_refused(run("%s L2_RQSTS:NOTHING", events), 1, "libpfm4 refuses");
    assert_refused(run("%s L2_RQSTS:MISS:k", events), 1, "leaves out user mode");
}
