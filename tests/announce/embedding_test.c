/* The library as its users build with it, and the samples in docs/embedding.md. */
#include "support/manual.h"

#include <unistd.h>

#define FLAGS "-Wall -Wextra -Wconversion -Wshadow -pedantic -Werror -I" JP_SOURCE_DIR "/include "
#define GLUE JP_SOURCE_DIR "/examples/glue/glue.cpp"
#define MINIMAL JP_SOURCE_DIR "/examples/minimal/minimal.c"

TEST(the_commands_name_the_examples_code)
{
    need_program("perf");
    if (run("HOME=$PWD perf record -q -e cpu-clock:u -o probe.data true").status != 0)
        test_skip("this system does not let perf record");
    setenv("HOME", test_keep(getcwd(NULL, 0)), 1);
    setenv("DEBUGINFOD_URLS", "", 1);
    test_write_file("reports", jp_span_of(run_manual_commands("docs/embedding.md").out));
    /* Only the third command writes a perf map, and perf has kept its data. */
    run("rm /tmp/perf-$(perf script -i perf.data.old -F pid | sed -n '1s/ //gp').map");
    assert_string_equal(run_ok("grep -cE '[0-9]%%.* countdown' reports").out, "4\n");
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
