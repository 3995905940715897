/* `jitprof record` as a stand-in for its command, and how it starts and ends. */
#include "support/report.h"

#include <unistd.h>

#define UNTIL(condition) "until " condition "; do sleep 0.01; done; "

TEST(status_and_streams_pass_through)
{
    struct outcome outcome = run("echo in | jitprof record -- sh -c 'cat; echo err >&2; exit 42'");
    assert_int_equal(outcome.status, 42);
    assert_string_equal(outcome.out, "in\n");
    assert_true(strncmp(outcome.err, "err\njitprof: wrote profile.jitprof", 34) == 0);
    assert_string_equal(run_ok("ls -A; stat -c %%a profile.jitprof").out, "profile.jitprof\n600\n");
}

TEST(the_command_inherits_what_it_would_without_us)
{
    const char *probe =
        "sh -c 'grep -E \"^Sig(Blk|Ign)\" /proc/self/status; ls /proc/self/fd; ulimit -n; umask'";
    const char *setup = "ulimit -S -n 500; trap '' HUP; exec 7</dev/null 0<&-;";
    assert_string_equal(run_ok("%s jitprof record -q -- %s", setup, probe).out,
                        run_ok("%s %s", setup, probe).out);
}

TEST(a_fatal_signal_gives_the_shells_status)
{
    struct outcome outcome = run("jitprof record -- sh -c 'kill -SEGV $$'");
    assert_int_equal(outcome.status, 139);
    assert_contains(outcome.err, "signal 11");
}

TEST(a_signal_to_the_recorder_reaches_the_command)
{
    struct outcome outcome =
        run("jitprof record -q -- sh -c 'trap \"echo got it; exit 7\" TERM; touch ready; while :; "
            "do sleep 0.01; done' & " UNTIL("[ -e ready ]") "kill $!; wait $!");
    assert_int_equal(outcome.status, 7);
    assert_string_equal(outcome.out, "got it\n");
}

TEST(a_signal_to_the_whole_group_reaches_the_command_once)
{
    test_write_file("count", jp_span_of("trap 'echo >>signals' TERM\ntouch ready\n"
                                        "until [ -e signals ]; do :; done\nsleep 0.3\n"));
    run_ok("set -m; jitprof record -- sh count & " UNTIL("[ -e ready ]") "kill -- -$!; wait $!");
    assert_span(test_read_file("signals"), "\n");
}

TEST(processes_that_are_left_out_are_mentioned)
{
    assert_contains(run_ok("jitprof record -- sh -c 'sleep 5 & echo $! >pid'; kill $(cat pid)").err,
                    "left 1 process running");
    const char *said = run_ok("sh -c 'sleep 5 & echo $! >pid; touch ready; wait' & " UNTIL(
                                  "[ -e ready ]") "jitprof record -d 0.1 -p $!; kill $(cat pid)")
                           .err;
    assert_contains(said, "attach to each");
}

TEST(ctrl_c_reaches_the_command_once_and_the_recording_is_finished)
{
    test_write_file("count", jp_span_of("trap 'echo >>interrupts' INT\ntouch ready\n"
                                        "until [ -e interrupts ]; do :; done\nsleep 0.3\n"));
    run_ok("{ " UNTIL("[ -e ready ]") "printf '\\003'; " UNTIL(
        "[ -e done ]") "} | "
                       "{ SHELL=/bin/sh script -qec 'exec jitprof record -- sh count' /dev/null; "
                       "s=$?; touch done; exit $s; }");
    assert_span(test_read_file("interrupts"), "\n");
    assert_lacks(run_ok("jitprof report").out, "has no end");
}

TEST(a_command_that_suspends_itself_gives_the_terminal_back)
{
    test_write_file("job", jp_span_of("set -m\njitprof record -q sh -c 'kill -TSTP $$; echo "
                                      "resumed'\necho status $?\nfg >/dev/null\n"));
    assert_contains(run_ok("SHELL=/bin/sh timeout 30 script -qec 'bash job' /dev/null").out,
                    "status 148\r\nresumed");
}

TEST(a_time_limit_ends_the_command_and_its_children_with_success)
{
    run_ok("jitprof record -d 1 -- sh -c 'fakejit dump add spin 0 run 0 100000 & echo $! >child; "
           "wait'");
    assert_true(report_share(report(""), "spin", "self") > 50);
    assert_int_not_equal(run("grep -q '^State:.[RS]' /proc/$(cat child)/status").status, 0);
}

TEST(attaching_names_code_from_before_and_leaves_the_process_running)
{
    run_ok("fakejit map-in . dump add old 0 add other 64 thread a 0 20000 thread b 64 20000 touch "
           "ready & trap 'kill $!' EXIT; " UNTIL(
               "[ -e ready ]") "jitprof record -d 1 -p $! && kill -0 $! && ls perf-$!.map "
                               "jit-$!.dump");
    json_t *profile = report("");
    assert_true(report_sum(profile, "old", "self") > 20 &&
                report_sum(profile, "other", "self") > 20);
    assert_true(report_share(profile, "run_job", "total") > 80);
    assert_true(report_sum(report("--by thread"), "b (", "self") > 20);
}

TEST(attaching_ends_with_the_process_or_a_signal)
{
    run_ok("fakejit map-in . touch ready await profile.jitprof add late 0 run 0 200 & " UNTIL(
        "[ -e ready ]") "jitprof record -p $!");
    assert_near(report_sum(report(""), "late", "self"), 200, 40);
    run_ok("sleep 100 & p=$!; trap 'kill $p' EXIT; jitprof record -o second -p $p & " UNTIL(
        "[ -e second ]") "kill $!; wait $!; kill -0 $p");
    assert_lacks(run_ok("jitprof report second").out, "has no end");
}

TEST(a_killed_recorder_leaves_a_readable_file_and_a_living_command)
{
    run_ok("TMPDIR=$PWD jitprof record -- fakejit dump add spin 0 run 0 300 touch ready await go "
           "touch survived & " UNTIL(
               "[ -e ready ]") "sleep 1; kill -9 $!; wait $!; touch go; " UNTIL("[ -e survived ]"));
    json_t *profile = report("");
    assert_near(report_sum(profile, "spin", "self"), 300, 45);
    assert_true(report_sum(profile, "main", "total") > 200);
    assert_contains(run_ok("jitprof report").out, "has no end");
}

TEST(each_failure_is_one_line_and_spares_the_earlier_recording)
{
    run_ok("jitprof record -- true && cp profile.jitprof before && echo '#!/no/shell' >script && "
           "chmod +x script");
    assert_refused(run("jitprof record -- no-such-command"), 127,
                   "no-such-command: command not found");
    assert_refused(run("jitprof record -- ./before"), 126, "./before: Permission denied");
    assert_refused(run("jitprof record -- ./script"), 127, "interpreter");
    assert_refused(run("jitprof record -o no/such/file -- touch ran"), 1,
                   "no/such/file: No such file");
    assert_refused(run("jitprof record -o . -- touch ran"), 1, "Is a directory");
    assert_refused(run("true & wait $!; jitprof record -p $!"), 1, "no process");
    assert_refused(run("noperf jitprof record -p $$; exit $?"), 1, "seccomp");
    assert_refused(run("jitprof record --guest-symbols missing -- touch ran"), 1, "missing");
    assert_refused(run("jitprof record --host-symbols missing -- touch ran"), 1, "missing");
    assert_refused(run("jitprof record"), 2, "give a command");
    assert_refused(run("jitprof record -F 0 true"), 2, "--frequency");
    assert_refused(run("jitprof record --bogus true"), 2, "--bogus");
    assert_refused(run("jitprof report script"), 1, "script is not a");
    assert_refused(run("jitprof report missing"), 1, "missing: No such file");
    assert_string_equal(run_ok("cmp before profile.jitprof && ls -A").out,
                        "before\nprofile.jitprof\nscript\n");
}

TEST(a_full_disk_is_reported_and_the_command_runs_to_its_end)
{
    struct outcome outcome =
        run("ulimit -S -f 8; jitprof record -- sh -c 'ulimit -S -f unlimited; exec fakejit dump "
            "many 5000 run 0 400 touch finished' 2>&1 | cat >&2; exit ${PIPESTATUS[0]}");
    assert_refused(outcome, 1, "cannot write profile.jitprof: File too large");
    assert_true(test_file_exists("finished"));
    run_ok("jitprof report");
}

TEST(the_output_may_be_a_link_or_a_pipe)
{
    run_ok("touch real && ln -s real link && jitprof record -o link -- fakejit dump add a 0 run 0 "
           "50 && test -L link");
    assert_true(report_sum(report("real"), "a", "self") > 20);
    run_ok("mkfifo pipe; cat pipe >copy & jitprof record -o pipe -- fakejit dump add a 0 run 0 50 "
           "&& wait && test -p pipe");
    assert_true(report_sum(report("copy"), "a", "self") > 20);
}

TEST(threads_have_their_names_and_shares_and_can_be_chosen)
{
    run_ok("jitprof record -- fakejit dump add a 0 add b 64 thread one 0 200 thread two 0 400 "
           "thread three 64 600 thread four 64 800");
    assert_split(report("--by thread"), "self", 2, 95,
                 (struct share[]){{"one", 10}, {"two", 20}, {"three", 30}, {"four", 40}, {0}});
    assert_near(report_count(report(""), "samples"), 2000, 200);
    assert_near(report_count(report("--thread TWO --thread one"), "samples"), 600, 60);
    assert_refused(run("jitprof report --thread five"), 1, "three");
}

/* An ordinary user cannot sample the kernel, and is told how much time that hides. */
TEST(an_ordinary_user_can_record_and_kernel_time_is_accounted_for)
{
    const char *user = geteuid() == 0 ? "setpriv --reuid 65534 --regid 65534 --clear-groups" : "";
    run_ok("cp $(command -v jitprof fakejit) . && chmod 777 . && %s ./jitprof record -- ./fakejit "
           "map-in . add spin 0 run 0 300 read 300",
           user);
    json_t *profile = report("");
    assert_near(report_sum(profile, "spin", "self"), 300, 45);
    json_t *event = json_array_get(json_object_get(profile, "events"), 0);
    if (json_is_true(json_object_get(event, "sees_kernel"))) {
        assert_near(report_sum(profile, "[kernel]", "self"), 300, 60);
    } else {
        assert_near((report_count(event, "counted") - report_count(event, "sampled")) / 1e6, 300,
                    75);
        assert_contains(run_ok("jitprof report").out, "is in no sample");
    }
    if (geteuid() == 0)
        assert_refused(run("%s ./jitprof record -p $$; exit $?", user), 1, "another user");
}
