/* What `jitprof report` prints. */
#include "timeline.h"

/* main calls walk, which recurses, and draw. */
static void write_calls(void)
{
    timeline_begin();
    timeline_block(0, "main", 0, 16);
    timeline_block(0, "walk", 16, 16);
    timeline_block(0, "draw", 32, 16);
    timeline_block(0, "idle", 48, 16);
    timeline_samples(0, 60, 16, 16, 0);
    timeline_samples(100, 30, 32, 0);
    timeline_samples(200, 10, 32, 16, 0);
    timeline_end();
}

TEST(self_and_total_count_each_sample_once)
{
    write_calls();
    assert_string_equal(run_ok("jitprof report -f csv").out,
                        "name,kind,module,tier,self,helpers,total\n"
                        "walk,guest,,,60,0,70\ndraw,guest,,,40,0,40\nmain,guest,,,0,0,100\n");
    const char *text = run_ok("jitprof report").out;
    assert_contains(text, "   self   total  samples  function\n  60.0%   70.0%       60  walk\n");
    assert_contains(text, "4 blocks in 64 bytes; 1 never sampled");
    assert_contains(text, "Of 100 samples: 0 unnamed, 0 ambiguous, 0 lost");
    assert_lacks(text, "\033");
}

TEST(every_grouping_adds_up_to_all_samples)
{
    write_calls();
    const char *const groupings[] = {"function", "block",  "module", "tier",
                                     "kind",     "thread", "line",   "opcode"};
    for (size_t i = 0; i < JP_LENGTH(groupings); i++)
        assert_int_equal(report_sum(report(test_format("--by %s", groupings[i])), "", "self"), 100);
    assert_refused(run("jitprof report --by colour"), 2, "function|block");
}

TEST(the_tree_goes_down_from_callers_or_up_from_the_hot_code)
{
    write_calls();
    assert_contains(run_ok("jitprof report --tree callees").out,
                    "  100.0%         main\n   70.0%          walk\n"
                    "   60.0%  60.0%    walk\n   10.0%  10.0%    draw\n   30.0%  30.0%   draw\n");
    assert_string_equal(
        run_ok("jitprof report --tree callers --focus draw -f csv | cut -d, -f1,4,6").out,
        "name,depth,total\ndraw,0,40\nmain,1,30\nwalk,1,10\nmain,2,10\n");
    assert_contains(run_ok("jitprof report --focus nothing").out, "No sampled function");
}

TEST(a_time_range_keeps_its_samples_only)
{
    write_calls();
    assert_int_equal(report_sum(report("--from 0.05 --to 0.12"), "walk", "self"), 10);
    assert_int_equal(report_count(report("--from 0.05 --to 0.12"), "samples"), 30);
    assert_contains(run_ok("jitprof report --from 9").out, "no samples");
    assert_refused(run("jitprof report --from 2 --to 1"), 2, "later");
}

TEST(several_files_add_up_by_name)
{
    write_calls();
    assert_int_equal(report_sum(report("profile.jitprof profile.jitprof"), "walk", "self"), 120);
}

TEST(files_of_different_rates_add_up_by_time)
{
    write_calls();
    run_ok("mv profile.jitprof slow.jitprof");
    timeline_begin();
    timeline_emit(0, (struct jp_event){JP_EVENT_COUNTER, .counter = {0, jp_span_of("cpu-time"),
                                                                     400000, JP_COUNTER_TIME}});
    timeline_block(0, "mix", 0, 16);
    timeline_samples(0, 250, 0);
    timeline_end();
    const char *const orders[] = {"slow.jitprof profile.jitprof", "profile.jitprof slow.jitprof"};
    for (size_t i = 0; i < JP_LENGTH(orders); i++) {
        json_t *profile = report(orders[i]);
        assert_int_equal(report_count(profile, "samples"), 500);
        assert_int_equal(report_sum(profile, "mix", "self"), 250);
        assert_int_equal(report_sum(profile, "walk", "self"), 150);
    }
}

TEST(a_terminal_gets_colour_unless_it_declines)
{
    write_calls();
    assert_contains(run_ok("TERM=xterm NO_COLOR= script -qec 'jitprof report' /dev/null").out,
                    "\033[32mwalk\033[0m");
    assert_lacks(run_ok("TERM=xterm NO_COLOR=1 script -qec 'jitprof report' /dev/null").out,
                 "\033");
}

TEST(lost_samples_are_counted_with_a_cure)
{
    timeline_begin();
    timeline_emit(1, (struct jp_event){JP_EVENT_LOST, .lost = {.count = 1234}});
    timeline_end();
    assert_int_equal(report_count(report(""), "lost"), 1234);
    assert_contains(run_ok("jitprof report").out, "1,234 samples were lost");
    assert_contains(run_ok("jitprof report -f csv").err, "1,234 lost");
}

TEST(runtimes_block_names_add_up_to_their_functions)
{
    static const char *const cases[][3] = {
        {"JIT_PPC_update_0001_00003120", "JIT_PPC_update_0001_00003140", "update_0001,guest"},
        {"JIT_Loop", "JIT_Loop", "JIT_Loop,dispatcher"},
        {"a32_a00001000_le_fpcr00000000", "a32_a00001000_be_fpcr03000000", "a32_a00001000,guest"},
        {"a64_0000000000401000_fpcr00000000", "a64_0000000000401000_fpcr02000000",
         "a64_0000000000401000,guest"},
        {"a32_read_fallback_32", "a32_read_fallback_32", "a32_read_fallback_32,stub"},
        {"JS:~get size /my app/a.js:1:2", "JS:*get size /my app/a.js:1:2",
         "get size /my app/a.js:1:2,guest,/my app/a.js"},
        {"TRACE-1$Game::step$12", "JIT$Game::step", "Game::step,guest"},
        {"void [a] A::B()[QuickJitted]", "void [a] A::B()[OptimizedTier1]",
         "void [a] A::B(),guest"},
    };
    for (size_t i = 0; i < JP_LENGTH(cases); i++) {
        timeline_begin();
        for (uint64_t block = 0; block < 2; block++) {
            timeline_code(0, (struct jp_code){16 * block, 16, jp_span_of(cases[i][block]),
                                              .source = JP_SOURCE_JITDUMP});
            timeline_samples(1, 1, 16 * block);
        }
        timeline_end();
        const char *rows = run_ok("jitprof report -f csv | tail -n +2").out;
        assert_true(jp_span_starts(jp_span_of(rows), cases[i][2]));
        assert_contains(rows, ",2,0,2\n");
    }
}
