/* The page in headless Chromium. Each test writes page.html; its steps are in page_steps.js. */
#include "scenes.h"

static void browse(const char *steps)
{
    if (!getenv("CHROMIUM"))
        need_program("chromium");
    need_node_packages();
    run_ok("node '" TESTS_VIEW "/page_steps.js' %s", steps);
}

static void browse_game(const char *steps)
{
    write_game("profile.jitprof", 300);
    run_ok("jitprof html -o page.html");
    browse(steps);
}

TEST(the_flame_graph_zooms_searches_and_inverts)
{
    browse_game("flame");
}

TEST(the_timeline_filters_the_rest)
{
    browse_game("timeline");
}

TEST(the_table_sorts_and_leads_to_code)
{
    browse_game("table");
}

TEST(the_keyboard_is_enough)
{
    browse_game("keyboard");
}

TEST(it_fits_both_themes_and_a_phone)
{
    browse_game("looks");
}

TEST(a_real_run_has_the_counts_of_the_commands)
{
    record_maze("profile.jitprof");
    run_ok("jitprof html -o page.html");
    browse("agreement");
}

TEST(hostile_names_stay_text)
{
    write_hostile("profile.jitprof");
    run_ok("jitprof diff profile.jitprof profile.jitprof --html page.html");
    browse("hostile");
}

TEST(a_diff_shows_both_runs_and_what_changed)
{
    write_game("old.jitprof", 300);
    write_game("new.jitprof", 600);
    assert_int_equal(
        run("jitprof diff old.jitprof new.jitprof --threshold 5 --html page.html").status, 1);
    browse("diff");
}

TEST(deep_stacks_and_many_threads_stay_small)
{
    static uint64_t frames[JP_STACK_LIMIT];
    struct script script;
    script_begin(&script, "profile.jitprof", 1000000);
    script_code(&script, game_code(0, 0x10, "recurse"));
    script_code(&script, game_code(0x10, 0x10, "bottom"));
    for (size_t i = 0; i < JP_STACK_LIMIT; i++)
        frames[i] = ARENA + (i ? 8 : 0x10);
    for (uint32_t tid = 1000; tid < 4000; tid++)
        script_emit_as(&script, 100, tid,
                       (struct jp_event){.type = JP_EVENT_SAMPLE,
                                         .sample = {.frames = frames, .depth = JP_STACK_LIMIT}});
    script_end(&script);
    run_ok("jitprof html -o page.html");
    browse("extremes");
}

TEST(an_empty_profile_and_a_damaged_page_say_so)
{
    struct script script;
    script_begin(&script, "profile.jitprof", 1000000);
    script_end(&script);
    run_ok(
        "jitprof html -o page.html && sed '/id=\"data\"/{n;s/.\\{40\\}$//}' page.html > cut.html");
    browse("empty");
}
