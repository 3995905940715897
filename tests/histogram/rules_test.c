/* Buckets and modes against their definitions, with overflows that the test makes up. */
#include "histogram/tally.h"
#include "sets.h"

#include <inttypes.h>

#define CODE ((const char *)0x10000)

static const struct jp_ranges no_blocks;

static struct jp_tally *tally_of(const struct jitprof_histogram_event *event)
{
    struct jp_tally *tally;
    struct jp_error error;
    require(jp_tally_new(&tally, event, &error) == 0, "%s", error.message);
    return tally;
}

/* `counted` matters to a polled event only. */
static void sample_at(struct jp_tally *tally, uint32_t tid, uint64_t address, uint64_t counted)
{
    struct jp_sample sample = {.frames = &address, .depth = 1, .period = counted};
    jp_tally_accept(tally, &(struct jp_event){JP_EVENT_SAMPLE, .tid = tid, .sample = sample},
                    &no_blocks);
}

TEST(every_scale_puts_an_address_where_the_formula_and_the_helpers_say)
{
    uint64_t state = 1;
    for (uint32_t scale = 2; scale <= 131072; scale = scale == 65536 ? 131072 : scale + 1) {
        size_t length = 1 + test_random(&state) % 3000, offset = test_random(&state) % length;
        size_t index = offset * scale >> 17, count = ((length - 1) * scale >> 17) + 1;
        assert_int_equal(jitprof_histogram_buffer_size(length, scale, 32), count * 4);
        require_true(jitprof_histogram_bucket_address(1000, scale, index) <= 1000 + offset);
        require_true(jitprof_histogram_bucket_address(1000, scale, index + 1) > 1000 + offset);

        uint32_t buckets[3001] = {0};
        struct jitprof_histogram_region region = {buckets, count * 4, 1000, scale};
        struct jp_tally *tally = tally_of(&(struct jitprof_histogram_event){
            sizeof(struct jitprof_histogram_event), "faults", 1, &region, 1, .bucket_bits = 32});
        uint64_t end = jitprof_histogram_bucket_address(1000, scale, count);
        const uint64_t addresses[] = {1000 + offset, 999, end, end - 1};
        for (size_t i = 0; i < JP_LENGTH(addresses); i++)
            sample_at(tally, 1, addresses[i], 0);
        assert_int_equal(buckets[index], 1 + (index == count - 1));
        assert_int_equal(buckets[count - 1], 1 + (index == count - 1));
        assert_int_equal(buckets[count], 0);
        assert_int_equal(tally->totals.out_of_range, 2);
        jp_tally_free(tally);
    }
}

TEST(the_helpers_refuse_bad_numbers_and_find_the_program)
{
    assert_int_equal(jitprof_histogram_buffer_size(100, JITPROF_SCALE(16), 0), 14);
    assert_int_equal(jitprof_histogram_buffer_size((size_t)1 << 50, 2, 64), (size_t)1 << 37);
    assert_int_equal(jitprof_histogram_buffer_size(SIZE_MAX, 131072, 64), 0);
    assert_int_equal(jitprof_histogram_buffer_size(100, 65537, 16), 0);
    assert_int_equal(jitprof_histogram_buffer_size(100, 2, 8), 0);
    assert_int_equal(jitprof_histogram_bucket_address(100, 0, 1), 0);
    uintptr_t start;
    size_t size;
    assert_ok(jitprof_histogram_text_range(&start, &size));
    require_true((uintptr_t)native_loops - start < size);
    require_true((uintptr_t)last_message - start >= size);
    assert_int_equal(jitprof_histogram_text_range(NULL, &size), JITPROF_EINVAL);
}

TEST(the_last_region_to_start_takes_an_address_and_the_catch_all_takes_the_rest)
{
    uint16_t outer[16] = {0}, inner[2] = {0}, rest = 0;
    struct jitprof_histogram_region regions[] = {{inner, sizeof inner, 1004, 131072},
                                                 {outer, sizeof outer, 1000, 131072},
                                                 {&rest, sizeof rest, 0, 2}};
    for (size_t turn = 0; turn < 3; turn++) {
        struct jitprof_histogram_region turned[3];
        for (size_t i = 0; i < 3; i++)
            turned[i] = regions[(i + turn) % 3];
        struct jp_tally *tally = tally_of(&(struct jitprof_histogram_event){
            sizeof(struct jitprof_histogram_event), "faults", 1, turned, .region_count = 3});
        const uint64_t addresses[] = {5, 1000, 1004, 1005, 1006, 1016, UINT64_C(1) << 46};
        for (size_t i = 0; i < JP_LENGTH(addresses); i++)
            sample_at(tally, 1, addresses[i], 0);
        jp_tally_free(tally);
    }
    assert_memory_equal(outer, ((uint16_t[16]){[0] = 3, [6] = 3}), sizeof outer);
    assert_memory_equal(inner, ((uint16_t[]){3, 3}), sizeof inner);
    assert_int_equal(rest, 9);
}

TEST(buckets_of_each_width_saturate_and_say_so)
{
    for (uint32_t bits = 16; bits <= 64; bits *= 2) {
        struct jitprof_histogram_event event = event_over(CODE, "faults", 1, 131072, bits);
        uint64_t most = UINT64_MAX >> (64 - bits), start = most - 3;
        memcpy(event.regions->buckets, &start, bits / 8);
        struct jp_tally *tally = tally_of(&event);
        for (int i = 0; i < 10; i++)
            sample_at(tally, 1, (uintptr_t)CODE, 0);
        assert_int_equal(bucket_value(&event, 0), most);
        assert_int_equal(bucket_value(&event, 1), 0);
        assert_int_equal(tally->totals.recorded, 3);
        assert_int_equal(tally->totals.saturated, 7);
        jp_tally_free(tally);
    }
}

static uint64_t weight_for(uint64_t threshold, uint64_t excess, uint32_t mode)
{
    struct jitprof_histogram_event event = event_over(CODE, "faults", threshold, 2, 64);
    event.mode = JITPROF_HISTOGRAM_POLLED | mode;
    struct jp_tally *tally = tally_of(&event);
    sample_at(tally, 1, (uintptr_t)CODE, threshold + excess);
    jp_tally_free(tally);
    return bucket_value(&event, 0);
}

TEST(a_weight_goes_from_1_to_255_with_the_excess)
{
    static const uint64_t cases[][3] = {{2550, 0, 1},       {2550, 1, 1},      {2550, 9, 1},
                                        {2550, 20, 2},      {2550, 1275, 127}, {2550, 2550, 255},
                                        {2550, 99999, 255}, {500, 100, 100},   {500, 400, 255},
                                        {100, 50, 127},     {1, 1, 1},         {1, 2, 255}};
    for (size_t i = 0; i < JP_LENGTH(cases); i++)
        assert_int_equal(weight_for(cases[i][0], cases[i][1], JITPROF_HISTOGRAM_WEIGHTED),
                         cases[i][2]);
    assert_int_equal(weight_for(100, 5000, 0), 1);
    assert_int_equal(weight_for(100, 5000, JITPROF_HISTOGRAM_EVENTS), 5100);
}

TEST(a_polled_event_overflows_once_each_thread_has_counted_enough)
{
    struct jitprof_histogram_event event = event_over(CODE, "faults", 100, 131072, 32);
    event.mode = JITPROF_HISTOGRAM_POLLED | JITPROF_HISTOGRAM_EVENTS;
    struct jp_tally *tally = tally_of(&event);
    static const uint32_t polls[][2] = {{1, 60}, {2, 60}, {1, 39}, {1, 31}, {1, 99}, {2, 40}};
    for (size_t i = 0; i < JP_LENGTH(polls); i++)
        sample_at(tally, polls[i][0], (uintptr_t)CODE + i, polls[i][1]);
    assert_memory_equal(event.regions->buckets, ((uint32_t[]){0, 0, 0, 130, 0, 100}), 24);
    jp_tally_free(tally);
}

static uint32_t draw(uint32_t *x)
{
    *x = *x * 1664525 + 1013904223;
    return *x % 65536;
}

static void check_modes(uint32_t mode, uint32_t seed)
{
    struct jitprof_histogram_event event = event_over(CODE, "faults", 2550, JITPROF_SCALE(32), 32);
    event.mode = mode | JITPROF_HISTOGRAM_POLLED;
    event.seed = seed;
    struct jp_tally *tally = tally_of(&event);
    uint32_t expected[4] = {0}, x = seed ? seed : 0x0DEDBEEF;
    uint64_t state = 7, dropped = 0;
    for (int i = 0; i < 200000; i++) {
        uint64_t offset = test_random(&state) % 160, excess = 10 + test_random(&state) % 100;
        sample_at(tally, 1, (uintptr_t)CODE + offset, 2550 + excess);
        if (offset >= LOOPS_SIZE)
            continue;
        bool is_kept = !(mode & JITPROF_HISTOGRAM_RANDOM) || draw(&x) > 16383;
        if (is_kept && mode & JITPROF_HISTOGRAM_COMPRESS)
            is_kept = draw(&x) >= expected[offset / 32];
        dropped += !is_kept;
        if (is_kept)
            expected[offset / 32] += mode & JITPROF_HISTOGRAM_WEIGHTED ? (uint32_t)excess / 10 : 1;
    }
    require(memcmp(event.regions->buckets, expected, sizeof expected) == 0,
            "mode %u, seed %u: %" PRIu64 " is not %u", mode, seed, bucket_value(&event, 0),
            expected[0]);
    assert_int_equal(tally->totals.dropped, dropped);
    assert_int_equal(tally->totals.recorded + dropped + tally->totals.out_of_range, 200000);
    if (mode == JITPROF_HISTOGRAM_RANDOM)
        assert_near(dropped, 40000, 1000);
    jp_tally_free(tally);
}

TEST(every_combination_of_modes_follows_its_definition_for_fixed_seeds)
{
    static const uint32_t seeds[] = {0, 1, 0xfeedface};
    for (uint32_t mode = 0; mode < 8; mode++)
        for (size_t i = 0; i < JP_LENGTH(seeds); i++)
            check_modes(mode, seeds[i]);
}

static struct jp_tally *tally_that_counted(uint64_t count, uint64_t enabled, uint64_t running)
{
    struct jitprof_histogram_event event = event_over(CODE, "cycles", 1000, 2, 16);
    struct jp_tally *tally = tally_of(&event);
    jp_tally_accept(tally,
                    &(struct jp_event){JP_EVENT_TOTAL, .total = {0, count, enabled, running}},
                    &no_blocks);
    return tally;
}

TEST(a_multiplexed_count_is_scaled_and_marked)
{
    struct jp_tally *shared = tally_that_counted(5000, 4000000, 1000000);
    struct jp_tally *whole = tally_that_counted(5000, 4000000, 3999000);
    assert_int_equal(jp_tally_totals(shared).flags, JITPROF_HISTOGRAM_MULTIPLEXED);
    assert_int_equal(jp_tally_totals(shared).count, 20000);
    assert_int_equal(jp_tally_totals(shared).raw_count, 5000);
    assert_int_equal(jp_tally_totals(whole).flags, 0);
    assert_int_equal(jp_tally_totals(whole).count, 5000);
    jp_tally_free(shared);
    jp_tally_free(whole);
}

TEST(a_counter_that_never_fires_is_told_from_one_that_has_not_got_far)
{
    static const struct {
        uint64_t count, running;
        const char *cause;
    } cases[] = {{0, 0, "cycles never fired: other counters held the hardware"},
                 {0, 100, "counted nothing"},
                 {5000000, 100, "does not interrupt"},
                 {999, 100, NULL}};
    for (size_t i = 0; i < JP_LENGTH(cases); i++) {
        struct jp_tally *tally = tally_that_counted(cases[i].count, 100, cases[i].running);
        struct jp_error error;
        assert_int_equal(jp_tally_check_fired(tally, &error), cases[i].cause ? JITPROF_ENOTSUP : 0);
        if (cases[i].cause)
            assert_contains(error.message, cases[i].cause);
        jp_tally_free(tally);
    }
}
