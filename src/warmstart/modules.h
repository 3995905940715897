/* Where the guest's modules lie in this run. Start from {0}. */
#ifndef JP_WARMSTART_MODULES_H
#define JP_WARMSTART_MODULES_H

#include "base/ranges.h"
#include "warmstart/entries.h"

#include <jitprof/warmstart.h>

/* A removed module keeps its last base and size. */
struct jp_warm_module {
    struct jitprof_warm_module declared; /* without the name */
    uint32_t load;                       /* differs each time that it is declared; 0: never */
    bool present;
};

struct jp_warm_modules {
    JP_ARRAY(struct jp_warm_module) by_id; /* the ids of some profile's names */
    struct jp_ranges ranges;               /* whose values are ids */
    uint32_t loads;
};

/* Removes the modules that are in its way. False when out of memory. */
bool jp_warm_modules_add(struct jp_warm_modules *modules, uint32_t id,
                         const struct jitprof_warm_module *declared);

/* False if it was not present. */
bool jp_warm_modules_remove(struct jp_warm_modules *modules, uint32_t id);

void jp_warm_modules_free(struct jp_warm_modules *modules);

/* The id of the module that holds the address, or 0. */
static inline uint32_t jp_warm_module_at(const struct jp_warm_modules *modules, uint64_t address)
{
    const struct jp_range *range =
        address < UINT64_MAX ? jp_ranges_find(&modules->ranges, address) : NULL;
    return range ? (uint32_t)(uintptr_t)range->value : 0;
}

/* NULL if it has never been declared. */
static inline const struct jp_warm_module *jp_warm_module_of(const struct jp_warm_modules *modules,
                                                             uint32_t id)
{
    return id < modules->by_id.count && modules->by_id.items[id].load ? &modules->by_id.items[id]
                                                                      : NULL;
}

/* Turns an absolute entry's address into an offset. False if its module does not hold it. */
bool jp_warm_anchor(const struct jp_warm_modules *modules, struct jp_warm_entry *entry);

static inline bool jp_warm_has_code(const struct jp_warm_module *module)
{
    return module->declared.code || module->declared.read;
}

/* Hashes `size` bytes, which lie inside a module that has code. False if they cannot be read. */
bool jp_warm_hash_code(const struct jp_warm_module *module, uint64_t offset, uint32_t size,
                       uint32_t *hash);

#endif
