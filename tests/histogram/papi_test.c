/* The same numbers must give the same buckets as real PAPI. */
#include "papi.h"
#include "sets.h"

#define NAME "perf::PAGE-FAULTS"

static void need_papi(void)
{
    jitprof_histogram_close(open_set(0));
    const char *obstacle = papi_load();
    if (obstacle)
        test_skip("%s", obstacle);
}

/* The region begins well before the loops, so that the store's bucket differs with the scale. It
 * ends with them, and holds no other code that runs. */
static struct jitprof_histogram_event event_from(const char *loops, size_t lead, uint32_t scale,
                                                 uint32_t bits)
{
    struct jitprof_histogram_event event = event_over(loops, NAME, 1, scale, bits);
    size_t size = jitprof_histogram_buffer_size(lead + LOOPS_SIZE, scale, bits);
    *(struct jitprof_histogram_region *)event.regions = (struct jitprof_histogram_region){
        test_keep(calloc(1, size)), size, (uintptr_t)loops - lead, scale};
    return event;
}

/* Returns the sum of the buckets. */
static uint64_t compare(const char *loops, size_t lead, uint32_t scale, uint32_t bits,
                        uint32_t mode, size_t faults)
{
    struct jitprof_histogram_event ours = event_from(loops, lead, scale, bits);
    struct jitprof_histogram_event theirs = event_from(loops, lead, scale, bits);
    ours.mode = theirs.mode = mode;
    count_faults(&ours, loops, faults);
    int set = papi_start(&theirs);
    fault(loops, faults);
    papi_stop(set);
    require(memcmp(ours.regions->buckets, theirs.regions->buckets, ours.regions->size) == 0,
            "scale %u, %u bits: the buckets differ, and add up to %.0f and %.0f", scale, bits,
            (double)bucket_sum(&ours, 0, SIZE_MAX), (double)bucket_sum(&theirs, 0, SIZE_MAX));
    return bucket_sum(&ours, 0, SIZE_MAX);
}

static void compare_every_scale_and_width(const char *loops, size_t lead)
{
    need_papi();
    /* A wide bucket takes in neighbouring code, which must have had its own faults by now. */
    struct jitprof_histogram_event first = event_from(loops, lead, 2, 16);
    count_faults(&first, loops, 1);
    int set = papi_start(&first);
    fault(loops, 1);
    papi_stop(set);
    uint32_t scales[24] = {3, 1000, 12345, 43690, 43691, 65535, 100};
    for (uint32_t i = 1; i <= 17; i++)
        scales[6 + i] = 1U << i;
    for (size_t i = 0; i < JP_LENGTH(scales); i++)
        for (uint32_t bits = 16; bits <= 64; bits *= 2)
            assert_int_equal(compare(loops, lead, scales[i], bits, 0, 1000), 1000);
}

TEST(native_code_gets_equal_buckets_at_every_scale_and_width)
{
    compare_every_scale_and_width(native_loops, 0x123);
}

TEST(generated_code_gets_equal_buckets_at_every_scale_and_width)
{
    compare_every_scale_and_width(generate_loops() + 3968, 3967);
}

/* PAPI has one generator for the process, so each of these is a test of its own. */
TEST(the_random_mode_drops_the_same_overflows)
{
    need_papi();
    assert_near(compare(generate_loops(), 0, 65536, 32, JITPROF_HISTOGRAM_RANDOM, 8000), 6000, 200);
}

TEST(the_compress_mode_drops_the_same_overflows)
{
    need_papi();
    assert_near(compare(generate_loops(), 0, 65536, 16, JITPROF_HISTOGRAM_COMPRESS, 10000), 9274,
                150);
}

TEST(all_three_modes_together_agree)
{
    need_papi();
    uint32_t all =
        JITPROF_HISTOGRAM_RANDOM | JITPROF_HISTOGRAM_COMPRESS | JITPROF_HISTOGRAM_WEIGHTED;
    assert_near(compare(generate_loops(), 0, 65536, 64, all, 10000), 7087, 250);
}
