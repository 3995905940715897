/* Each way of getting jitprof leads to the main job. */
#include "release.h"
#include "support/report.h"

/* On both engines, so that the preloaded library is found too. */
static void assert_main_job(const char *tool)
{
    const char *const wrappers[] = {"", "noperf"};
    for (size_t i = 0; i < JP_LENGTH(wrappers); i++) {
        run_ok("%s %s record -- fakejit dump add block 0 run 0 300", wrappers[i], tool);
        assert_true(
            report_share(parse_json(run_ok("%s report -f json", tool).out), "block", "self") > 75);
    }
    run_ok("%s record -- sh -c 'test -f \"$INTEL_JIT_PROFILER64\" && test "
           "\"${INTEL_JIT_PROFILER64#$PWD/}\" != \"$INTEL_JIT_PROFILER64\"'",
           tool);
}

static void assert_announces(const char *program)
{
    run_ok("jitprof record -- %s", program);
    assert_true(report_share(report(""), "countdown", "self") > 75);
}

TEST(an_installed_prefix_works_after_it_is_moved)
{
    install_and_move();
    assert_main_job("prefix/bin/jitprof");
    run_ok("cd prefix/share && ls man/man1/jitprof.1 bash-completion/completions/jitprof "
           "doc/jitprof/docs/formats.md");
    run_ok(
        "cd prefix/share/doc/jitprof/docs && ls -d $(grep -oh '](\\.\\./[^)#]*' *.md | cut -c3-)");
    run_ok("grep -x 'CMAKE_BUILD_TYPE:STRING=RelWithDebInfo' " RELEASE "/CMakeCache.txt");
}

TEST(a_host_finds_the_libraries_with_cmake)
{
    install_and_move();
    run_ok("cmake -S " HOST
           " -B host -DCMAKE_PREFIX_PATH=$PWD/prefix && cmake --build host && host/warm");
    assert_announces("host/host");
}

TEST(a_host_finds_the_libraries_with_pkg_config)
{
    install_and_move();
    run_ok("export PKG_CONFIG_PATH=$(echo $PWD/prefix/lib*/pkgconfig); "
           "cc " SOURCE "/examples/minimal/minimal.c $(pkg-config --cflags --libs jitprof) "
           "-Wl,-rpath,$(pkg-config --variable=libdir jitprof) -o shared && "
           "cc -static " HOST "/warm.c $(pkg-config --static --cflags --libs jitprof "
           "jitprof-warmstart) -o static && ./static");
    assert_contains(run_ok("ldd shared").out, "libjitprof.so.0");
    assert_announces("./shared");
}

TEST(the_debian_package_declares_its_dependencies_and_works)
{
    need_program("dpkg-shlibdeps");
    run_ok(WITH_RELEASE "cpack --config " RELEASE
                        "/CPackConfig.cmake -B . && dpkg-deb -x jitprof_*.deb root");
    const char *depends = run_ok("dpkg-deb -f jitprof_*.deb Depends").out;
    const char *const needed[] = {"libc6",     "libdw1",  "libelf1", "libcapstone", "libjansson",
                                  "libxxhash", "libzstd", "libpfm4", "zlib1g"};
    for (size_t i = 0; i < JP_LENGTH(needed); i++)
        assert_contains(depends, needed[i]);
    assert_main_job("root/usr/bin/jitprof");
}

/* A repository of the sources as they are now, committed or not. */
static void make_repository(void)
{
    run_ok("mkdir origin && tar -C " SOURCE
           " -c --exclude=.git --exclude=./build --exclude=node_modules . | tar -x -C origin && cd "
           "origin && "
           "git init -q -b main && git add -A && git -c user.name=test -c "
           "user.email=test@localhost commit -qm sources");
}

TEST(a_clone_builds_the_tool)
{
    make_repository();
    run_ok("git clone -q file://$PWD/origin clone && cmake -S clone -B built -G Ninja "
           "-DCMAKE_C_FLAGS_RELWITHDEBINFO=-O0 && cmake --build built");
    assert_main_job("built/bin/jitprof");
}

TEST(fetch_content_builds_only_the_library_that_the_host_links)
{
    make_repository();
    /* With every library and header hidden from CMake, as on a machine that has only a compiler. */
    run_ok("cmake -S " HOST " -B host -G Ninja -DJITPROF_URL=file://$PWD/origin -DJITPROF_TAG=main "
           "-DCMAKE_UNITY_BUILD=ON -DCMAKE_FIND_ROOT_PATH=/nowhere "
           "-DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=ONLY -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY && "
           "cmake --build host");
    assert_string_equal(run_ok("find host -name '*.a' -o -name '*.so*' -o -name 'jitprof' -type f "
                               "| xargs -n1 basename")
                            .out,
                        "libjitprof.a\n");
    assert_announces("host/host");

    run_ok("cmake host -DJITPROF_DISABLE=ON && cmake --build host");
    assert_lacks(run_ok("nm host/host").out, "jp_");
}
