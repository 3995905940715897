#include "warmstart/entries.h"

/* Heat counts half after every four runs without use. */
static uint64_t aged_heat(const struct jp_warm_entry *entry)
{
    return (uint64_t)entry->heat << 32 >> entry->age / 4;
}

static bool key_precedes(const struct jp_warm_entry *a, const struct jp_warm_entry *b)
{
    const uint64_t first[] = {a->module, a->flags & JP_WARM_ABSOLUTE, a->offset, a->mode, a->size};
    const uint64_t second[] = {b->module, b->flags & JP_WARM_ABSOLUTE, b->offset, b->mode, b->size};
    for (size_t i = 0; i < JP_LENGTH(first); i++)
        if (first[i] != second[i])
            return first[i] < second[i];
    return a->hash < b->hash;
}

JP_ALWAYS_INLINE bool precedes(const struct jp_warm_entry *a, const struct jp_warm_entry *b)
{
    if (aged_heat(a) != aged_heat(b))
        return aged_heat(a) > aged_heat(b);
    if (a->age != b->age)
        return a->age < b->age;
    if (a->tier != b->tier)
        return a->tier > b->tier;
    return a->first_use != b->first_use ? a->first_use < b->first_use : key_precedes(a, b);
}

/* A merge sort that passes over what is in order already, as most of a profile is from one save to
 * the next. `spare` has room for half of the entries. */
static void sort(struct jp_warm_entry *entries, size_t count, struct jp_warm_entry *spare)
{
    if (count < 2)
        return;
    size_t half = count / 2;
    struct jp_warm_entry *right = entries + half, *end = entries + count;
    sort(entries, half, spare);
    sort(right, count - half, spare);
    if (!precedes(right, right - 1))
        return;
    memcpy(spare, entries, half * sizeof *entries);
    for (const struct jp_warm_entry *left = spare; left < spare + half;)
        *entries++ = right < end && precedes(right, left) ? *right++ : *left++;
}

struct named {
    const char *name;
    uint32_t id;
};

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct named *)a)->name, ((const struct named *)b)->name);
}

/* Gives `sorted` the modules that are in use, by name. `ids` gets the new id for each old one. */
static bool sort_modules(struct jp_warm_profile *profile, struct jp_warm_profile *sorted,
                         uint32_t *ids)
{
    JP_EACH (entry, &profile->entries)
        ids[entry->module] = 1;
    JP_ARRAY(struct named) used = {0};
    bool good = true;
    for (uint32_t id = 0; good && id < profile->bases.count; id++)
        if (ids[id])
            good = JP_TRY_PUSH(&used, (struct named){jp_strings_get(&profile->names, id).data, id});
    JP_SORT(&used, by_name);
    JP_EACH (module, &used) {
        ids[module->id] = jp_warm_intern_module(sorted, jp_span_of(module->name),
                                                profile->bases.items[module->id]);
        good &= ids[module->id] != JP_NONE;
    }
    free(used.items);
    return good;
}

static bool renumber_modules(struct jp_warm_profile *profile)
{
    struct jp_warm_profile sorted = {.ryujinx_version = profile->ryujinx_version};
    uint32_t *ids = calloc(profile->bases.count + 1, sizeof *ids);
    bool good = ids && sort_modules(profile, &sorted, ids);
    if (good) {
        JP_EACH (entry, &profile->entries)
            entry->module = ids[entry->module];
        sorted.entries = profile->entries;
        profile->entries.items = NULL;
        jp_warm_profile_free(profile);
        *profile = sorted;
    } else {
        jp_warm_profile_free(&sorted);
    }
    free(ids);
    return good;
}

bool jp_warm_rank(struct jp_warm_profile *profile)
{
    struct jp_warm_entry *spare = malloc((profile->entries.count / 2 + 1) * sizeof *spare);
    bool good = spare && renumber_modules(profile);
    if (good) {
        sort(profile->entries.items, profile->entries.count, spare);
        profile->entries.count = JP_MIN(profile->entries.count, JP_WARM_ENTRY_LIMIT);
    }
    free(spare);
    return good;
}
