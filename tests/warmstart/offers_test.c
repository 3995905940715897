/* What one run notes, and what the next is offered. */
#include "warmstart/host.h"

typedef struct jitprof_warm_function function;

TEST(the_next_run_is_offered_what_was_noted)
{
    struct jitprof_warm *warm = open_game();
    struct jitprof_warm_stats stats = stats_of(warm);
    assert_int_equal(stats.source, JITPROF_WARM_COLD);
    assert_contains(stats.load_message, "starting cold: ");
    assert_contains(stats.load_message, PROFILE " does not exist");
    assert_int_equal(warm_up(warm).count, 0);
    note(warm,
         (function){.address = BASE + 6, .mode = 0xfedcba98, .tier = 3, .size = 9, .heat = 7});
    assert_ok(jitprof_warm_close(warm));
    assert_string_equal(logged(), "");

    warm = open_game();
    struct jitprof_warm_offer offer = take_offer(warm);
    assert_string_equal(offer.module, "game");
    assert_int_equal(offer.address, BASE + 6);
    assert_int_equal(offer.mode, 0xfedcba98);
    assert_int_equal(offer.tier, 3);
    assert_int_equal(offer.size, 9);
    assert_int_equal(offer.heat, 7);
    stats = stats_of(warm);
    assert_int_equal(stats.source, JITPROF_WARM_FILE);
    assert_int_equal(stats.remembered, 1);
    assert_int_equal(stats.unchecked, 0);
    assert_ok(jitprof_warm_close(warm));
}

TEST(noting_again_never_demotes)
{
    const uint32_t tiers[] = {1, 2, 1, 0};
    struct jitprof_warm *warm = open_game();
    for (size_t i = 0; i < JP_LENGTH(tiers); i++)
        note(warm, (function){.address = BASE, .tier = tiers[i], .size = FUNCTION_SIZE});
    assert_ok(jitprof_warm_close(warm));
    remember(0, 1);
    struct offers offers = peek(NULL);
    assert_int_equal(offers.count, 1);
    assert_int_equal(offers.items[0].tier, 2);
}

TEST(each_mode_is_an_entry_of_its_own)
{
    struct jitprof_warm *warm = open_game();
    note(warm, (function){.address = BASE, .mode = 1});
    note(warm, (function){.address = BASE, .mode = 0});
    assert_ok(jitprof_warm_close(warm));
    struct jitprof_warm_stats stats;
    struct offers offers = peek(&stats);
    assert_int_equal(offers.count, 2);
    assert_int_equal(offers.items[0].mode, 1);
    assert_int_equal(offers.items[1].mode, 0);
    assert_int_equal(stats.unchecked, 2);
}

TEST(addresses_outside_the_modules_are_ignored_and_counted)
{
    const uint64_t end = BASE + sizeof guest_code, outside[] = {0, BASE - 1, end, UINT64_MAX};
    struct jitprof_warm *warm = open_game();
    for (size_t i = 0; i < JP_LENGTH(outside); i++)
        note(warm, (function){.address = outside[i], .size = 4});
    note(warm, (function){.address = end - 1, .size = 1000});
    assert_ok(jitprof_warm_remove_module(warm, "game"));
    note_range(warm, 0, 1);
    assert_int_equal(stats_of(warm).ignored, 5);
    assert_ok(jitprof_warm_close(warm));
    struct offers offers = peek(NULL);
    assert_int_equal(offers.count, 1);
    assert_int_equal(offers.items[0].address, end - 1);
    assert_int_equal(offers.items[0].size, 1);
}

TEST(what_is_already_translated_is_not_offered)
{
    remember(0, 4);
    struct jitprof_warm *warm = open_game();
    note(warm, (function){.address = address_of(3), .tier = 2, .size = FUNCTION_SIZE});
    assert_ok(jitprof_warm_close(warm));

    warm = open_game();
    note_range(warm, 1, 1);
    note_range(warm, 3, 1); /* at a lower tier than it will reach */
    assert_string_equal(numbers_of(warm_up(warm)), "3 0 2");
    assert_int_equal(stats_of(warm).present, 1);
    assert_int_equal(warm_up(warm).count, 0);
    assert_ok(jitprof_warm_close(warm));
}

TEST(a_patched_function_is_rejected_alone_and_comes_back)
{
    remember(0, 100);
    uint8_t *patched = &guest_code[42 * FUNCTION_SIZE + FUNCTION_SIZE - 1];
    *patched ^= 1;
    struct jitprof_warm *warm = open_game();
    assert_string_equal(numbers_of(warm_up(warm)), "0-41 43-99");
    assert_int_equal(stats_of(warm).rejected, 1);
    note_range(warm, 42, 1); /* the patched code runs, and is remembered too */
    assert_ok(jitprof_warm_close(warm));
    assert_int_equal(peek(NULL).count, 100);
    *patched ^= 1;
    assert_remembered("0-41 43-99 42");
}

TEST(a_note_without_a_hash_promotes_the_hashed_entry)
{
    remember(0, 2);
    struct jitprof_warm *warm = open_game();
    warm_up(warm);
    note(warm, (function){.address = address_of(1), .tier = 2});
    assert_ok(jitprof_warm_close(warm));
    struct jitprof_warm_stats stats;
    struct offers offers = peek(&stats);
    assert_string_equal(numbers_of(offers), "1 0");
    assert_int_equal(offers.items[0].tier, 2);
    assert_int_equal(stats.remembered, 2);
    assert_int_equal(stats.unchecked, 0);
}

TEST(stale_code_does_not_swallow_a_note_without_a_hash)
{
    remember(0, 1);
    guest_code[0] ^= 1;
    for (size_t run = 0; run < 3; run++) {
        struct jitprof_warm *warm = open_game();
        assert_int_equal(warm_up(warm).count, run > 0);
        note(warm, (function){.address = BASE});
        assert_ok(jitprof_warm_close(warm));
    }
}

static int read_guest(void *readable, uint64_t address, void *bytes, size_t size)
{
    memcpy(bytes, guest_code + (address - BASE), size);
    return !*(bool *)readable;
}

TEST(a_read_callback_sees_the_same_code_as_a_pointer)
{
    struct jitprof_warm *warm = open_game();
    note(warm, (function){.address = BASE + 3, .size = 5000});
    assert_ok(jitprof_warm_close(warm));

    bool readable = true;
    struct jitprof_warm_module module = {sizeof module, "game",     BASE,     sizeof guest_code,
                                         NULL,          read_guest, &readable};
    warm = open_game();
    for (int round = 0; round < 3; round++) {
        readable = round != 1;
        guest_code[5002] ^= round == 2;
        assert_ok(jitprof_warm_add_module(warm, &module));
        assert_int_equal(warm_up(warm).count, round == 0);
    }
    assert_int_equal(stats_of(warm).rejected, 2);
    assert_ok(jitprof_warm_close(warm));
}

TEST(entries_follow_their_module_and_not_its_address)
{
    remember(0, 100);
    struct jitprof_warm *warm = open_bare((struct jitprof_warm_options){0});
    add_module(warm, "other", BASE);
    assert_int_equal(warm_up(warm).count, 0);
    add_module(warm, "game", address_of(10000));
    assert_string_equal(numbers_of(warm_up(warm)), "10000-10099");
    assert_ok(jitprof_warm_close(warm));
}

TEST(other_code_under_the_old_name_and_base_matches_nothing)
{
    remember(0, 100);
    memmove(guest_code, guest_code + 1, sizeof guest_code - 1);
    struct jitprof_warm_stats stats;
    assert_int_equal(peek(&stats).count, 0);
    assert_int_equal(stats.rejected, 100);
}

TEST(a_module_that_shrank_is_not_read_beyond_its_end)
{
    remember(0, 10);
    struct jitprof_warm *warm = open_game();
    size_t size = 5 * FUNCTION_SIZE + 1;
    void *code = memcpy(test_keep(malloc(size)), guest_code, size);
    struct jitprof_warm_module module = {
        .struct_size = sizeof module, .name = "game", .base = BASE, .size = size, .code = code};
    assert_ok(jitprof_warm_add_module(warm, &module));
    assert_string_equal(numbers_of(warm_up(warm)), "0-4");
    assert_int_equal(stats_of(warm).rejected, 5);
    assert_ok(jitprof_warm_close(warm));
}

TEST(overlays_at_one_address_are_offered_each_time_that_they_load)
{
    struct jitprof_warm *warm = open_game();
    note_range(warm, 0, 100);
    add_module(warm, "level", BASE);
    note_range(warm, 500, 100);
    assert_ok(jitprof_warm_close(warm));

    warm = open_game();
    for (int visit = 0; visit < 2; visit++) {
        assert_string_equal(numbers_of(warm_up(warm)), "0-99");
        add_module(warm, "level", BASE);
        assert_int_equal(jitprof_warm_remove_module(warm, "game"), JITPROF_ENOENT);
        assert_string_equal(numbers_of(warm_up(warm)), "500-599");
        add_module(warm, "game", BASE);
    }
    assert_ok(jitprof_warm_close(warm));
}

TEST(code_that_keeps_rewriting_itself_takes_bounded_room)
{
    struct jitprof_warm *warm = open_game();
    const function rewritten = {.struct_size = sizeof rewritten, .address = BASE, .size = 4};
    for (int version = 0; version < 100; version++) {
        guest_code[0]++;
        assert_int_equal(jitprof_warm_note(warm, &rewritten), version < 16 ? 0 : JITPROF_ELIMIT);
    }
    assert_ok(jitprof_warm_close(warm));
    struct jitprof_warm_stats stats;
    peek(&stats);
    assert_int_equal(stats.remembered, 16);
}

TEST(notes_are_ignored_between_stop_and_start)
{
    struct jitprof_warm *warm = open_game();
    note_range(warm, 0, 2);
    assert_ok(jitprof_warm_stop(warm));
    assert_remembered("0-1");
    note_range(warm, 2, 3);
    assert_ok(jitprof_warm_start(warm));
    note_range(warm, 5, 2);
    assert_int_equal(stats_of(warm).ignored, 3);
    assert_ok(jitprof_warm_close(warm));
    assert_remembered("0-1 5-6");
}

TEST(clearing_forgets_the_file_and_the_notes)
{
    remember(0, 100);
    struct jitprof_warm *warm = open_game();
    struct jitprof_warm_offer offer = take_offer(warm);
    note_range(warm, 200, 5);
    assert_ok(jitprof_warm_clear(warm));
    assert_ok(jitprof_warm_done(warm, &offer, JITPROF_WARM_TRANSLATED));
    assert_int_equal(warm_up(warm).count, 0);
    assert_ok(jitprof_warm_save(warm));
    assert_remembered("");
    remember(7, 1);
    note_range(warm, 300, 2);
    assert_ok(jitprof_warm_close(warm));
    assert_int_equal(peek(NULL).count, 3);
}

TEST(bad_arguments_are_refused)
{
    struct jitprof_warm *warm;
    struct jitprof_warm_options options = {.struct_size = sizeof options, .flags = 1 << 20};
    assert_int_equal(jitprof_warm_open(&warm, PROFILE, &options), JITPROF_ENOTSUP);
    options = (struct jitprof_warm_options){.struct_size = sizeof options, .max_age = 256};
    assert_int_equal(jitprof_warm_open(&warm, PROFILE, &options), JITPROF_EINVAL);
    assert_int_equal(jitprof_warm_open(&warm, NULL, NULL), JITPROF_EINVAL);
    assert_int_equal(jitprof_warm_open(&warm, "", NULL), JITPROF_EINVAL);
    assert_int_equal(jitprof_warm_open(&warm, "folder/", NULL), JITPROF_EINVAL);
    assert_null(warm);

    remember(0, 2000);
    warm = open_game();
    const size_t size = sizeof(struct jitprof_warm_module);
    const struct jitprof_warm_module modules[] = {
        {.struct_size = size, .size = 1},
        {.struct_size = size, .name = "", .size = 1},
        {.struct_size = size, .name = test_format("%4097d", 1), .size = 1},
        {.struct_size = size, .name = "empty"},
        {.struct_size = size, .name = "wraps", .base = UINT64_MAX - 1, .size = 3},
        {.struct_size = size, .name = "both", .size = 1, .code = "", .read = read_guest},
        {.name = "unsized", .size = 1}};
    for (size_t i = 0; i < JP_LENGTH(modules); i++)
        assert_int_equal(jitprof_warm_add_module(warm, &modules[i]), JITPROF_EINVAL);
    function tall = {.struct_size = sizeof tall, .address = BASE, .tier = 256};
    assert_int_equal(jitprof_warm_note(warm, &tall), JITPROF_EINVAL);
    assert_int_equal(jitprof_warm_note(warm, NULL), JITPROF_EINVAL);

    struct jitprof_warm_offer offer = take_offer(warm), unsized = {0};
    assert_int_equal(jitprof_warm_next(warm, &unsized), JITPROF_EINVAL);
    assert_ok(jitprof_warm_done(warm, &offer, JITPROF_WARM_DECLINED));
    for (int i = 0; i < 1024; i++)
        take_offer(warm);
    assert_int_equal(jitprof_warm_done(warm, &offer, JITPROF_WARM_DECLINED), JITPROF_EINVAL);
    assert_int_equal(jitprof_warm_next(warm, &offer), JITPROF_ELIMIT);
    assert_ok(jitprof_warm_close(warm));
    assert_remembered("0-1999");
}

TEST(structs_of_older_and_newer_callers_are_understood)
{
    struct {
        function known;
        uint64_t later;
    } newer = {{.struct_size = sizeof newer, .address = address_of(1)}, 0};
    function older = {.struct_size = offsetof(function, mode), .address = BASE, .tier = 999};
    struct jitprof_warm *warm = open_game();
    assert_ok(jitprof_warm_note(warm, &older));
    assert_ok(jitprof_warm_note(warm, &newer.known));
    newer.later = 1;
    assert_int_equal(jitprof_warm_note(warm, &newer.known), JITPROF_ENOTSUP);
    assert_ok(jitprof_warm_close(warm));
    assert_remembered("0-1");
}

TEST(a_null_handle_is_off)
{
    add_module(NULL, "game", BASE);
    note_range(NULL, 0, 1);
    jitprof_warm_budget(NULL, 1);
    assert_int_equal(warm_up(NULL).count, 0);
    assert_string_equal(stats_of(NULL).load_message, "warm start is off");
    assert_ok(jitprof_warm_remove_module(NULL, "game") | jitprof_warm_start(NULL) |
              jitprof_warm_stop(NULL) | jitprof_warm_clear(NULL) | jitprof_warm_close(NULL));
}
