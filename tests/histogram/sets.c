#include "sets.h"

#include "sample/perf_open.h"

#include <stdio.h>

char last_message[1024];

static void remember(void *context, int status, const char *message)
{
    (void)context, (void)status;
    snprintf(last_message, sizeof last_message, "%s", message);
}

struct jitprof_histogram *open_set(uint64_t flags)
{
    if (jp_perf_is_refused())
        test_skip("perf_event_open is refused here");
    struct jitprof_histogram *set;
    struct jitprof_histogram_options options = {sizeof options, flags, remember, NULL};
    assert_ok(jitprof_histogram_open(&set, &options));
    return set;
}

struct jitprof_histogram_event event_over(const char *loops, const char *name, uint64_t threshold,
                                          uint32_t scale, uint32_t bits)
{
    size_t size = jitprof_histogram_buffer_size(LOOPS_SIZE, scale, bits);
    require_true(size > 0);
    struct jitprof_histogram_region *region = test_keep(malloc(sizeof *region));
    *region = (struct jitprof_histogram_region){test_keep(calloc(1, size)), size, (uintptr_t)loops,
                                                scale};
    return (struct jitprof_histogram_event){.struct_size = sizeof(struct jitprof_histogram_event),
                                            .name = name,
                                            .threshold = threshold,
                                            .regions = region,
                                            .region_count = 1,
                                            .bucket_bits = bits};
}

uint64_t bucket_value(const struct jitprof_histogram_event *event, size_t index)
{
    size_t width = event->bucket_bits / 8;
    require_true(index < event->regions->size / width);
    uint64_t value = 0;
    memcpy(&value, (const char *)event->regions->buckets + index * width, width);
    return value;
}

uint64_t bucket_sum(const struct jitprof_histogram_event *event, size_t from, size_t to)
{
    uint64_t sum = 0;
    for (size_t i = from; i < JP_MIN(to, event->regions->size * 8 / event->bucket_bits); i++)
        sum += bucket_value(event, i);
    return sum;
}

struct jitprof_histogram_totals totals_of(struct jitprof_histogram *set, const char *name)
{
    struct jitprof_histogram_totals totals = {.struct_size = sizeof totals};
    assert_ok(jitprof_histogram_read(set, name, &totals));
    assert_int_equal(totals.overflows, totals.recorded + totals.saturated + totals.out_of_range +
                                           totals.dropped + totals.lost);
    return totals;
}

struct jitprof_histogram_totals count_faults(const struct jitprof_histogram_event *event,
                                             const char *loops, size_t count)
{
    struct jitprof_histogram *set = open_set(JITPROF_HISTOGRAM_THIS_THREAD);
    assert_ok(jitprof_histogram_add(set, event));
    assert_ok(jitprof_histogram_start(set));
    fault(loops, count);
    assert_ok(jitprof_histogram_stop(set));
    struct jitprof_histogram_totals totals = totals_of(set, event->name);
    jitprof_histogram_close(set);
    return totals;
}
