/* The demo, and all that docs/guest-profiling.md shows. */
#include "guests.h"

#define FENCE "```"

/* The next sample in `language`, or NULL. */
static const char *take_sample(const char **rest, const char *language)
{
    const char *opening = test_format(FENCE "%s\n", language), *start = strstr(*rest, opening);
    if (!start)
        return NULL;
    start += strlen(opening);
    *rest = strstr(start, FENCE);
    require_true(*rest);
    return test_format("%.*s", (int)(*rest - start), start);
}

static const char *tutorial(void)
{
    return run_ok("sed 's/^ *//' '" JP_SOURCE_DIR "/docs/guest-profiling.md'").out;
}

TEST(its_code_is_the_code_of_the_example)
{
    const char *sources = run_ok("sed 's/^ *//' '" JP_SOURCE_DIR "'/examples/mips/*.c").out;
    size_t count = 0;
    for (const char *rest = tutorial(), *sample; (sample = take_sample(&rest, "c")); count++)
        require(strstr(sources, sample), "not in the example:\n%s", sample);
    require_true(count > 10);
}

TEST(its_commands_work)
{
    run_ok("ln -s '" JP_BUILD_DIR "/guests' .");
    size_t count = 0;
    for (const char *rest = tutorial(), *sample; (sample = take_sample(&rest, "sh")); count++)
        run_ok("set -e\n%s", sample);
    require_true(count > 1);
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
    require_true(test_file_exists("demo/profile.jitprof") && test_file_exists("demo/maze.ppm"));
}
