/* Which entries come first, and which expire. */
#include "warmstart/host.h"

typedef struct jitprof_warm_function function;

TEST(heat_ranks_first_then_tier_then_first_use)
{
    const function functions[] = {{.address = address_of(9)},
                                  {.address = address_of(3)},
                                  {.address = address_of(7), .heat = 5},
                                  {.address = address_of(5), .tier = 2},
                                  {.address = address_of(1), .heat = 4},
                                  {.address = address_of(9)},
                                  {.address = address_of(1), .heat = 4},
                                  {.address = address_of(20), .heat = UINT32_MAX},
                                  {.address = address_of(20), .heat = 2}};
    struct jitprof_warm *warm = open_game();
    for (size_t i = 0; i < JP_LENGTH(functions); i++) {
        note(warm, functions[i]);
        assert_ok(jitprof_warm_save(warm));
    }
    assert_ok(jitprof_warm_close(warm));
    struct offers offers = peek(NULL);
    assert_string_equal(numbers_of(offers), "20 1 7 5 9 3");
    assert_int_equal(offers.items[0].heat, UINT32_MAX);
    assert_int_equal(offers.items[1].heat, 8); /* however often it was saved */
}

TEST(heat_fades_while_an_entry_is_not_used)
{
    for (int run = 0; run <= 9; run++) {
        struct jitprof_warm *warm = open_game();
        note(warm, (function){.address = address_of(run ? 5 : 0), .heat = run ? 300 : 1000});
        assert_ok(jitprof_warm_close(warm));
        if (run)
            assert_remembered(run < 8 ? "0 5" : "5 0");
    }
}

/* A run that uses functions 0 and 1, and saves twice. */
static void use_two(struct jitprof_warm_options options, bool translate_offers)
{
    struct jitprof_warm *warm = open_with(options);
    if (translate_offers)
        warm_up(warm);
    note_range(warm, 0, 1);
    assert_ok(jitprof_warm_save(warm));
    note_range(warm, 1, 1);
    assert_ok(jitprof_warm_close(warm));
}

TEST(entries_expire_after_64_runs_without_use)
{
    remember(0, 10);
    for (int run = 1; run < 64; run++)
        use_two((struct jitprof_warm_options){0}, false);
    assert_remembered("0-9");
    use_two((struct jitprof_warm_options){0}, false);
    assert_remembered("0-1");
}

TEST(translating_an_offer_counts_as_use_unless_the_host_notes_use)
{
    remember(0, 10);
    for (int run = 0; run < 3; run++)
        use_two((struct jitprof_warm_options){.max_age = 2}, true);
    assert_remembered("0-9");
    for (int run = 0; run < 2; run++) {
        use_two((struct jitprof_warm_options){.max_age = 2, .flags = JITPROF_WARM_NOTES_USE}, true);
        assert_remembered(run ? "0-1" : "0-9");
    }
}

TEST(the_highest_age_means_never)
{
    remember(0, 10);
    for (int run = 0; run < 260; run++) {
        struct jitprof_warm *warm = open_with((struct jitprof_warm_options){.max_age = 255});
        note_range(warm, 0, 1);
        assert_ok(jitprof_warm_close(warm));
    }
    assert_remembered("0-9");
}

TEST(the_best_thousand_of_a_million_come_first)
{
    enum {
        COUNT = 1000000,
        STRIDE = 999983 /* shares no factor with COUNT */
    };
    struct jitprof_warm_module module = {
        .struct_size = sizeof module, .name = "game", .base = BASE, .size = COUNT * FUNCTION_SIZE};
    struct jitprof_warm *warm = open_game();
    assert_ok(jitprof_warm_add_module(warm, &module));
    for (uint64_t i = 0; i < 2 * COUNT; i++) {
        uint32_t number = (uint32_t)(i * STRIDE % COUNT);
        note(warm, (function){.address = address_of(number), .heat = COUNT - number});
    }
    assert_ok(jitprof_warm_close(warm));

    warm = open_game();
    assert_ok(jitprof_warm_add_module(warm, &module));
    assert_int_equal(stats_of(warm).remembered, COUNT);
    jitprof_warm_budget(warm, 1000);
    struct offers offers = answer_all(warm, JITPROF_WARM_DECLINED);
    assert_string_equal(numbers_of(offers), "0-999");
    assert_int_equal(offers.items[0].heat, 2 * COUNT);

    jitprof_warm_budget(warm, UINT64_MAX);
    assert_int_equal(take_offer(warm).address, address_of(1000));
    jitprof_warm_budget(warm, 0);
    assert_int_equal(warm_up(warm).count, 0);
    jitprof_warm_budget(warm, 50000);
    assert_string_equal(numbers_of(answer_all(warm, JITPROF_WARM_DECLINED)), "1001-51000");
    assert_ok(jitprof_warm_close(warm));
}
