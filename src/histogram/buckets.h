/* The rules by which an overflow changes a bucket, and the caller's regions of buckets. */
#ifndef JP_HISTOGRAM_BUCKETS_H
#define JP_HISTOGRAM_BUCKETS_H

#include "base/error.h"
#include "base/ranges.h"

#include <jitprof/histogram.h>

struct jp_bucket {
    void *at; /* NULL if there is none */
    uint32_t bits;
};

static inline size_t jp_bucket_index(uint64_t offset, uint32_t scale)
{
    return (size_t)(offset * scale >> 17);
}

struct jp_bucket_rules {
    uint32_t mode;   /* enum jitprof_histogram_mode */
    uint32_t random; /* the generator's state */
    uint64_t threshold;
};

/* Applies one overflow, and counts its fate in `totals`. */
void jp_bucket_hit(struct jp_bucket bucket, struct jp_bucket_rules *rules, uint64_t excess,
                   struct jitprof_histogram_totals *totals);

struct jp_regions {
    struct jitprof_histogram_region *items;
    struct jp_ranges by_address;
    uint32_t bits;
};

/* Checks and copies the event's regions. Call jp_regions_free whatever the result. */
int jp_regions_init(struct jp_regions *regions, const struct jitprof_histogram_event *event,
                    struct jp_error *error);
struct jp_bucket jp_regions_find(const struct jp_regions *regions, uint64_t address);
void jp_regions_free(struct jp_regions *regions);

int jp_check_scale(uint32_t scale, struct jp_error *error);

#endif
