/* Files of format version 1, which every later release must open. Never write them anew.
 *
 * v1.warm has functions 0-199 of "game", with hashes, of which 150 has tier 3, heat 77 and 3,000
 * hashed bytes, 160 is suspect and 161 barred; function 5 of "library", in mode 9 and without a
 * hash; and the address of function 300, in no module. v1.warm.lock has a crash at function 20. */
#include "support/command.h"
#include "warmstart/host.h"

static void install(const char *fixture, const char *name)
{
    test_write_file(
        name, test_read_file(test_format(JP_SOURCE_DIR "/tests/warmstart/fixtures/%s", fixture)));
}

TEST(version_1_is_offered_as_it_was_noted)
{
    install("v1.warm", PROFILE);
    struct jitprof_warm *warm = open_game();
    struct offers offers = warm_up(warm);
    assert_string_equal(numbers_of(offers), "150 300 0-149 151-159 162-199");
    assert_int_equal(offers.items[0].tier, 3);
    assert_int_equal(offers.items[0].heat, 77);
    assert_int_equal(offers.items[0].size, 3000);
    struct jitprof_warm_stats stats = stats_of(warm);
    assert_int_equal(stats.remembered, 202);
    assert_int_equal(stats.crashed, 2);
    assert_int_equal(stats.unchecked, 1);

    add_module(warm, "library", address_of(8000));
    offers = warm_up(warm);
    assert_string_equal(numbers_of(offers), "8005");
    assert_int_equal(offers.items[0].mode, 9);
    note_range(warm, 160, 2);
    assert_ok(jitprof_warm_close(warm));
    assert_int_equal(peek(NULL).count, 200);
}

TEST(a_crash_in_version_1_is_still_known)
{
    install("v1.warm", PROFILE);
    install("v1.warm.lock", PROFILE ".lock");
    assert_remembered("150 300 0-19 21-149 151-159 162-199");
}

TEST(an_empty_profile_of_version_1_is_no_damage)
{
    install("v1-empty.warm", PROFILE);
    struct jitprof_warm_stats stats;
    assert_int_equal(peek(&stats).count, 0);
    assert_int_equal(stats.source, JITPROF_WARM_FILE);
}
