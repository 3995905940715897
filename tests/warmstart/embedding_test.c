/* The library as other projects build and link it. */
#include "support/command.h"

#define EXAMPLE JP_SOURCE_DIR "/examples/warm/warm.c"
#define STRICT "-Wall -Wextra -Wpedantic -Werror -I" JP_SOURCE_DIR "/include"

static void check_two_runs(const char *program)
{
    assert_contains(run_ok("%s", program).out, "0 translated ahead, 110 late");
    assert_contains(run_ok("%s", program).out, "100 translated ahead, 0 late");
}

TEST(the_example_starts_warm_with_a_shared_library_that_needs_little)
{
    run_ok("cc -std=c99 " STRICT " " EXAMPLE " -L" JP_LIB_DIR " -Wl,-rpath," JP_LIB_DIR
           " -ljitprof-warmstart");
    check_two_runs("./a.out");
    const char *library = JP_LIB_DIR "/libjitprof-warmstart.so";
    assert_string_equal(
        run_ok("readelf -d %s | awk '/NEEDED/ && !/libxxhash|libz[.]|libc[.]|libpthread|ld-linux/'",
               library)
            .out,
        "");
}

TEST(cpp_links_with_it_and_disabled_code_needs_no_library)
{
    test_write_file("host.cpp",
                    jp_span_of("#include <jitprof/warmstart.h>\n"
                               "int main() {\n"
                               "  jitprof_warm *warm;\n"
                               "  if (jitprof_warm_open(&warm, \"cpp.warm\", nullptr)) return 1;\n"
                               "  return jitprof_warm_clear(warm) | jitprof_warm_stop(warm) |\n"
                               "         jitprof_warm_start(warm) | jitprof_warm_save(warm) |\n"
                               "         jitprof_warm_close(warm);\n"
                               "}\n"));
    run_ok("c++ -std=c++11 -DJITPROF_DISABLE " STRICT " host.cpp && ./a.out");
    assert_false(test_file_exists("cpp.warm"));
    run_ok("c++ -std=c++11 " STRICT " host.cpp " JP_LIB_DIR
           "/libjitprof-warmstart.a -lxxhash -lz -pthread && ./a.out");
    assert_true(test_file_exists("cpp.warm"));

    run_ok("cc -std=c99 -DJITPROF_DISABLE " STRICT " " EXAMPLE " && ./a.out");
    assert_string_equal(run_ok("./a.out").out, "warm start is off\n0 translated ahead, 110 late\n");
}

TEST(a_project_embeds_warm_start_alone)
{
    test_write_file("CMakeLists.txt",
                    jp_span_of("cmake_minimum_required(VERSION 3.21)\n"
                               "project(host C)\n"
                               "add_subdirectory(\"" JP_SOURCE_DIR "\" jitprof)\n"
                               "add_executable(host \"" EXAMPLE "\")\n"
                               "target_link_libraries(host jitprof::warmstart)\n"));
    run_ok("cmake -B build -G Ninja && cmake --build build -j 2");
    check_two_runs("build/host");
}
