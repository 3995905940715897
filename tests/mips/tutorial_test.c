/* The demo, and the commands in docs/guest-profiling.md. */
#include "guests.h"
#include "support/manual.h"

TEST(its_commands_work)
{
    run_ok("ln -s '" JP_BUILD_DIR "/guests' .");
    assert_contains(run_manual_commands("docs/guest-profiling.md").out, "shade");
}

TEST(the_demo_shows_the_overview_the_hot_functions_and_a_block)
{
    const char *out = run_ok("ln -s '" JP_BUILD_DIR "'/{bin,guests} . && '" JP_SOURCE_DIR
                             "/examples/mips/demo.sh' .")
                          .out;
    static const char *const parts[] = {"guest code", "draw_column", "Slowest frames", "annotate",
                                        "jr $ra",     "dword ptr",   "maze.c:"};
    for (size_t i = 0; i < JP_LENGTH(parts); i++)
        assert_contains(out, parts[i]);
    require_true(test_file_exists("demo/profile.html") && test_file_exists("demo/maze.ppm"));
}
