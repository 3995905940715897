/* Samples get the name that their address had at their time, from a foreign JIT's own files. */
#include "support/report.h"

static json_t *record(const char *script)
{
    run_ok("jitprof record -- fakejit %s", script);
    return report("");
}

static void assert_quarter_and_rest(json_t *profile)
{
    assert_split(profile, "self", 3, 85, (struct share[]){{"first", 25}, {"second", 75}, {0}});
}

#define REUSE "add first 0 run 0 250 add second 16 run 16 250 add second 0 run 0 500"

TEST(a_jitdump_tells_apart_blocks_at_one_address)
{
    json_t *profile = record("dump " REUSE);
    assert_quarter_and_rest(profile);
    assert_int_equal(report_count(profile, "ambiguous"), 0);
}

TEST(a_perf_map_followed_live_does_too)
{
    assert_quarter_and_rest(record("map-in . " REUSE));
}

TEST(a_perf_map_survives_truncation_to_the_same_size)
{
    assert_quarter_and_rest(
        record("map-in . add first_ 0 run 0 250 truncate add second 0 run 0 750"));
}

TEST(a_map_written_at_exit_is_ambiguous_only_where_addresses_were_reused)
{
    json_t *profile = record(
        "map-in . buffered add first 0 run 0 100 add second 0 run 0 100 add alone 64 run 64 200");
    assert_int_equal(report_sum(profile, "first", "self") + report_sum(profile, "second", "self"),
                     0);
    assert_near(report_count(profile, "ambiguous"), 200, 30);
    assert_near(report_sum(profile, "alone", "self"), 200, 30);
    assert_contains(run_ok("jitprof report").out, "\"first\" or \"second\"");
}

TEST(a_buffer_that_flushes_whole_lines_is_not_taken_for_a_prompt_writer)
{
    json_t *profile = record("map-in . buffered many 60 add first 0 flush run 0 100 add second 0 "
                             "run 0 300 many 59 flush sleep 50");
    assert_true(report_sum(profile, "first", "self") <= 110);
    assert_true(report_count(profile, "ambiguous") >= 250);
}

TEST(a_line_that_parent_or_child_may_have_written_is_not_given_to_the_wrong_one)
{
    json_t *profile = record("map-in . add parents 0 sleep 50 fork add childs 0 add fresh 64 run 0 "
                             "100 run 64 100 join run 0 200");
    assert_int_equal(report_sum(profile, "childs", "self") + report_sum(profile, "parents", "self"),
                     0);
    assert_near(report_count(profile, "ambiguous"), 300, 45);
    assert_near(report_sum(profile, "fresh", "self"), 100, 20);
}

TEST(code_in_both_files_counts_once)
{
    json_t *profile = record("map-in . dump " REUSE);
    assert_quarter_and_rest(profile);
    assert_int_equal(report_count(json_object_get(profile, "code"), "blocks"), 3);
}

TEST(a_moved_block_keeps_its_name_and_its_old_place_has_none)
{
    json_t *profile = record("dump add mover 0 move 0 640 move 640 1280 run 1280 300 run 0 100");
    assert_split(profile, "self", 3, 85,
                 (struct share[]){{"mover", 75}, {"[unnamed generated", 25}, {0}});
}

TEST(a_dumps_lines_reach_the_report)
{
    record("dump lines game.lua add block 0 run 0 100");
    assert_true(report_share(report("--by line"), "game.lua:20", "self") > 75);
}

TEST(a_block_keeps_its_name_in_any_kind_of_memory)
{
    json_t *profile =
        record("dump add flipped 0 protect run 0 150 arena shared add shared 0 protect run 0 150 "
               "arena file add file_backed 0 run 0 150 arena views add two_views 0 run 0 150");
    assert_split(profile, "self", 3, 80,
                 (struct share[]){
                     {"flipped", 25}, {"shared", 25}, {"file_backed", 25}, {"two_views", 25}, {0}});
}

TEST(a_dump_on_another_clock_is_said_to_be_and_still_names_its_code)
{
    json_t *profile = record("dump wall-clock add block 0 run 0 200");
    assert_true(report_share(profile, "block", "self") > 80);
    assert_contains(run_ok("jitprof report").out, "samples' clock");
}

TEST(a_child_has_inherited_code_and_its_own_and_the_parent_has_none_of_the_childs)
{
    const char *const childs_files[] = {"dump", "map-in .", ""};
    for (size_t i = 0; i < JP_LENGTH(childs_files); i++) {
        json_t *profile = record(test_format("dump add inherited 0 add - 64 fork run 0 200 %s add "
                                             "childs 64 run 64 100 join run 64 100",
                                             childs_files[i]));
        assert_split(
            profile, "self", 3, 80,
            (struct share[]){{"inherited", 50}, {"childs", 25}, {"[unnamed generated", 25}, {0}});
    }
}

TEST(code_in_shared_memory_is_the_whole_familys)
{
    json_t *profile = record("arena shared dump fork add from_child 0 join run 0 200");
    assert_true(report_share(profile, "from_child", "self") > 80);
}

TEST(an_exec_forgets_the_code_of_the_program_before)
{
    run_ok("jitprof record -- sh -c 'fakejit dump add first 0 run 0 100; exec fakejit dump add "
           "second 0 run 0 300'");
    assert_quarter_and_rest(report(""));
}

TEST(pid_1_of_a_container_is_named_after_it_has_exited)
{
    const char *container = "unshare --map-root-user --pid --fork --mount --mount-proc";
    if (run("%s true", container).status != 0)
        test_skip("this machine refuses user namespaces");
    const char *const files[] = {"map", "dump"};
    for (size_t i = 0; i < JP_LENGTH(files); i++) {
        run_ok("jitprof record -- %s sh -c 'exec 3<$(command -v fakejit); mount -t tmpfs none /tmp "
               "&& cd /tmp && "
               "cat <&3 >inside && chmod +x inside && exec ./inside %s add contained 0 run 0 400'",
               container, files[i]);
        json_t *profile = report("");
        assert_near(report_sum(profile, "contained", "self"), 400, 60);
        assert_true(report_sum(profile, "run_block", "total") > 300);
    }
}

TEST(code_that_nobody_announced_is_counted_and_explained)
{
    json_t *profile = record("add - 0 run 0 200");
    assert_near(report_unannounced(profile), 200, 30);
    assert_contains(run_ok("jitprof report").out, "announced none");
}
