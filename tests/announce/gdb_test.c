/* GDB names our blocks, and unwinds through them. */
#include "support/command.h"

#define CC "cc -O1 -D_GNU_SOURCE -I" JP_SOURCE_DIR "/include -I" JP_SOURCE_DIR "/src "
#define SUBJECT JP_SOURCE_DIR "/tests/announce/subject.c "
#define OTHER_JIT JP_SOURCE_DIR "/tests/announce/other_jit.c "
#define STATIC JP_LIB_DIR "/libjitprof.a -pthread -ldl "
#define SHARED "-L. -ljitprof -Wl,-rpath,$PWD "

/* The functions of the backtraces at both stops, and then whatever `commands` print. */
static const char *debug(const char *program, size_t blocks, const char *commands)
{
    need_program("gdb");
    const char *out =
        run_ok("JITPROF=gdb DEBUGINFOD_URLS= gdb -nx -batch -ex run -ex bt -ex continue -ex bt %s "
               "--args %s trap %zu 2>&1 | sed -E 's/^#[0-9]+ +(0x[^ ]+ in )?([^ ]+).*/\\2/' | "
               "tr '\\n' ' '",
               commands, program, blocks)
            .out;
    if (strstr(out, "ptrace: "))
        test_skip("this system does not let gdb trace");
    assert_contains(out, test_format(" block_%zu run_calling", blocks - 1));
    assert_contains(out, " recompiled run_calling");
    return out;
}

TEST(a_backtrace_names_blocks_and_goes_on_to_main)
{
    const char *out = debug("announce_subject", 600,
                            "-ex 'info functions ^block_0' -ex 'info symbol block_300' "
                            "-ex 'maint info jit'");
    assert_contains(out, " main ");
    assert_contains(out, "block_300 in section .text");
    assert_lacks(out, " block_0");
    /* The list has two addresses for each object. */
    size_t addresses = 0;
    for (const char *at = strstr(out, "jit_code_entry"); at && (at = strstr(at + 1, "0x"));)
        addresses++;
    assert_in_range(addresses / 2, 3, 5);
}

static void prepare_other_jit(void)
{
    test_write_file("theirs.s", jp_span_of(".globl theirs\ntheirs: .skip 16\n"));
    run_ok("cc -nostdlib -static -Wl,-Ttext=0x10000,-e,theirs theirs.s -o theirs.elf && "
           "cc -shared -fPIC " OTHER_JIT "-o libother.so && " CC "-c " SUBJECT);
    /* Without its symbol table, as distributions ship it. */
    run_ok("strip -o libjitprof.so.0 " JP_LIB_DIR "/libjitprof.so && "
           "ln -s libjitprof.so.0 libjitprof.so");
}

static void assert_both_are_named(const char *link_arguments)
{
    run_ok("cc -o both subject.o %s", link_arguments);
    assert_contains(debug("./both", 3, "-ex 'info symbol 0x10000'"), "theirs in section .text");
}

TEST(another_jit_may_be_linked_statically)
{
    prepare_other_jit();
    assert_both_are_named(OTHER_JIT STATIC);
    assert_both_are_named(OTHER_JIT SHARED);
}

TEST(another_jit_may_be_opened_later)
{
    prepare_other_jit();
    test_write_file("load.c", jp_span_of("#include <dlfcn.h>\n"
                                         "__attribute__((constructor)) static void load(void)\n"
                                         "{ dlopen(\"./libother.so\", RTLD_NOW); }\n"));
    assert_both_are_named("load.c " STATIC);
    assert_both_are_named("-Wl,--no-as-needed ./libother.so " STATIC);
    assert_both_are_named("load.c -ldl " SHARED);
}
