/* What the recorder asks of runtimes, and which of their files it reads and removes. fakejit plays
 * a runtime by taking its name. */
#include "support/report.h"

#include <unistd.h>

/* Runs the command as a process whose perf map in /tmp is $map, after `before`. True if the map is
 * still there afterwards; it is then moved to `left`. */
static bool map_remains(const char *outer, const char *before, const char *command)
{
    run_ok("rm -f left; cp $(command -v fakejit) mono; %s sh -c 'map=/tmp/perf-$$.map; echo $map "
           ">name; %s exec %s'",
           outer, before, command);
    return run("test -e $(cat name) -o -L $(cat name) && mv $(cat name) left").status == 0;
}

#define WORK "map add block 0 run 0 200"

TEST(a_file_that_only_we_asked_for_is_removed)
{
    assert_false(map_remains("jitprof record --", "", "./mono " WORK));
    assert_true(report_share(report(""), "block", "self") > 75);
}

TEST(a_file_that_the_user_or_the_program_wanted_stays)
{
    assert_true(map_remains("jitprof record --", "", "fakejit " WORK));
    assert_true(report_share(report(""), "block", "self") > 75);
    assert_true(map_remains("MONO_ENV_OPTIONS=--jitmap jitprof record --", "", "./mono " WORK));
    assert_true(
        map_remains("jitprof record --", "export MONO_ENV_OPTIONS=--jitmap;", "./mono " WORK));
    assert_true(map_remains("jitprof record --", "", "./mono touch --jitmap " WORK));
    assert_true(map_remains("jitprof record --no-runtime-setup --", "", "./mono " WORK));
}

TEST(the_files_of_another_jit_in_a_runtime_stay)
{
    assert_true(map_remains("jitprof record --", "cp mono python3;", "./python3 dump " WORK));
    run_ok("rm jit-*.dump");
    assert_false(map_remains("jitprof record --", "cp mono python3;",
                             "./python3 map add py::f 0 run 0 200"));
}

TEST(the_files_of_a_program_that_a_runtime_starts_stay)
{
    run_ok("cp $(command -v sh) mono && jitprof record -- ./mono -c 'sleep 0.1; fakejit " WORK
           " & echo $! >pid; wait' && rm /tmp/perf-$(cat pid).map");
}

TEST(a_stale_map_gives_no_names_and_is_left_alone)
{
    const char *plant =
        "echo 1000 7fffffffffff stale >old; touch -d \"1 hour ago\" old; mv old $map;";
    assert_true(map_remains("jitprof record --", plant, "./mono add - 64 run 64 100 " WORK));
    json_t *profile = report("");
    assert_int_equal(report_sum(profile, "stale", "total"), 0);
    assert_near(report_sum(profile, "block", "self"), 200, 30);
    assert_contains(test_read_file("left").data, "stale");
}

TEST(nor_does_it_when_attaching)
{
    run_ok("fakejit add - 0 run 0 5000 & trap 'kill $!' EXIT; echo 1000 7fffffffffff stale "
           ">perf-$!.map; "
           "touch -d '1 hour ago' perf-$!.map; jitprof record -d 0.5 -p $!");
    assert_int_equal(report_sum(report(""), "stale", "total"), 0);
    assert_contains(run_ok("jitprof report").out, "older than the process");
}

TEST(a_command_that_changes_its_user_can_use_the_private_folder)
{
    if (geteuid() != 0)
        test_skip("only root can change its user");
    run_ok("cp $(command -v fakejit) . && chmod 755 . && jitprof record -- setpriv --reuid 65534 "
           "sh -c "
           "'cat ${PHP_INI_SCAN_DIR#:}/*.ini && ! touch ${PHP_INI_SCAN_DIR#:}/x.ini && exec "
           "./fakejit map-in $PERF_BUILDID_DIR add block 0 run 0 200'");
    assert_true(report_share(report(""), "block", "self") > 75);
}

TEST(a_link_a_fifo_or_another_users_file_at_the_maps_name_is_not_read)
{
    test_write_file("planted", jp_span_of("1000 7fffffffffff planted\n"));
    const char *const plants[] = {"ln -s $PWD/planted $map;", "mkfifo $map;",
                                  "cp planted p; chown 65534 p; mv p $map;"};
    for (size_t i = 0; i < JP_LENGTH(plants) - (geteuid() != 0); i++) {
        assert_true(map_remains("jitprof record --", plants[i], "./mono add - 0 run 0 50"));
        assert_int_equal(report_sum(report(""), "planted", "total"), 0);
    }
}

TEST(a_map_in_a_folder_of_the_programs_choice_is_found)
{
    run_ok("mkdir elsewhere; jitprof record -- fakejit map-in elsewhere add block 0 run 0 400");
    assert_true(report_share(report(""), "block", "self") > 80);
}

TEST(settings_add_to_the_users_and_never_replace_them)
{
    const char *variables = run_ok("NODE_OPTIONS=--no-warnings PYTHONPERFSUPPORT=0 "
                                   "COMPlus_PerfMapEnabled=3 PERF_BUILDID_DIR=/mine "
                                   "PHP_INI_SCAN_DIR=/ini TMPDIR=$PWD jitprof record -- env")
                                .out;
    assert_contains(variables,
                    "--perf-basic-prof --interpreted-frames-native-stack --no-warnings\n");
    assert_contains(variables, "PYTHONPERFSUPPORT=0\n");
    assert_lacks(variables, "PYTHON_PERF_JIT_SUPPORT");
    assert_lacks(variables, "DOTNET_PerfMapEnabled");
    assert_contains(variables, "PERF_BUILDID_DIR=/mine\n");
    assert_contains(variables, "PHP_INI_SCAN_DIR=/ini:/");
    assert_contains(variables, "+DumpPerfMapAtExit\n");
    assert_string_equal(run_ok("ls -A").out, "profile.jitprof\n");
}

TEST(the_off_switch_leaves_only_the_librarys_variable)
{
    const char *variables =
        run_ok(
            "env -i $(command -v jitprof) record --no-runtime-setup -- /usr/bin/env | cut -d= -f1")
            .out;
    assert_string_equal(variables, "JITPROF_RECORDER\n");
}
