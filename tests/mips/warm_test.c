#include "guests.h"

#define WARM_CROWD "mips --stats --warm crowd.warm "

static double compiled_in_frames(struct outcome outcome)
{
    return statistic(outcome, "baseline blocks in frames") +
           statistic(outcome, "optimized blocks in frames");
}

static double compiled_ahead(struct outcome outcome)
{
    return statistic(outcome, "baseline blocks ahead") +
           statistic(outcome, "optimized blocks ahead");
}

TEST(the_second_run_compiles_at_the_final_tier_before_the_first_frame)
{
    struct outcome cold = run_ok(WARM_CROWD GUEST("crowd") " 100");
    struct outcome warm = run_ok(WARM_CROWD GUEST("crowd") " 100");
    assert_string_equal(warm.out, cold.out);
    assert_near(compiled_ahead(cold), 0, 0);
    require_true(statistic(cold, "optimized blocks in frames") >= 4096);

    assert_near(statistic(warm, "optimized blocks ahead"),
                statistic(cold, "optimized blocks in frames"), 0);
    assert_near(compiled_ahead(warm), statistic(cold, "baseline blocks in frames"), 0);
    require_true(compiled_in_frames(warm) <= 0.05 * compiled_in_frames(cold));
}

TEST(a_patched_function_alone_is_left_for_the_frame_loop)
{
    struct outcome cold = run_ok("cp " GUEST("crowd") " . && " WARM_CROWD "crowd.elf 100");
    /* The high half of actor_100000's colour, in a `lui`. */
    uint32_t colour = (100000 * 2654435761U) >> 16, patches = 0;
    struct jp_span elf = test_read_file("crowd.elf");
    uint32_t *words = (uint32_t *)elf.data;
    for (size_t i = 0; i < elf.size / 4; i++) {
        if ((words[i] & 0xffe0ffff) == (0x3c000000 | colour)) {
            words[i] ^= 1;
            patches++;
        }
    }
    assert_int_equal(patches, 1);
    test_write_file("crowd.elf", elf);

    struct outcome warm = run_ok(WARM_CROWD "crowd.elf 100");
    assert_near(compiled_ahead(warm), statistic(cold, "baseline blocks in frames") - 1, 0);
    assert_near(statistic(warm, "optimized blocks in frames"), 1, 0);
}

TEST(the_warm_up_stops_at_a_full_cache_with_the_hot_blocks_in_it)
{
    struct outcome cold = run_ok(WARM_CROWD GUEST("crowd") " 60");
    struct outcome warm = run_ok(WARM_CROWD "--cache 256 " GUEST("crowd") " 60");
    assert_string_equal(warm.out, cold.out);
    require_true(statistic(warm, "optimized blocks ahead") > 100);
    assert_near(statistic(warm, "baseline blocks ahead"), 0, 0);
}
