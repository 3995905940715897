#include "guests.h"

#include "mips/abi.h"

TEST(maze_draws_what_its_native_build_draws)
{
    const char *expected = run_ok("native_maze 210").out;
    struct outcome outcome = run_ok("mips --stats " GUEST("maze") " 210");
    assert_string_equal(outcome.out, expected);
    assert_near(statistic(outcome, "frames"), 210, 0);
    assert_near(statistic(outcome, "cache flushes"), 2, 0);
    require_true(statistic(outcome, "optimized blocks in frames") > 20);
    assert_string_equal(run_ok("mips --no-call-stack " GUEST("maze") " 210").out, expected);
    assert_string_not_equal(run_ok("native_maze 209").out, expected);
}

TEST(the_interpreter_draws_the_same_picture)
{
    const char *expected = run_ok("native_maze 3").out;
    assert_string_equal(run_ok("mips --interpret --screenshot a.ppm " GUEST("maze") " 3").out,
                        expected);
    run_ok("mips --screenshot b.ppm " GUEST("maze") " 3 && cmp a.ppm b.ppm");

    struct jp_span image = test_read_file("a.ppm");
    require_true(jp_take_prefix(&image, "P6\n320 200\n255\n"));
    assert_int_equal(image.size, SCREEN_WIDTH * SCREEN_HEIGHT * 3);
    require_true(memcmp(image.data, image.data + image.size / 2, image.size / 2) != 0);
}

TEST(a_full_cache_is_flushed)
{
    struct outcome outcome = run_ok("mips --stats --cache 256 " GUEST("crowd") " 35");
    assert_string_equal(outcome.out, run_ok("mips --interpret " GUEST("crowd") " 35").out);
    require_true(statistic(outcome, "cache flushes") > 35);
}

TEST(a_guest_fault_is_reported_where_the_interpreter_reports_it)
{
    static const char *const causes[] = {"bad address", "trap", "illegal instruction at deadbeef",
                                         "bad address", "bad address"};
    for (size_t i = 0; i < JP_LENGTH(causes); i++) {
        struct outcome outcome = run("mips " GUEST("faults") " %zu", i + 1);
        assert_refused(outcome, 1, causes[i]);
        assert_string_equal(outcome.err,
                            run("mips --interpret " GUEST("faults") " %zu", i + 1).err);
    }
}

TEST(bad_input_is_refused_with_its_cause)
{
    assert_refused(run("mips missing.elf"), 1, "missing.elf: No such file");
    assert_refused(run("mips /bin/sh"), 1, "/bin/sh: not a 32-bit little-endian MIPS executable");
    assert_refused(run("head -c 600 " GUEST("maze") " >cut.elf; mips cut.elf"), 1,
                   "cut.elf: the file is cut short");
    assert_refused(run("mips --cache 1 " GUEST("maze")), 2, "--cache must be from");
    assert_refused(run("mips " GUEST("maze") " ten"), 2, "NUMBER must be from");
    assert_refused(run("mips --screenshot no/a.ppm " GUEST("faults")), 1, "no/a.ppm: No such file");
    assert_int_equal(run("mips").status, 2);
}
