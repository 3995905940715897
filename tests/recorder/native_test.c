/* Names of native functions. */
#include "support/report.h"

static const char program[] =
    "#include <time.h>\n"
    "#define SPIN(ms) for (long end = clock() + ms * 1000L; clock() < end;) for (volatile int i = "
    "0; i < 99999; i = i + 1)\n"
    "namespace game { __attribute__((noipa)) static void physics(int) { SPIN(150); } }\n"
    "extern \"C\" __attribute__((noipa)) void _ZN4core5audio17h0123456789abcdefE() { SPIN(50); }\n"
    "int main() { game::physics(1); _ZN4core5audio17h0123456789abcdefE(); return 0; }\n";

static void build(const char *flags)
{
    test_write_file("game.cpp", jp_span_of(program));
    run_ok("g++ -O1 -g %s game.cpp -o game", flags);
}

static void assert_named(const char *arguments)
{
    assert_split(report(arguments), "self", 5, 80,
                 (struct share[]){{"game::physics(int)", 75}, {"core::audio", 25}, {0}});
}

TEST(names_are_demangled_and_outlive_the_binary)
{
    build("-no-pie");
    run_ok("jitprof record -- sh -c './game; rm game'");
    assert_named("");
    assert_true(report_share(report("--by module"), "game", "self") > 80);
}

TEST(a_binary_that_is_replaced_during_the_run_keeps_its_own_names)
{
    build("");
    run_ok("jitprof record -- sh -c './game; cp /bin/true new; mv new game'");
    assert_named("");
}

TEST(source_lines_come_from_the_binary_unless_it_has_changed)
{
    build("");
    run_ok("jitprof record ./game");
    assert_true(report_share(report("--by line"), "game.cpp:3", "self") > 50);
    build("-O2");
    assert_contains(run_ok("jitprof report --by line").out, "build id differs");
    assert_named("--by line");
}

TEST(a_stripped_binary_is_named_from_its_debug_link)
{
    build("");
    run_ok("objcopy --only-keep-debug game game.debug && objcopy --strip-all "
           "--add-gnu-debuglink=game.debug game && jitprof record ./game");
    assert_named("");
}

TEST(a_stripped_binary_is_named_afterwards_from_a_copy_or_a_link_map)
{
    build("-ffunction-sections -Dstatic= -Wl,-Map,game.map");
    run_ok("cp game copy && strip game && jitprof record ./game");
    assert_true(report_share(report(""), "[unnamed in game]", "self") > 80);
    assert_contains(run_ok("jitprof report").out, "--host-symbols");
    assert_named("--host-symbols game.map");
    run_ok("rm game");
    assert_named("--host-symbols copy");
    build("-O2");
    assert_refused(run("jitprof report --host-symbols game"), 1, "build id differs");
}

TEST(a_stripped_library_is_named_from_its_dynamic_symbols)
{
    build("-shared -fPIC -s -Dmain=play");
    test_write_file("main.cpp", jp_span_of("int play(); int main() { return play() & 0; }\n"));
    run_ok("mv game libgame.so && g++ main.cpp -L. -lgame -Wl,-rpath,$PWD -o main && jitprof "
           "record ./main");
    assert_split(report(""), "self", 5, 80,
                 (struct share[]){{"[unnamed in libgame.so]", 75}, {"core::audio", 25}, {0}});
}

#define SPINNER(name)                                             \
    "#include <time.h>\n__attribute__((noipa)) static void " name \
    "(void) { for (long end = clock() + 100000; clock() < end;) " \
    "for (volatile int i = 0; i < 99999; i++); }\n"

TEST(static_functions_of_one_name_stay_apart_and_stripped_ones_take_no_other_name)
{
    test_write_file("a.c",
                    jp_span_of(SPINNER("step") "void b(void); int main(void) { step(); b(); }"));
    test_write_file("b.c", jp_span_of(SPINNER("step") "void b(void) { step(); }"));
    run_ok("gcc -O1 -c a.c b.c && gcc a.o b.o && jitprof record ./a.out");
    assert_split(report(""), "self", 5, 80,
                 (struct share[]){{"step [a.c]", 50}, {"step [b.c]", 50}, {0}});
    run_ok("strip --strip-unneeded a.o && gcc a.o b.o && jitprof record ./a.out");
    assert_split(report(""), "self", 5, 80,
                 (struct share[]){{"[unnamed in a.out]", 50}, {"step", 50}, {0}});
}

TEST(binaries_without_a_build_id_at_one_path_are_told_apart)
{
    test_write_file("a.c", jp_span_of(SPINNER("first") "int main(void) { first(); }"));
    test_write_file("b.c", jp_span_of(SPINNER("second") "int main(void) { second(); return 3; }"));
    run_ok("for p in a b; do gcc -O1 -Wl,--build-id=none $p.c -o $p; done; jitprof record sh -c "
           "'cp a p; ./p; rm p; cp b p; ./p; true'");
    assert_split(report(""), "self", 5, 80, (struct share[]){{"first", 50}, {"second", 50}, {0}});
    run_ok("strip -o stripped a && jitprof record ./stripped");
    assert_true(report_share(report("--host-symbols a"), "first", "self") > 80);
    assert_refused(run("jitprof report --host-symbols b"), 1, "build id differs");
}

TEST(a_32_bit_program_is_named)
{
#if defined(__x86_64__)
    test_write_file("narrow.s", jp_span_of(".globl _start\n_start: mov $300000000, %ecx\n call "
                                           "count\n mov $1, %eax\n xor %ebx, %ebx\n int $0x80\n"
                                           "count: dec %ecx\n jnz count\n ret\n"));
    run_ok("as --32 narrow.s -o narrow.o && ld -m elf_i386 narrow.o -o narrow");
    if (run("./narrow").status != 0)
        test_skip("this kernel does not run 32-bit programs");
    run_ok("jitprof record ./narrow");
    assert_true(report_share(report(""), "count", "self") > 80);
#else
    test_skip("the program is for x86");
#endif
}
