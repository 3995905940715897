/* What the libraries export and need, with each compiler and C library. */
#include "release.h"

static void assert_exports(const char *library, const char *headers)
{
    const char *declared =
        run_ok("cd " SOURCE "/include/jitprof && cat %s | tr '\\n' ' ' | grep -oE 'JITPROF_API "
               "[^(;]*\\(' | grep -oE 'jitprof_\\w+\\($' | tr -d '(' | sort -u",
               headers)
            .out;
    assert_contains(declared, "_open\n");
    /* Each has a version. GDB looks for its two by their plain names. */
    const char *exported =
        run_ok("nm -D --defined-only --with-symbol-versions %s | awk '$2 != \"A\" { print $3 }' | "
               "grep -v ^__jit_debug_ | sed 's/@@JITPROF.*//;t;s/$/ has no version/' | sort",
               library)
            .out;
    assert_string_equal(exported, declared);
}

static void assert_is_a_good_guest(const char *library)
{
    const char *imports =
        run_ok("nm -D --undefined-only %s | awk '{ sub(/@.*/, \"\", $2); print \" \" $2 \" \" }'",
               library)
            .out;
    const char *const forbidden[] = {" exit ",          " _exit ",  " abort ",
                                     " __assert_fail ", " printf ", " puts ",
                                     " perror ",        " stderr ", " stdout "};
    assert_contains(imports, " malloc ");
    for (size_t i = 0; i < JP_LENGTH(forbidden); i++)
        assert_lacks(imports, forbidden[i]);
}

static void check_profiler(const char *library)
{
    assert_exports(library, "$(ls | grep -v warmstart)");
    assert_is_a_good_guest(library);
    assert_string_equal(
        run_ok("readelf -d %s | sed -n 's/.*(NEEDED).*\\[\\([a-z]*\\).*/\\1/p' | grep -v '^ld$'",
               library)
            .out,
        "libc\n");
}

TEST(with_gcc_the_libraries_export_their_headers_and_the_profiler_needs_only_libc)
{
    install_and_move();
    check_profiler("$PWD/prefix/lib*/libjitprof.so");
    assert_exports("$PWD/prefix/lib*/libjitprof-warmstart.so", "warmstart.h");
    assert_is_a_good_guest("$PWD/prefix/lib*/libjitprof-warmstart.so");
}

TEST(with_clang_everything_builds_without_a_warning)
{
    need_program("clang");
    run_ok("cmake -S " SOURCE " -B clang -G Ninja -DJITPROF_DEVELOP=ON -DCMAKE_C_COMPILER=clang "
           "-DCMAKE_CXX_COMPILER=clang++ -DCMAKE_C_FLAGS_RELWITHDEBINFO=-O1 && "
           "cmake --build clang --target jitprof jitprof_shared jitprof-warmstart_shared");
    check_profiler("$PWD/clang/lib*/libjitprof.so");
}

TEST(with_musl_the_profiler_builds_and_records)
{
    need_program("musl-gcc");
    /* Debian's musl has no kernel headers of its own. */
    run_ok("mkdir kernel && ln -s /usr/include/linux /usr/include/asm-generic /usr/include/$(gcc "
           "-print-multiarch)/asm kernel && "
           "cmake -S " SOURCE " -B musl -G Ninja -DJITPROF_TOOL=OFF -DCMAKE_C_COMPILER=musl-gcc "
           "-DCMAKE_C_FLAGS=\"-Werror=implicit-function-declaration -isystem $PWD/kernel\" && "
           "cmake --build musl --target jitprof_static jitprof_shared && "
           "musl-gcc -I" SOURCE "/include " SOURCE
           "/examples/minimal/minimal.c musl/lib*/libjitprof.a -o minimal");
    check_profiler("$PWD/musl/lib*/libjitprof.so");
    assert_contains(
        run_ok("JITPROF=record JITPROF_DIR=. ./minimal && jitprof report -n 1 *.jitprof").out,
        "countdown");
}
