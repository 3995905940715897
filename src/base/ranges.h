/* An ordered set of disjoint address ranges, each with a value; start from {0}. It is a sorted list
 * of sorted pages: adding in ascending order is an append, and any other order stays fast for
 * millions of ranges. A pointer to a range is valid until the next change. */
#ifndef JP_BASE_RANGES_H
#define JP_BASE_RANGES_H

#include "base/array.h"

struct jp_range {
    uint64_t start, end; /* end is exclusive */
    void *value;
};

struct jp_ranges {
    JP_ARRAY(struct jp_ranges_entry) pages;
    size_t count;
    size_t recent; /* the page that was last added to; only a hint */
};

/* The lowest range that ends above `address`, or NULL. Passing a range's end gives the next one. */
struct jp_range *jp_ranges_next(const struct jp_ranges *ranges, uint64_t address);

/* The lowest range that overlaps [start, end), or NULL. */
static inline struct jp_range *jp_ranges_overlap(const struct jp_ranges *ranges, uint64_t start,
                                                 uint64_t end)
{
    struct jp_range *range = jp_ranges_next(ranges, start);
    return range && range->start < end ? range : NULL;
}

/* The range that holds `address`, or NULL. */
static inline struct jp_range *jp_ranges_find(const struct jp_ranges *ranges, uint64_t address)
{
    return jp_ranges_overlap(ranges, address, address + 1);
}

/* The range must not be empty, nor overlap another. False when out of memory. */
bool jp_ranges_insert(struct jp_ranges *ranges, struct jp_range range);

/* The quick way to add a range that lies above its page's others, with room left there and nothing
 * in the way. If it does not, the result is false and nothing has changed. */
bool jp_ranges_append(struct jp_ranges *ranges, uint64_t start, uint64_t end, void *value);

/* Removes the range that holds `address`, which must exist. */
void jp_ranges_erase(struct jp_ranges *ranges, uint64_t address);

/* Shows `erases` each range that overlaps [start, end), in ascending order, and removes those for
 * which it returns true, in time that is linear in their number. It must not use the set. */
void jp_ranges_sweep(struct jp_ranges *ranges, uint64_t start, uint64_t end,
                     bool (*erases)(void *context, const struct jp_range *range), void *context);

/* Inserts as mmap does: older ranges lose the part that is covered, and one may be split in two
 * that share a value. A NULL value only clears. False when out of memory. */
bool jp_ranges_cover(struct jp_ranges *ranges, struct jp_range range);

/* Values are the caller's to free. */
void jp_ranges_free(struct jp_ranges *ranges);

#endif
