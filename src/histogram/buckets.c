#include "histogram/buckets.h"

#include "base/radix.h"

#include <string.h>

#define WEIGHT_MOST 255
#define BUFFER_SIZE_LIMIT ((size_t)1 << 40)

static uint32_t next_random(struct jp_bucket_rules *rules)
{
    rules->random = 1664525U * rules->random + 1013904223U;
    return rules->random & 0xffff;
}

/* PAPI's division, where that has a divisor. */
static uint64_t weight_of(uint64_t excess, uint64_t threshold)
{
    if (excess <= 1)
        return 1;
    if (excess > threshold)
        return WEIGHT_MOST;
    uint64_t weight = threshold < WEIGHT_MOST ? excess * WEIGHT_MOST / threshold
                                              : excess / (threshold / WEIGHT_MOST);
    return JP_MIN(JP_MAX(weight, 1), WEIGHT_MOST);
}

static uint64_t increment_of(const struct jp_bucket_rules *rules, uint64_t excess)
{
    uint64_t increment =
        rules->mode & JITPROF_HISTOGRAM_WEIGHTED ? weight_of(excess, rules->threshold) : 1;
    if (rules->mode & JITPROF_HISTOGRAM_EVENTS &&
        __builtin_mul_overflow(increment, rules->threshold + excess, &increment))
        return UINT64_MAX;
    return increment;
}

static uint64_t load(struct jp_bucket bucket)
{
    if (bucket.bits == 16)
        return *(uint16_t *)bucket.at;
    return bucket.bits == 32 ? *(uint32_t *)bucket.at : *(uint64_t *)bucket.at;
}

static void store(struct jp_bucket bucket, uint64_t value)
{
    if (bucket.bits == 16)
        *(uint16_t *)bucket.at = (uint16_t)value;
    else if (bucket.bits == 32)
        *(uint32_t *)bucket.at = (uint32_t)value;
    else
        *(uint64_t *)bucket.at = value;
}

void jp_bucket_hit(struct jp_bucket bucket, struct jp_bucket_rules *rules, uint64_t excess,
                   struct jitprof_histogram_totals *totals)
{
    totals->overflows++;
    if (!bucket.at) {
        totals->out_of_range++;
        return;
    }
    uint64_t value = load(bucket);
    if ((rules->mode & JITPROF_HISTOGRAM_RANDOM && next_random(rules) < 16384) ||
        (rules->mode & JITPROF_HISTOGRAM_COMPRESS && next_random(rules) < value)) {
        totals->dropped++;
        return;
    }
    uint64_t increment = increment_of(rules, excess);
    uint64_t room = (UINT64_MAX >> (64 - bucket.bits)) - value;
    store(bucket, value + JP_MIN(increment, room));
    *(increment <= room ? &totals->recorded : &totals->saturated) += 1;
}

int jp_check_scale(uint32_t scale, struct jp_error *error)
{
    if (jitprof_histogram_scale_is_valid(scale))
        return 0;
    return jp_fail(error, JITPROF_EINVAL, "the scale %u is neither from 2 to 65536 nor 131072",
                   scale);
}

static int check_region(const struct jitprof_histogram_region *region, size_t index, size_t width,
                        struct jp_error *error)
{
    if (!region->buckets || (uintptr_t)region->buckets % width)
        return jp_fail(error, JITPROF_EINVAL,
                       "the buckets of region %zu are NULL, or not aligned to %zu bytes", index,
                       width);
    if (region->size == 0 || region->size % width || region->size > BUFFER_SIZE_LIMIT)
        return jp_fail(error, JITPROF_EINVAL,
                       "the size of region %zu, %zu, is not a whole number of %zu-byte buckets, "
                       "from one bucket to 1 TiB",
                       index, region->size, width);
    return jp_check_scale(region->scale, error);
}

static bool takes_the_rest(const struct jitprof_histogram_region *region)
{
    return region->start == 0 && region->scale == 2;
}

/* Each region covers those that start before it. */
static bool arrange(struct jp_regions *regions, size_t count)
{
    struct jitprof_histogram_region *items = regions->items;
    if (!jp_radix_sort(items, count, sizeof *items,
                       offsetof(struct jitprof_histogram_region, start), sizeof items->start))
        return false;
    for (size_t i = 0; i < count && items[i].start == 0; i++)
        if (takes_the_rest(&items[i]) &&
            !jp_ranges_cover(&regions->by_address, (struct jp_range){0, UINT64_MAX, &items[i]}))
            return false;
    for (size_t i = 0; i < count; i++) {
        uint64_t size =
            jitprof_histogram_bucket_address(0, items[i].scale, items[i].size * 8 / regions->bits);
        struct jp_range range = {items[i].start, jp_range_end(items[i].start, size), &items[i]};
        if (!takes_the_rest(&items[i]) && range.start < range.end &&
            !jp_ranges_cover(&regions->by_address, range))
            return false;
    }
    return true;
}

int jp_regions_init(struct jp_regions *regions, const struct jitprof_histogram_event *event,
                    struct jp_error *error)
{
    *regions = (struct jp_regions){.bits = event->bucket_bits ? event->bucket_bits : 16};
    size_t count = event->region_count;
    if (regions->bits != 16 && regions->bits != 32 && regions->bits != 64)
        return jp_fail(error, JITPROF_EINVAL, "buckets have 16, 32 or 64 bits, not %u",
                       regions->bits);
    if (count == 0)
        return 0;
    if (!event->regions)
        return jp_fail(error, JITPROF_EINVAL, "the regions are NULL");
    for (size_t i = 0; i < count; i++) {
        int status = check_region(&event->regions[i], i, regions->bits / 8, error);
        if (status)
            return status;
    }
    regions->items = calloc(count, sizeof *regions->items);
    if (regions->items)
        memcpy(regions->items, event->regions, count * sizeof *regions->items);
    return regions->items && arrange(regions, count) ? 0 : jp_fail_memory(error);
}

struct jp_bucket jp_regions_find(const struct jp_regions *regions, uint64_t address)
{
    const struct jp_range *range = jp_ranges_find(&regions->by_address, address);
    if (!range)
        return (struct jp_bucket){0};
    const struct jitprof_histogram_region *region = range->value;
    size_t index =
        takes_the_rest(region) ? 0 : jp_bucket_index(address - region->start, region->scale);
    return (struct jp_bucket){(char *)region->buckets + index * (regions->bits / 8), regions->bits};
}

void jp_regions_free(struct jp_regions *regions)
{
    free(regions->items);
    jp_ranges_free(&regions->by_address);
}
