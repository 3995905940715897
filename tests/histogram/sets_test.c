/* jitprof/histogram.h on real counters. */
#include "base/clock.h"
#include "sets.h"

#include <pthread.h>
#include <unistd.h>

TEST(ten_thousand_faults_are_exact_in_native_and_generated_code)
{
    const char *const copies[] = {native_loops, generate_loops()};
    for (size_t i = 0; i < JP_LENGTH(copies); i++) {
        struct jitprof_histogram_event event = event_over(copies[i], "page-faults", 1, 131072, 16);
        struct jitprof_histogram_totals totals = count_faults(&event, copies[i], 10000);
        assert_int_equal(bucket_value(&event, STORE_OFFSET), 10000);
        assert_int_equal(totals.recorded, 10000);
        assert_int_equal(totals.lost, 0);
        assert_int_equal(totals.overflows, totals.count);
        assert_int_equal(totals.flags, 0);
    }
}

TEST(a_threshold_takes_one_event_in_so_many)
{
    const char *loops = generate_loops();
    struct jitprof_histogram_event event = event_over(loops, "page-faults", 10, 32768, 32);
    struct jitprof_histogram_totals totals = count_faults(&event, loops, 5000);
    assert_int_equal(bucket_value(&event, STORE_OFFSET / 4), 500);
    assert_int_equal(totals.overflows, totals.count / 10);
}

TEST(the_clock_and_page_faults_each_stay_right_together)
{
    struct jitprof_histogram_event faults = event_over(native_loops, "page-faults", 1, 131072, 16);
    struct jitprof_histogram_event clock =
        event_over(native_loops, "task-clock", JP_MILLISECOND, JITPROF_SCALE(64), 64);
    struct jitprof_histogram *set = open_set(0);
    assert_ok(jitprof_histogram_add(set, &clock));
    assert_ok(jitprof_histogram_add(set, &faults));
    assert_ok(jitprof_histogram_start(set));
    for (int round = 0; round < 5; round++) {
        fault(native_loops, 2000);
        spin(native_loops, 60);
    }
    assert_ok(jitprof_histogram_stop(set));
    assert_int_equal(bucket_value(&faults, STORE_OFFSET), 10000);
    assert_near(bucket_value(&clock, 1), 300, 45);
    assert_int_equal(totals_of(set, "faults").recorded, 10000);
    require_true(totals_of(set, "cpu-time").count >= 290 * JP_MILLISECOND);
    jitprof_histogram_close(set);
}

/* The kernel prepares one sample for all the counters that a fault passes. */
TEST(sets_that_count_the_same_event_do_not_confuse_each_other)
{
    const char *loops = generate_loops();
    struct jitprof_histogram *sets[3];
    struct jitprof_histogram_event faults[3], minor[3];
    for (size_t i = 0; i < JP_LENGTH(sets); i++) {
        sets[i] = open_set(i == 2 ? JITPROF_HISTOGRAM_THIS_THREAD : 0);
        faults[i] = event_over(loops, "page-faults", 1, 131072, 16);
        minor[i] = event_over(loops, "minor-faults", 1, 131072, 16);
        assert_ok(jitprof_histogram_add(sets[i], i == 1 ? &minor[i] : &faults[i]));
        assert_ok(jitprof_histogram_add(sets[i], i == 1 ? &faults[i] : &minor[i]));
        assert_ok(jitprof_histogram_start(sets[i]));
    }
    fault(loops, 1000);
    for (size_t i = 0; i < JP_LENGTH(sets); i++) {
        jitprof_histogram_close(sets[i]);
        assert_int_equal(bucket_value(&faults[i], STORE_OFFSET), 1000);
        assert_int_equal(bucket_value(&minor[i], STORE_OFFSET), 1000);
    }
}

static pthread_barrier_t started;

static void *fault_when_started(void *loops)
{
    pthread_barrier_wait(&started);
    fault(loops, 1000);
    return NULL;
}

static uint64_t faults_of_five_threads(uint64_t flags)
{
    const char *loops = generate_loops();
    struct jitprof_histogram_event event = event_over(loops, "page-faults", 1, 131072, 32);
    struct jitprof_histogram *set = open_set(flags);
    assert_ok(jitprof_histogram_add(set, &event));
    pthread_t threads[4];
    pthread_barrier_init(&started, NULL, JP_LENGTH(threads) + 1);
    for (size_t i = 0; i < JP_LENGTH(threads); i++) {
        if (i == 2)
            assert_ok(jitprof_histogram_start(set));
        assert_int_equal(pthread_create(&threads[i], NULL, fault_when_started, (void *)loops), 0);
    }
    fault_when_started((void *)loops);
    for (size_t i = 0; i < JP_LENGTH(threads); i++)
        pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&started);
    assert_ok(jitprof_histogram_stop(set));
    struct jitprof_histogram_totals totals = totals_of(set, "page-faults");
    assert_int_equal(totals.recorded, bucket_sum(&event, 0, SIZE_MAX));
    jitprof_histogram_close(set);
    return totals.recorded;
}

TEST(old_and_new_threads_are_counted_unless_only_one_is_wanted)
{
    assert_int_equal(faults_of_five_threads(0), 5000);
    assert_int_equal(faults_of_five_threads(JITPROF_HISTOGRAM_THIS_THREAD), 1000);
}

TEST(only_what_happens_between_starts_and_stops_is_counted)
{
    const char *loops = generate_loops();
    struct jitprof_histogram_event event = event_over(loops, "page-faults", 1, 131072, 16);
    ((uint16_t *)event.regions->buckets)[STORE_OFFSET] = 7;
    struct jitprof_histogram *set = open_set(0);
    assert_ok(jitprof_histogram_add(set, &event));
    for (uint64_t round = 1; round <= 20; round++) {
        fault(loops, 33);
        assert_ok(jitprof_histogram_start(set));
        fault(loops, 100);
        assert_int_equal(totals_of(set, "page-faults").recorded, round * 100);
        assert_ok(jitprof_histogram_stop(set));
        assert_int_equal(bucket_value(&event, STORE_OFFSET), 7 + round * 100);
    }
    assert_int_equal(totals_of(set, "faults").count, totals_of(set, "faults").overflows);
    jitprof_histogram_close(set);
}

TEST(one_event_is_turned_off_or_replaced_while_the_other_goes_on)
{
    const char *loops = generate_loops();
    struct jitprof_histogram_event all = event_over(loops, "page-faults", 1, 131072, 16);
    struct jitprof_histogram_event minor = event_over(loops, "minor-faults", 1, 131072, 64);
    struct jitprof_histogram_event again = event_over(loops, "MINOR-FAULTS", 5, 131072, 32);
    struct jitprof_histogram *set = open_set(JITPROF_HISTOGRAM_THIS_THREAD);
    assert_ok(jitprof_histogram_add(set, &all));
    assert_ok(jitprof_histogram_add(set, &minor));
    assert_ok(jitprof_histogram_start(set));
    fault(loops, 100);
    assert_ok(jitprof_histogram_remove(set, "faults"));
    assert_int_equal(bucket_value(&all, STORE_OFFSET), 100);
    assert_int_equal(jitprof_histogram_remove(set, "faults"), JITPROF_ENOENT);
    fault(loops, 200);
    assert_ok(jitprof_histogram_stop(set));
    assert_ok(jitprof_histogram_add(set, &again));
    assert_ok(jitprof_histogram_start(set));
    fault(loops, 400);
    jitprof_histogram_close(set);
    assert_int_equal(bucket_value(&all, STORE_OFFSET), 100);
    assert_int_equal(bucket_value(&minor, STORE_OFFSET), 300);
    assert_int_equal(bucket_value(&again, STORE_OFFSET), 80);
}

static void assert_invalid(struct jitprof_histogram *set, struct jitprof_histogram_event event,
                           struct jitprof_histogram_region region, const char *cause)
{
    event.regions = &region;
    assert_int_equal(jitprof_histogram_add(set, &event), JITPROF_EINVAL);
    assert_contains(last_message, cause);
}

#define WITH(value, change)          \
    __extension__({                  \
        __auto_type changed = value; \
        changed.change;              \
        changed;                     \
    })

TEST(a_bad_field_is_refused_and_leaves_the_set_as_it_was)
{
    const char *loops = generate_loops();
    struct jitprof_histogram_event good = event_over(loops, "page-faults", 1, 131072, 32);
    struct jitprof_histogram_event other = event_over(loops, "page-faults", 7, 65536, 32);
    struct jitprof_histogram_region region = *other.regions;
    struct jitprof_histogram *set = open_set(0);
    assert_int_equal(jitprof_histogram_start(set), JITPROF_ESTATE);
    assert_ok(jitprof_histogram_add(set, &good));
    assert_ok(jitprof_histogram_start(set));
    fault(loops, 100);
    assert_int_equal(jitprof_histogram_start(set), JITPROF_ESTATE);
    assert_int_equal(jitprof_histogram_add(set, &other), JITPROF_ESTATE);
    assert_ok(jitprof_histogram_stop(set));

    static const uint32_t scales[] = {0, 1, 65537, 131071, 131073, UINT32_MAX};
    for (size_t i = 0; i < JP_LENGTH(scales); i++)
        assert_invalid(set, other, WITH(region, scale = scales[i]), "scale");
    static const size_t sizes[] = {0, 2, 255, SIZE_MAX - 3};
    for (size_t i = 0; i < JP_LENGTH(sizes); i++)
        assert_invalid(set, other, WITH(region, size = sizes[i]), "size");
    assert_invalid(set, other, WITH(region, buckets = NULL), "NULL");
    assert_invalid(set, other, WITH(region, buckets = (char *)region.buckets + 2), "aligned");
    assert_invalid(set, WITH(other, bucket_bits = 8), region, "bits");
    assert_invalid(set, WITH(other, bucket_bits = 48), region, "bits");
    assert_invalid(set, WITH(other, threshold = 0), region, "threshold");
    assert_invalid(set, WITH(other, threshold = (uint64_t)-1), region, "threshold");
    assert_invalid(set, WITH(other, name = "task-clock"), region, "from 10000");
    assert_invalid(set, WITH(other, name = NULL), region, "name");
    assert_invalid(set, WITH(other, mode = 0x80), region, "mode");
    assert_invalid(set, WITH(other, region_count = 0), region, "neither");
    assert_invalid(set, WITH(other, block_scale = 1), region, "scale");
    assert_invalid(set, WITH(other, struct_size = 0), region, "struct_size");
    assert_int_equal(jitprof_histogram_add(set, NULL), JITPROF_EINVAL);
    assert_int_equal(jitprof_histogram_read(set, "page-faults", NULL), JITPROF_EINVAL);

    assert_ok(jitprof_histogram_start(set));
    fault(loops, 100);
    errno = EDOM;
    assert_ok(jitprof_histogram_stop(set));
    assert_int_equal(errno, EDOM);
    assert_int_equal(totals_of(set, "page-faults").recorded, 200);
    assert_int_equal(bucket_value(&good, STORE_OFFSET), 200);
    assert_int_equal(bucket_sum(&other, 0, SIZE_MAX), 0);
    jitprof_histogram_close(set);
}

TEST(an_event_that_never_fires_fails_the_stop_and_spares_the_others)
{
    const char *loops = generate_loops();
    struct jitprof_histogram_event faults = event_over(loops, "page-faults", 1, 2, 16);
    struct jitprof_histogram_event major = event_over(loops, "major-faults", 1, 2, 16);
    struct jitprof_histogram *set = open_set(JITPROF_HISTOGRAM_THIS_THREAD);
    assert_ok(jitprof_histogram_add(set, &major));
    assert_ok(jitprof_histogram_add(set, &faults));
    assert_ok(jitprof_histogram_start(set));
    fault(loops, 100);
    assert_int_equal(jitprof_histogram_stop(set), JITPROF_ENOTSUP);
    assert_contains(last_message, "major-faults never fired");
    require_true(bucket_value(&faults, 0) >= 100);
#if defined(__x86_64__)
    major.name = "alignment-faults";
    assert_int_equal(jitprof_histogram_add(set, &major), JITPROF_ENOTSUP);
    assert_contains(last_message, "would never fire");
#endif
    jitprof_histogram_close(set);
}

TEST(a_context_switch_goes_to_where_the_thread_entered_the_kernel)
{
    uint32_t anywhere = 0;
    struct jitprof_histogram_region region = {&anywhere, sizeof anywhere, 0, 2};
    struct jitprof_histogram_event event = {sizeof event, "cs", 1, &region, 1, .bucket_bits = 32};
    struct jitprof_histogram *set = open_set(JITPROF_HISTOGRAM_THIS_THREAD);
    if (jitprof_histogram_add(set, &event) == JITPROF_EPERM) {
        jitprof_histogram_close(set);
        test_skip("%s", last_message);
    }
    assert_ok(jitprof_histogram_start(set));
    for (int i = 0; i < 20; i++)
        usleep(2000);
    assert_ok(jitprof_histogram_stop(set));
    require_true(anywhere >= 15);
    assert_int_equal(totals_of(set, "cs").count, anywhere);
    jitprof_histogram_close(set);
}

TEST(no_set_means_that_profiling_is_off)
{
    struct jitprof_histogram_totals totals = {.struct_size = sizeof totals, .count = 1};
    assert_ok(jitprof_histogram_add(NULL, NULL));
    assert_ok(jitprof_histogram_start(NULL));
    assert_ok(jitprof_histogram_read(NULL, "cycles", &totals));
    assert_ok(jitprof_histogram_remove(NULL, "cycles"));
    assert_ok(jitprof_histogram_stop(NULL));
    assert_int_equal(totals.count, 0);
    jitprof_histogram_close(NULL);
}
