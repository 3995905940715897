/* The samples that no feature's own tests run. */
#include "support/manual.h"

static void write_app(void)
{
    need_program("node");
    run_ok("sed 's/?? 1500/?? 400/' '" JP_SOURCE_DIR "/tests/interop/workloads/split.js' >app.js");
}

TEST(every_line_of_c_is_in_a_file_that_is_compiled)
{
    const char *sources =
        run_ok("cd '" JP_SOURCE_DIR "' && cat examples/*/*.c* tests/sample/workload*.c | sed 's/^ "
               "*//' >\"$OLDPWD/compiled\" && "
               "cat README.md docs/*.md | sed -n '/^```c\\(pp\\)\\?$/,/^```$/{/^```/!p}' | sed "
               "'s/^ *//; /^$/d' | tee \"$OLDPWD/shown\"")
            .out;
    assert_contains(sources, "jitprof_add(");
    assert_string_equal(run("grep -Fxvf compiled shown").out, "");
}

TEST(the_commands_for_an_existing_program_work)
{
    write_app();
    assert_contains(run_manual_commands("docs/profiling.md").out, "physics");
}

/* Those that start with ./dev are what runs this test. */
TEST(the_readmes_commands_work)
{
    write_app();
    test_write_file("dev", jp_span_of("#!/bin/sh\ngrep -q \"^$1)\" '" JP_SOURCE_DIR "/dev'\n"));
    run_ok("chmod +x dev");
    assert_contains(run_manual_commands("README.md").out, "physics");
}

TEST(the_examples_in_every_commands_help_work)
{
    need_program("mips");
    write_app();
    run_ok("ln -s '" JP_BUILD_DIR "/guests/maze.elf' game.iso && nm game.iso >game.map && echo "
           "'exec mips $1 300' >emulator && chmod +x emulator && "
           "jitprof record -o guest.jitprof -- ./emulator game.iso && cp guest.jitprof old.jitprof "
           "&& cp guest.jitprof new.jitprof && "
           "fakejit dump map-in . add block 0 && mv jit-*.dump jit-1234.dump && mv perf-*.map "
           "perf-1234.map");
    /* perf itself is tried with the importer; any input serves here. */
    run_ok("cp guest.jitprof perf.data");
    const char *examples =
        run_ok("for c in $(jitprof --help | sed -n '/^Commands:/,/^$/s/^  \\([a-z]*\\) .*/\\1/p'); "
               "do jitprof $c --help | sed '1,/^Examples:/d'; done")
            .out;
    assert_contains(examples, "jitprof warm show");
    for (struct jp_span rest = jp_span_of(examples); rest.size;) {
        struct jp_span example = jp_take_until(&rest, '\n');
        test_write_file("example", example);
        run_ok("cp guest.jitprof profile.jitprof; sleep 0.3 & sed -i \"s/-p 1234/-p $!/; "
               "s|/tmp/||\" example; sh example || { cat example; false; }");
    }
}
