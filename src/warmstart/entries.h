/* A warm-start profile in memory, and the rules by which entries combine and rank. */
#ifndef JP_WARMSTART_ENTRIES_H
#define JP_WARMSTART_ENTRIES_H

#include "base/error.h"
#include "base/strings.h"

#define JP_WARM_ENTRY_LIMIT 16000000
#define JP_WARM_NAME_LIMIT 4096
#define JP_WARM_AGE_LIMIT UINT8_MAX
#define JP_WARM_NEVER UINT64_MAX /* as a time of first use */

/* What an entry's history of crashes allows. Stored in files; where two meet, the higher stays. */
enum jp_warm_mark {
    JP_WARM_CLEAN,
    JP_WARM_PROBATION, /* was suspect, but the host has translated it since; offered again */
    JP_WARM_SUSPECT,   /* was being translated when a warm-up died; skipped until it is noted */
    JP_WARM_BARRED     /* the same again while on probation; skipped for good */
};

enum {
    /* `offset` is a guest address, since whoever made the entry did not know the module's base. */
    JP_WARM_ABSOLUTE = 1,
    /* What this run saw. Never stored. */
    JP_WARM_NOTED = 2,
    JP_WARM_WARMED = 4,
    JP_WARM_MATCHED = 8, /* not offered, but the code has its hash */
};

/* The place is the module, offset, mode and JP_WARM_ABSOLUTE. The key adds the size and hash, so
 * that each version of the code at one place has an entry of its own. */
struct jp_warm_entry {
    uint64_t offset;
    uint64_t first_use; /* microseconds into a run */
    uint32_t module;    /* an id in `names`; 0, for absolute entries only, matches every module */
    uint32_t mode;
    uint32_t size, hash; /* both 0 without a hash */
    uint32_t heat;
    uint8_t tier;
    uint8_t age;  /* runs since it was last used */
    uint8_t mark; /* enum jp_warm_mark */
    uint8_t flags;
};

/* Start from {0}. */
struct jp_warm_profile {
    struct jp_strings names;  /* of modules */
    JP_ARRAY(uint64_t) bases; /* by name: where the module lay when last seen */
    JP_ARRAY(struct jp_warm_entry) entries;
    uint32_t ryujinx_version; /* that it was imported from, or 0 */
};

/* The module's id, or JP_NONE when out of memory. Of two bases the higher stays, so that the order
 * in which profiles are read makes no difference. */
uint32_t jp_warm_intern_module(struct jp_warm_profile *profile, struct jp_span name, uint64_t base);

/* Leaves one entry for each key, with the best of everything, and lets an entry without a hash join
 * those at its place that have one. Heat is the sum if `add_heat`, else the highest. */
bool jp_warm_combine(struct jp_warm_profile *profile, bool add_heat);

/* Sorts best first, drops unused modules and all beyond JP_WARM_ENTRY_LIMIT. The result depends on
 * the set of entries alone. Like jp_warm_combine, it is false when out of memory. */
bool jp_warm_rank(struct jp_warm_profile *profile);

void jp_warm_profile_free(struct jp_warm_profile *profile);

/* Where the entry lay when its module was last seen. */
static inline uint64_t jp_warm_address(const struct jp_warm_profile *profile,
                                       const struct jp_warm_entry *entry)
{
    return entry->offset +
           (entry->flags & JP_WARM_ABSOLUTE ? 0 : profile->bases.items[entry->module]);
}

static inline bool jp_warm_is_skipped(uint8_t mark)
{
    return mark >= JP_WARM_SUSPECT;
}

static inline uint32_t jp_warm_add_heat(uint32_t a, uint32_t b)
{
    return a > UINT32_MAX - b ? UINT32_MAX : a + b;
}

/* For tables in memory only. */
static inline uint64_t jp_warm_hash_place(uint32_t module, uint64_t offset, uint32_t mode)
{
    return jp_hash_mix(offset, ((uint64_t)module << 32 | mode) * 0xff51afd7ed558ccdU);
}

#endif
