/* What docs/counters.md shows. */
#include "support/command.h"

#define MANUAL JP_SOURCE_DIR "/docs/counters.md"
#define EXAMPLE JP_SOURCE_DIR "/examples/histogram/histogram.c"

TEST(the_commands_work)
{
    if (run("jitprof events page-faults").status != 0)
        test_skip("perf_event_open is refused here");
    const char *out = run_ok("sed -n '/^```sh$/,/^```$/{/^```/!p}' '" MANUAL "' >commands && "
                             "bash -e commands")
                          .out;
    assert_contains(out, "1000 faults at fill+0x");
    assert_contains(out, "address  symbol");
}

TEST(each_line_of_the_code_samples_is_compiled)
{
    run_ok("sed -n '/^```c$/,/^```$/{/^```/!p}' '" MANUAL "' | sed 's/^ *//; /^$/d' >shown && "
           "sed 's/^ *//' '" EXAMPLE "' >compiled");
    require_true(test_read_file("shown").size > 200);
    assert_string_equal(run("grep -Fxvf compiled shown").out, "");
}

TEST(the_example_builds_as_c_and_cxx_and_compiles_away)
{
    static const char *const compilers[] = {"cc -std=c99 -D_DEFAULT_SOURCE", "c++ -x c++"};
    for (size_t i = 0; i < JP_LENGTH(compilers); i++) {
        const char *build = test_format("%s -Wall -Wextra -Wpedantic -Werror '-I" JP_SOURCE_DIR
                                        "/include' '" EXAMPLE "'",
                                        compilers[i]);
        run_ok("%s -x none '" JP_LIB_DIR "/libjitprof.a' -pthread -ldl -o enabled", build);
        assert_string_equal(run_ok("%s -DJITPROF_DISABLE -o disabled && ./disabled", build).out,
                            "0 of 0 page faults were in the program's own code\n");
    }
}
