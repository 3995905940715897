/* Guest symbols that take an address over from others. */
#include "timeline.h"

#include "profile/guest_history.h"

#include <stdio.h>

static void give(double time, const char *name, uint64_t address, uint64_t size)
{
    timeline_emit(time, (struct jp_event){.type = JP_EVENT_GUEST_SYMBOL,
                                          .symbol = {address, size, .name = jp_span_of(name)}});
}

static void compile(double time, uint64_t offset, uint64_t guest_pc)
{
    timeline_code(time, (struct jp_code){.start = offset,
                                         .size = 16,
                                         .name = jp_span_of("block"),
                                         .flags = JP_CODE_HAS_GUEST_PC,
                                         .guest_pc = guest_pc,
                                         .owner = 1});
}

/* The same once the recording stands alone. */
static void assert_shares(const char *column, const struct share *shares)
{
    assert_split(report(""), column, 0.01, 99.9, shares);
    run_ok("jitprof import profile.jitprof -o alone.jitprof");
    assert_split(report("alone.jitprof"), column, 0.01, 99.9, shares);
}

TEST(a_sample_has_the_name_that_was_given_last_before_it)
{
    timeline_begin();
    compile(1, 0, 0x1010);
    timeline_samples(2, 10, 0);
    give(20, "first", 0x1000, 0x100);
    timeline_samples(21, 40, 0);
    give(70, "second", 0x1008, 0x10);
    timeline_samples(71, 30, 0);
    give(110, "third", 0x0f00, 0x400);
    compile(111, 0, 0x1010);
    timeline_samples(112, 15, 0);
    give(130, "first", 0x1000, 0x100);
    timeline_samples(131, 5, 0);
    timeline_end();
    assert_shares("self", (struct share[]){{"first", 55}, {"second", 30}, {"third", 15}, {0}});
}

TEST(labels_replace_labels_and_symbols_of_one_time_nest)
{
    timeline_begin();
    give(1, "inner", 0x2010, 0x10);
    give(1, "outer", 0x2000, 0x100);
    give(2, "old", 0x1000, 0);
    compile(3, 0, 0x1010);
    compile(3, 16, 0x2010);
    timeline_samples(4, 60, 0);
    give(70, "new", 0x1000, 0);
    timeline_samples(71, 25, 0);
    timeline_samples(100, 15, 16);
    timeline_end();
    assert_shares("self", (struct share[]){{"old", 60}, {"new", 25}, {"inner", 15}, {0}});
}

static void give_file(double time, const char *name)
{
    run_ok("echo '00001000 %s,100' > %s.sym", name, name);
    char path[32];
    snprintf(path, sizeof path, "%s.sym", name);
    timeline_emit(time, (struct jp_event){.type = JP_EVENT_GUEST_FILE,
                                          .guest_file = {.path = jp_span_of(path)}});
}

TEST(files_replace_files_in_guest_calls_too)
{
    timeline_begin();
    compile(1, 0, 0x9000);
    uint64_t pc = ARENA, call = 0x1010;
    for (int i = 0; i < 100; i++) {
        if (i % 75 == 0)
            give_file(2 + i - 0.5, i ? "level2" : "level1");
        timeline_emit(2 + i, (struct jp_event){.type = JP_EVENT_SAMPLE,
                                               .sample = {.frames = &pc,
                                                          .depth = 1,
                                                          .guest_frames = &call,
                                                          .guest_depth = 1,
                                                          .guest_owner = 1}});
    }
    timeline_end();
    assert_shares("total", (struct share[]){{"level1", 75}, {"level2", 25}, {0}});
}

enum {
    GIVINGS = 40,
    ADDRESSES = 300
};

/* Symbol N is given at time 10 * (N + 1). Negative if none ever holds the address. */
static int model(const struct jp_symbol *symbols, uint64_t address, uint64_t time)
{
    int found = -1;
    for (int i = 0; i < GIVINGS; i++)
        if (address - symbols[i].start < symbols[i].size &&
            (found < 0 || 10 * (uint64_t)(i + 1) <= time))
            found = i;
    return found;
}

TEST(the_history_agrees_with_a_model_throughout_each_period)
{
    for (uint64_t seed = 1; seed <= 30; seed++) {
        uint64_t state = seed;
        struct jp_symbol symbols[GIVINGS];
        char names[GIVINGS][16];
        struct jp_guest_history *history = jp_guest_history_new();
        for (int i = 0; i < GIVINGS; i++) {
            snprintf(names[i], sizeof names[i], "f%d", i);
            symbols[i] = (struct jp_symbol){.start = test_random(&state) % 16 * 16};
            symbols[i].size = 1 + test_random(&state) % 6 * 9;
            symbols[i].name = jp_span_of(names[i]);
            jp_guest_history_add(history, &symbols[i], 10 * (uint64_t)(i + 1));
        }
        for (uint64_t address = 0; address < ADDRESSES; address++) {
            uint64_t time = test_random(&state) % (10 * GIVINGS + 20);
            int expected = model(symbols, address, time);
            struct jp_guest_version version;
            struct jp_guest_function function;
            assert_int_equal(jp_guest_history_find(history, address, time, &version),
                             expected >= 0);
            if (expected < 0)
                continue;
            assert_true(jp_guest_symbols_find(version.symbols, address, &function));
            assert_string_equal(function.name, names[expected]);
            assert_true(jp_period_has(version.holds, time));
            assert_int_equal(model(symbols, address, version.holds.first), expected);
            assert_int_equal(model(symbols, address, version.holds.last), expected);
        }
        jp_guest_history_free(history);
    }
}
