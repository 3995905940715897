/* Histograms by announced block. */
#include "sets.h"

#include <jitprof/jitprof.h>
#include <jitprof/sampler.h>

static struct jitprof *open_handle(uint32_t outputs)
{
    struct jitprof *jp;
    struct jitprof_options options = {sizeof options, .module = "game", .outputs = outputs,
                                      .flags = JITPROF_IGNORE_ENVIRONMENT};
    assert_int_equal(jitprof_open(&jp, &options), 0);
    return jp;
}

static struct jitprof_histogram *start_by_block(struct jitprof_histogram_event *event)
{
    struct jitprof_histogram *set = open_set(0);
    event->block_scale = JITPROF_SCALE(4);
    assert_ok(jitprof_histogram_add(set, event));
    assert_ok(jitprof_histogram_start(set));
    return set;
}

static void describe(void *text, const struct jitprof_histogram_block *block)
{
    assert_string_equal(block->module, "game");
    assert_int_equal(block->bucket_count, (block->size + 3) / 4);
    size_t hot = 0;
    while (hot < block->bucket_count && block->buckets[hot] != block->sum)
        hot++;
    jp_put_format(text, "%s+%zu:%zu ", block->name,
                  (size_t)jitprof_histogram_bucket_address(0, block->scale, hot),
                  (size_t)block->sum);
}

static void assert_blocks(struct jitprof_histogram *set, const char *expected)
{
    struct jp_buffer text = {0};
    assert_ok(jitprof_histogram_visit_blocks(set, "page-faults", describe, &text));
    assert_string_equal(jp_buffer_text(&text), expected);
    jp_buffer_free(&text);
}

TEST(blocks_keep_their_own_counts_when_the_cache_is_reused)
{
    struct jitprof *jp = open_handle(0), *other = open_handle(0);
    const char *cache = generate_loops(), *code = cache + LOOPS_SIZE, *far = cache + 1024;
    struct jitprof_histogram_event event = event_over(code, "page-faults", 1, 131072, 32);
    struct jitprof_histogram *set = start_by_block(&event);
    jitprof_add(jp, code, LOOPS_SIZE, "a");
    fault(code, 1000);
    jitprof_add(jp, code - 16, LOOPS_SIZE, "b");
    fault(code, 3000);
    jitprof_remove(other, cache, 4096);
    fault(code, 5);
    jitprof_move(jp, code - 16, far - 16);
    fault(far, 20);
    fault(code, 70);
    jitprof_remove(jp, cache, 4096);
    fault(far, 400);
    assert_ok(jitprof_histogram_stop(set));
    assert_blocks(set, "b+36:3025 a+20:1000 ");
    assert_int_equal(bucket_value(&event, STORE_OFFSET), 70);
    assert_int_equal(totals_of(set, "page-faults").recorded, 4095);
    jitprof_histogram_close(set);
    assert_false(jitprof_active(jp));
    jitprof_close(jp);
    jitprof_close(other);
}

TEST(no_fault_goes_to_a_neighbouring_generation)
{
    struct jitprof *jp = open_handle(0);
    const char *code = generate_loops();
    struct jitprof_histogram_event event = {sizeof event, "page-faults", .threshold = 1};
    struct jitprof_histogram *set = start_by_block(&event);
    for (size_t i = 0; i < 3000; i++) {
        jitprof_add_guest(jp, code, LOOPS_SIZE, 0x1000 * (1 + i % 3));
        fault(code, 1 + i % 3);
    }
    assert_blocks(set, "guest_00003000+20:3000 guest_00002000+20:2000 guest_00001000+20:1000 ");
    jitprof_histogram_close(set);
    jitprof_close(jp);
}

TEST(earlier_blocks_reach_each_set_beside_the_sampler)
{
    struct jitprof *jp = open_handle(JITPROF_STANDBY);
    const char *code = generate_loops();
    jitprof_add(jp, code, LOOPS_SIZE, "early");
    struct jitprof_sampler *sampler;
    assert_int_equal(jitprof_sampler_open(&sampler, NULL), 0);
    assert_int_equal(jitprof_sampler_start(sampler, "beside.jitprof"), 0);
    struct jitprof_histogram_event event = {sizeof event, "page-faults", .threshold = 1};
    struct jitprof_histogram *first = start_by_block(&event);
    fault(code, 100);
    struct jitprof_histogram *second = start_by_block(&event);
    fault(code, 10);
    assert_blocks(first, "early+20:110 ");
    jitprof_histogram_close(first);
    jitprof_add(jp, code, LOOPS_SIZE, "late");
    fault(code, 1);
    assert_blocks(second, "early+20:10 late+20:1 ");
    jitprof_histogram_close(second);
    jitprof_sampler_close(sampler);
    jitprof_close(jp);
}
