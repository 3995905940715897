/* The library as its users build with it, and the samples in docs/embedding.md. */
#include "support/command.h"

#define FLAGS "-Wall -Wextra -Wconversion -Wshadow -pedantic -Werror -I" JP_SOURCE_DIR "/include "
#define GLUE JP_SOURCE_DIR "/examples/glue/glue.cpp"
#define MINIMAL JP_SOURCE_DIR "/examples/minimal/minimal.c"
#define LIBRARY JP_LIB_DIR "/libjitprof.so"

/* Calls `check` with each line, but blank ones, of the page's samples in one language. */
static void for_each_sample_line(const char *language, void (*check)(const char *line))
{
    size_t count = 0;
    bool inside = false;
    for (struct jp_span page = test_read_file(JP_SOURCE_DIR "/docs/embedding.md"); page.size;) {
        struct jp_span line = jp_take_until(&page, '\n');
        if (jp_take_prefix(&line, "```")) {
            inside = jp_span_is(line, language);
        } else if (inside && line.size) {
            check(test_format("%.*s", JP_SPAN_ARGS(line)));
            count++;
        }
    }
    assert_true(count > 0);
}

static void assert_in_minimal(const char *line)
{
    assert_contains(test_read_file(MINIMAL).data, line);
}

static void assert_in_glue(const char *line)
{
    assert_contains(test_read_file(GLUE).data, line);
}

TEST(the_code_samples_come_from_the_examples)
{
    for_each_sample_line("c", assert_in_minimal);
    for_each_sample_line("cpp", assert_in_glue);
}

static void assert_names_the_loop(const char *command)
{
    assert_contains(run_ok("export HOME=$PWD DEBUGINFOD_URLS=; %s", command).out, "countdown");
    run("test -e perf.data && rm /tmp/perf-$(perf script -F pid | sed -n '1s/ //gp').map");
}

TEST(the_commands_name_the_examples_code)
{
    need_program("perf");
    if (run("HOME=$PWD perf record -q -e cpu-clock:u -o probe.data true").status != 0)
        test_skip("this system does not let perf record");
    for_each_sample_line("sh", assert_names_the_loop);
}

TEST(the_glue_works_from_cpp)
{
    run_ok("c++ -std=c++11 " FLAGS GLUE " -L" JP_LIB_DIR " -ljitprof -Wl,-rpath," JP_LIB_DIR
           " && ./a.out . && cut -d' ' -f3- perf-*.map >names");
    assert_span(test_read_file("names"), "JIT_PPC_main_80003100\nEE_dispatcher\nEE_0010ABCD\n"
                                         "VIF_unpack_0000000000C0FFEE\nvoid Main.run()\n"
                                         "void Main.run()\n");
}

static const char *calls_in(const char *header)
{
    return run_ok("grep -o 'jitprof_[a-z_]*(' " JP_SOURCE_DIR "/include/jitprof/%s | sort -u",
                  header)
        .out;
}

TEST(jitprof_disable_compiles_every_call_away)
{
    run_ok("c++ -DJITPROF_DISABLE " FLAGS GLUE " -o glue && JITPROF=jitdump ./glue .");
    run_ok("cc -std=gnu99 -O2 -DJITPROF_DISABLE -I" JP_SOURCE_DIR "/include -c " MINIMAL);
    assert_lacks(run_ok("nm minimal.o").out, "jitprof");
    assert_string_equal(run_ok("ls").out, "glue\nminimal.o\n");
    /* Each exported call of jitprof.h has its stand-in. */
    assert_string_equal(calls_in("jitprof.h"), calls_in("disabled.h"));
}

TEST(the_disabled_header_compiles_for_other_systems)
{
    need_program("clang");
    const char *const targets[] = {"x86_64-pc-windows-msvc", "arm64-apple-macos",
                                   "armv7-none-eabi"};
    test_write_file("use.c", jp_span_of("#include <jitprof/jitprof.h>\n"));
    for (size_t i = 0; i < JP_LENGTH(targets); i++)
        run_ok("clang --target=%s -ffreestanding -std=c99 -fsyntax-only -DJITPROF_DISABLE " FLAGS
               "use.c",
               targets[i]);
}

TEST(the_library_needs_only_libc_and_exports_only_its_calls)
{
    assert_string_equal(
        run_ok("objdump -p " LIBRARY " | awk '/NEEDED/ && !/ld-linux/ {print $2}'").out,
        "libc.so.6\n");
    assert_string_equal(
        run_ok("nm -D --defined-only -j " LIBRARY " | grep -v '^jitprof_.*@@JITPROF_0$' | "
               "LC_ALL=C sort")
            .out,
        "JITPROF_0\n__jit_debug_descriptor@@JITPROF_0\n__jit_debug_register_code@@JITPROF_0\n");
    assert_string_equal(
        run("nm -D -u -j " LIBRARY " | grep -E '^(abort|_?exit|f?printf|f?puts|perror|stderr)@'")
            .out,
        "");
}

TEST(a_setgid_program_ignores_the_environment)
{
    run_ok("cp " JP_BIN_DIR "/announce_subject $(command -v id) . && mkdir -m 777 out");
    if (run("chgrp 65534 announce_subject id && chmod g+s announce_subject id && "
            "test $(./id -g) != $(./id -rg)")
            .status != 0)
        test_skip("cannot make a setgid program here");
    const char *settings = "JITPROF=jitdump JITPROF_DIR=out JITPROF_RECORDER=out";
    assert_string_equal(run_ok("%s ./announce_subject reuse 1 >pid; ls out", settings).out, "");
    assert_contains(run_ok("%s announce_subject reuse 1; ls out", settings).out, ".dump");
}
