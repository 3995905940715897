/* Look-ups under a base and a mask, and the search for those. */
#include "guest_checks.h"

#define FUNCTIONS 5000
#define BLOCKS 200

static void add(struct jp_guest_symbols *symbols, const char *name, uint64_t start, uint64_t size)
{
    jp_guest_symbols_add(
        symbols, &(struct jp_symbol){.start = start, .size = size, .name = jp_span_of(name)});
}

TEST(the_innermost_function_wins)
{
    struct jp_guest_symbols *symbols = jp_guest_symbols_new();
    assert_string_equal(function_at(symbols, 0), "none");
    add(symbols, "inner", 0x1010, 0x10);
    add(symbols, "outer", 0x1000, 0x100);
    add(symbols, "__outer", 0x1000, 0x100);
    add(symbols, "top", UINT64_MAX - 8, 0x100);
    assert_string_equal(function_at(symbols, 0xfff), "none");
    assert_string_equal(function_at(symbols, 0x101f), "inner 1010 10");
    assert_string_equal(function_at(symbols, 0x1020), "outer 1000 100");
    assert_string_equal(function_at(symbols, 0x1100), "none");
    assert_string_equal(function_at(symbols, UINT64_MAX - 1), "top fffffffffffffff7 8");
    assert_string_equal(function_at(symbols, UINT64_MAX), "none");
    jp_guest_symbols_free(symbols);
}

TEST(functions_of_one_name_in_a_file_stay_apart)
{
    test_write_file("game.nm", jp_span_of("00003000 00000010 t update\n"
                                          "00001000 00000010 t update\n"
                                          "00002000 00000010 T main\n"
                                          "00002000 00000010 T main\n"
                                          "00004000 00000010 t update\n"));
    struct jp_guest_symbols *symbols = load_symbols("game.nm");
    assert_string_equal(function_at(symbols, 0x4000), "update #3 4000 10");
    assert_string_equal(function_at(symbols, 0x1000), "update #1 1000 10");
    assert_string_equal(function_at(symbols, 0x3004), "update #2 3000 10");
    assert_string_equal(function_at(symbols, 0x2000), "main 2000 10");
    jp_guest_symbols_free(symbols);
}

TEST(base_and_mask_move_functions_and_lines)
{
    struct jp_buffer lines = {0};
    struct jp_line previous = {0};
    jp_line_put(&lines, &previous, (struct jp_line){0, 10, 0, jp_span_of("a.c")});
    jp_line_put(&lines, &previous, (struct jp_line){8, 11, 0, jp_span_of("a.c")});
    struct jp_guest_symbols *symbols = jp_guest_symbols_new();
    jp_guest_symbols_add(symbols, &(struct jp_symbol){.start = 0x8c003120,
                                                      .size = 0x20,
                                                      .name = jp_span_of("step"),
                                                      .lines = jp_buffer_span(&lines)});
    jp_buffer_free(&lines);

    jp_guest_symbols_place(symbols, (struct jp_guest_placement){.mask = 0x1fffffff});
    assert_string_equal(function_at(symbols, 0x0c003124), "step c003120 20");
    assert_string_equal(function_at(symbols, 0xac003124), "step ac003120 20");
    assert_int_equal(jp_guest_symbols_line(symbols, 0x0c003128).line, 11);
    jp_guest_symbols_place(symbols, (struct jp_guest_placement){.base = 0x1000});
    assert_string_equal(function_at(symbols, 0x8c003124), "none");
    assert_int_equal(jp_guest_symbols_line(symbols, 0x8c004124).line, 10);

    add(symbols, "mirror", 0x0c003130, 0x20);
    jp_guest_symbols_place(symbols, (struct jp_guest_placement){.mask = 0x1fffffff});
    assert_string_equal(function_at(symbols, 0x0c003134), "mirror or step c003130 10");
    assert_int_equal(jp_guest_symbols_line(symbols, 0x0c003134).line, 0);
    jp_guest_symbols_free(symbols);
}

/* Functions without gaps from `first` on, and blocks in them, a quarter at a function's start. */
static struct jp_guest_symbols *make_game(uint64_t seed, uint64_t first, struct jp_guest_heat *heat)
{
    struct jp_guest_symbols *symbols = jp_guest_symbols_new();
    for (size_t i = 0; i < FUNCTIONS; i++) {
        uint64_t size = 8 + test_random(&seed) % 100 * 4;
        add(symbols, "f", first, size);
        size_t block = i / (FUNCTIONS / BLOCKS);
        heat[block].address = first + (block % 4 ? size / 8 * 4 : 0);
        heat[block].weight = 1 + test_random(&seed) % 100;
        first += size;
    }
    return symbols;
}

/* The advice when the guest runs `shift` above its symbols, and every other block `mirror` more. */
static const char *advice_for(uint64_t first, uint64_t shift, uint64_t mirror)
{
    struct jp_guest_heat heat[BLOCKS];
    struct jp_guest_symbols *symbols = make_game(1, first, heat);
    for (size_t i = 0; i < BLOCKS; i++)
        heat[i].address += shift + i % 2 * mirror;
    char *advice = jp_guest_symbols_advice(symbols, heat, BLOCKS);
    assert_string_not_equal(function_at(symbols, first), "none");
    jp_guest_symbols_free(symbols);
    return advice ? test_keep(advice) : "fits";
}

TEST(advice_gives_the_mask)
{
    assert_string_equal(advice_for(0x80003100, 0, 0), "fits");
    assert_string_equal(advice_for(0x80003100, -UINT64_C(0x80000000), 0),
                        "The symbols of the guest name none of the guest's samples. "
                        "With --guest-mask 0x7fffffff they would name 100%.");
    assert_contains(advice_for(0x80003100, 0xffffffff00000000, 0), "mask 0xffffffff they");
    assert_contains(advice_for(0x0c010000, 0x80000000, 0x20000000), "mask 0x1fffffff they");
}

TEST(advice_gives_the_base)
{
    assert_contains(advice_for(0, 0x08804000, 0), "With --guest-base 0x8804000 they");
    assert_contains(advice_for(0, 0x80a1c2e4, 0), "With --guest-base 0x80a1c2e4 they");
    assert_contains(advice_for(0x900000, -UINT64_C(0x7f0000), 0), "--guest-base -0x7f0000 they");
}

TEST(advice_invents_no_base_for_another_program)
{
    for (uint64_t seed = 2; seed < 6; seed++) {
        struct jp_guest_heat heat[BLOCKS];
        struct jp_guest_symbols *symbols = make_game(1, 0x3100, heat);
        jp_guest_symbols_free(make_game(seed, 0x80a1c2e4, heat));
        assert_contains(test_keep(jp_guest_symbols_advice(symbols, heat, BLOCKS)),
                        "no base or mask was found");
        jp_guest_symbols_free(symbols);
    }
}

TEST(advice_undoes_a_wrong_base)
{
    struct jp_guest_heat heat[BLOCKS];
    struct jp_guest_symbols *symbols = make_game(1, 0x80003100, heat);
    jp_guest_symbols_place(symbols, (struct jp_guest_placement){.base = 0x80000000});
    assert_contains(test_keep(jp_guest_symbols_advice(symbols, heat, BLOCKS)),
                    "Without a base or mask they would name 100%");
    jp_guest_symbols_free(symbols);
}

TEST(symbols_may_come_in_any_order)
{
    for (unsigned width = 14; width <= 56; width += 21) {
        struct jp_guest_symbols *symbols = jp_guest_symbols_new();
        /* An odd factor permutes the numbers below a power of two. */
        uint64_t starts[FUNCTIONS];
        for (uint64_t i = 0; i < FUNCTIONS; i++) {
            starts[i] = (i * 0x9e3779b97f4a7c15U % (UINT64_C(1) << width)) * 16;
            add(symbols, "f", starts[i], 16);
        }
        for (size_t i = 0; i < FUNCTIONS; i++) {
            struct jp_guest_function function;
            require_true(jp_guest_symbols_find(symbols, starts[i] + 15, &function));
            assert_int_equal(function.start, starts[i]);
        }
        jp_guest_symbols_free(symbols);
    }
}
