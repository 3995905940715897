/* What docs/sampling.md and docs/stacks.md show. */
#include "sample/sampled.h"

#define EXAMPLE JP_SOURCE_DIR "/examples/sampler/sampler.c"

static void run_as_shown(const char *command)
{
    assert_contains(test_read_file(JP_SOURCE_DIR "/docs/sampling.md").data, command);
    run_ok("%s", command);
}

TEST(the_commands_work)
{
    run_as_shown("sampler_example && jitprof report game.jitprof");
    json_t *profile = report("game.jitprof");
    require_true(report_share(profile, "emulate_frame", "total") > 10);
    require_true(report_share(profile, "wait_for_vsync", "total") > 10);
    assert_contains(run_ok("jitprof report --by thread game.jitprof").out, "CPU thread");
    run_as_shown("JITPROF=record minimal && jitprof report profile-*.jitprof");
    run_as_shown("jitprof record --wall -- sleep 0.2");
    assert_near(event_count(report(""), "sampled") / 1e9, 0.3, 0.2);
}

TEST(each_line_of_the_code_samples_is_compiled_somewhere)
{
    run_ok("cd '" JP_SOURCE_DIR "' && sed -n '/^```c$/,/^```$/{/^```/!p}' docs/sampling.md "
           "docs/stacks.md | sed 's/^ *//; /^$/d' >\"$OLDPWD/shown\" && sed 's/^ *//' "
           "examples/sampler/*.c tests/sample/workload_profiles.c >\"$OLDPWD/compiled\"");
    require_true(test_read_file("shown").size > 200);
    assert_string_equal(run("grep -Fxvf compiled shown").out, "");
}

TEST(the_sampler_compiles_away_in_c_and_cxx)
{
    static const char *const compilers[] = {"cc -std=c99 -D_DEFAULT_SOURCE", "c++ -x c++"};
    for (size_t i = 0; i < JP_LENGTH(compilers); i++)
        run_ok("%s -Wall -Wextra -Werror -DJITPROF_DISABLE '-I" JP_SOURCE_DIR "/include' '" EXAMPLE
               "' -o disabled && ./disabled && test ! -e game.jitprof",
               compilers[i]);
}
