#include "support/test.h"

#include "base/ranges.h"
#include "base/strings.h"

TEST(table_agrees_with_an_array)
{
    enum {
        KEYS = 3000
    };
    static uint32_t model[KEYS];
    memset(model, 0xff, sizeof model);
    struct jp_table table = {0};
    uint64_t seed = 1;
    for (uint32_t step = 0; step < 200000; step++) {
        uint32_t key = (uint32_t)(test_random(&seed) % KEYS);
        assert_int_equal(jp_table_get(&table, key / 7, key % 7), model[key]);
        if (test_random(&seed) % 2) {
            assert_true(jp_table_set(&table, key / 7, key % 7, step));
            model[key] = step;
        } else {
            jp_table_remove(&table, key / 7, key % 7);
            model[key] = JP_NONE;
        }
    }
    jp_table_free(&table);
}

TEST(equal_strings_share_an_id)
{
    struct jp_strings strings = {0};
    assert_int_equal(jp_strings_intern(&strings, jp_span_of("")), 0);
    for (int round = 0; round < 2; round++)
        for (uint32_t i = 1; i < 5000; i++) {
            const char *text = test_format("name %u", i);
            assert_int_equal(jp_strings_intern(&strings, jp_span_of(text)), i);
            assert_string_equal(jp_strings_get(&strings, i).data, text);
        }
    jp_strings_free(&strings);
}

TEST(ranges_agree_with_an_array)
{
    enum {
        SPACE = 20000
    };
    static void *model[SPACE];
    struct jp_ranges ranges = {0};
    uint64_t seed = 2;
    for (uintptr_t step = 1; step < 40000; step++) {
        uint64_t start = test_random(&seed) % SPACE;
        uint64_t size = test_random(&seed) % (step % 500 ? 8 : 4000);
        uint64_t end = JP_MIN(start + size, SPACE);
        void *value = step % 3 ? (void *)step : NULL;
        assert_true(jp_ranges_cover(&ranges, (struct jp_range){start, end, value}));
        for (uint64_t at = start; at < end; at++)
            model[at] = value;
        for (uint64_t at = 0; step % 1000 == 0 && at < SPACE; at++) {
            const struct jp_range *range = jp_ranges_find(&ranges, at);
            assert_ptr_equal(range ? range->value : NULL, model[at]);
        }
    }
    size_t count = 0;
    for (struct jp_range *at = jp_ranges_next(&ranges, 0); at;
         at = jp_ranges_next(&ranges, at->end))
        count++;
    assert_int_equal(count, ranges.count);
    assert_true(count > 500);
    jp_ranges_free(&ranges);
}
