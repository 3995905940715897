/* The host must live, and be unchanged. The scenarios check that from within. */
#include "sample/sampled.h"

#include <unistd.h>

TEST(dlopen_exceptions_backtrace_malloc_and_thousands_of_threads)
{
    EACH_WAY(way)
    require_true(report_share(profile_of(way, "churn"), "churn", "total") > 30);
}

TEST(a_million_faults_on_a_small_signal_stack_by_perf_event)
{
    require_true(report_count(profile_of(API_RING, "fastmem"), "samples") > 20);
}

TEST(a_million_faults_on_a_small_signal_stack_by_signals)
{
    require_true(report_count(profile_of(API_SIGNAL, "fastmem"), "samples") > 20);
}

TEST(garbage_in_fp_a_fibre_and_a_swapped_thread_pointer)
{
    EACH_ENGINE(way)
    {
        json_t *profile = profile_of(way, "hostile");
        assert_split(
            profile, "self", 5, 95,
            (struct share[]){{"garbage_fp", 33.3}, {"on_fibre", 33.3}, {"swapped_tls", 33.3}, {0}});
        require_true(report_count(profile, "cut_stacks") >=
                     0.95 * report_count(profile, "samples"));
    }
}

TEST(no_wait_sees_eintr_and_errno_is_kept)
{
    EACH_ENGINE(way)
    {
        require_true(report_share(profile_of(way, "blocked"), "spinner", "total") > 80);
        require_true(run_scenario(way, "blocked", "wall").status == 0);
    }
}

TEST(a_2_gb_process_forks_and_spawns)
{
    static const enum way ways[] = {API_RING, API_SIGNAL, RECORD_SIGNAL};
    for (size_t i = 0; i < JP_LENGTH(ways); i++)
        require_true(report_sum(profile_of(ways[i], "spawn"), "spinner", "total") > 10);
}

TEST(restarts_leak_nothing_and_replace_no_default_file)
{
    EACH_ENGINE(way)
    {
        struct outcome outcome = run_scenario(way, "restarts", "");
        require(outcome.status == 0, "%s", outcome.err);
        assert_contains(outcome.err, "no/such/folder");
        assert_string_equal(run_ok("ls profile-* | wc -l; rm profile-*").out, "2\n");
    }
}

TEST(a_host_may_take_our_descriptors_and_our_signal)
{
    EACH_ENGINE(way)
    {
        struct outcome outcome = run_scenario(way, "daemon", "");
        require(outcome.status == 0, "%s", outcome.err);
    }
    require_true(report_share(profile_of(RECORD_SIGNAL, "daemon"), "as_daemon", "total") > 70);
}

TEST(the_process_ends_with_its_own_last_thread)
{
    EACH_WAY(way)
    require_true(report_share(profile_of(way, "last_thread"), "spinner", "total") > 80);
    assert_string_equal(run_scenario(RECORD_SIGNAL, "last_thread", "").out, "flushed at exit");
}

TEST(an_exit_from_within_the_library_does_not_hang)
{
    require_true(report_share(profile_of(API_SIGNAL, "fatal_log"), "spinner", "total") > 80);
}

TEST(the_signal_handler_calls_no_function)
{
    run_ok("ar x '" SAMPLE_ARCHIVE "' signal_handler.c.o");
    assert_contains(run_ok("nm signal_handler.c.o").out, "T jp_signal_handler");
    assert_string_equal(run_ok("nm -u signal_handler.c.o").out, "");
}

TEST(the_preloaded_thread_does_not_keep_a_host_out_of_namespaces)
{
    if (run("unshare --user true").status != 0)
        test_skip("user namespaces are refused here");
    run_ok("noperf jitprof record -- unshare --user sample_workload late");
    require_true(report_share(report(""), "work_", "total") > 90);
}

TEST(the_preloaded_thread_takes_none_of_the_hosts_descriptor_numbers)
{
    require_true(report_share(profile_of(RECORD_SIGNAL, "redirects"), "redirects", "total") > 80);
}

TEST(the_preloaded_thread_holds_no_pipe_open)
{
    run_ok("noperf jitprof record -- timeout 10 sh -c "
           "'(exec >&-; until [ -e ended ]; do sleep 0.01; done) | (cat; touch ended)'");
}

TEST(a_host_may_reset_every_signal)
{
    require_true(run_scenario(API_SIGNAL, "resets", "").status == 0);
    assert_contains(notes_of(profile_of(RECORD_SIGNAL, "resets")), "handles SIGURG");
}

/* The words that run a command as another user. */
static const char *need_root_to_drop(void)
{
    need_program("setpriv");
    if (geteuid() != 0)
        test_skip("it needs root");
    return "setpriv --reuid=65534 --regid=65534 --clear-groups";
}

TEST(a_preloaded_host_may_give_up_root)
{
    const char *drop = need_root_to_drop();
    assert_string_equal(run_ok("noperf jitprof record -- %s id -u", drop).out, "65534\n");
}

TEST(a_program_that_starts_as_another_user_is_sampled)
{
    const char *drop = need_root_to_drop();
    if (run("%s sh -c 'test -r " JP_LIB_DIR " && test -x " JP_BIN_DIR "'", drop).status != 0)
        test_skip("another user cannot read the build");
    run_ok("noperf jitprof record -- %s sample_workload split", drop);
    require_true(report_count(report(""), "samples") > 100);
}

TEST(the_time_of_a_child_that_cannot_be_sampled_is_accounted_for)
{
    run_ok("noperf jitprof record -- sh -c 'env -i " JP_BIN_DIR "/sample_workload split; :'");
    assert_contains(notes_of(report("")), "started without LD_PRELOAD");
    run_ok("noperf jitprof record -- sh -c 'sample_workload split; :'");
    assert_lacks(notes_of(report("")), "started without LD_PRELOAD");
}
