#include "warmstart/entries.h"

enum {
    LOOK_AHEAD = 16 /* entries; hides the cache misses of a large index */
};

uint32_t jp_warm_intern_module(struct jp_warm_profile *profile, struct jp_span name, uint64_t base)
{
    if (!JP_TRY_RESERVE(&profile->bases, profile->names.texts.count + 2))
        return JP_NONE;
    uint32_t id = jp_strings_intern(&profile->names, name);
    if (id == JP_NONE)
        return id;
    while (profile->bases.count <= id)
        profile->bases.items[profile->bases.count++] = 0;
    profile->bases.items[id] = JP_MAX(profile->bases.items[id], base);
    return id;
}

void jp_warm_profile_free(struct jp_warm_profile *profile)
{
    jp_strings_free(&profile->names);
    free(profile->bases.items);
    free(profile->entries.items);
    *profile = (struct jp_warm_profile){0};
}

/* Finds entries by key. A slot holds an entry's position plus one. */
struct index {
    struct jp_warm_entry *entries;
    uint32_t *slots;
    size_t mask;
};

static uint32_t *home_of(const struct index *index, const struct jp_warm_entry *key)
{
    uint64_t hash = jp_warm_hash_place(key->module, key->offset, key->mode);
    if (key->size)
        hash = jp_hash_mix(hash, (uint64_t)key->size << 32 | key->hash);
    return &index->slots[hash & index->mask];
}

static bool same_key(const struct jp_warm_entry *a, const struct jp_warm_entry *b)
{
    return a->offset == b->offset && a->module == b->module && a->mode == b->mode &&
           a->size == b->size && a->hash == b->hash && !((a->flags ^ b->flags) & JP_WARM_ABSOLUTE);
}

/* The key's slot, or the empty one where it would go. */
static uint32_t *probe(const struct index *index, const struct jp_warm_entry *key)
{
    uint32_t *slot = home_of(index, key);
    while (*slot && !same_key(&index->entries[*slot - 1], key))
        slot = slot == &index->slots[index->mask] ? index->slots : slot + 1;
    return slot;
}

static void join(struct jp_warm_entry *into, const struct jp_warm_entry *other, bool add_heat)
{
    into->heat =
        add_heat ? jp_warm_add_heat(into->heat, other->heat) : JP_MAX(into->heat, other->heat);
    into->first_use = JP_MIN(into->first_use, other->first_use);
    into->tier = JP_MAX(into->tier, other->tier);
    into->age = JP_MIN(into->age, other->age);
    into->mark = JP_MAX(into->mark, other->mark);
    into->flags |= other->flags;
}

/* Returns how many entries are left. Each takes the position of the first with its key. */
static size_t join_equal_keys(const struct index *index, size_t count, bool add_heat)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (i + LOOK_AHEAD < count)
            __builtin_prefetch(home_of(index, &index->entries[i + LOOK_AHEAD]));
        uint32_t *slot = probe(index, &index->entries[i]);
        if (*slot) {
            join(&index->entries[*slot - 1], &index->entries[i], add_heat);
        } else {
            index->entries[kept++] = index->entries[i];
            *slot = (uint32_t)kept;
        }
    }
    return kept;
}

/* Whether a version of the code is known to be as current as the entry without a hash. A stale one
 * must not take that entry's place: it would be rejected in every run, and never expire. */
static bool is_as_current(const struct jp_warm_entry *version, const struct jp_warm_entry *plain)
{
    const unsigned seen = JP_WARM_NOTED | JP_WARM_WARMED;
    return version->flags & (seen | JP_WARM_MATCHED) ||
           (!(plain->flags & seen) && version->age <= plain->age);
}

static size_t absorb_unhashed(const struct index *index, size_t count, bool add_heat)
{
    const uint8_t absorbed = 0x80;
    for (size_t i = 0; i < count; i++) {
        struct jp_warm_entry *version = &index->entries[i], key = *version;
        key.size = key.hash = 0;
        uint32_t found = version->size ? *probe(index, &key) : 0;
        if (found && is_as_current(version, &index->entries[found - 1])) {
            join(version, &index->entries[found - 1], add_heat);
            version->flags &= (uint8_t)~absorbed;
            index->entries[found - 1].flags |= absorbed;
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!(index->entries[i].flags & absorbed))
            index->entries[kept++] = index->entries[i];
    return kept;
}

bool jp_warm_combine(struct jp_warm_profile *profile, bool add_heat)
{
    size_t count = profile->entries.count, capacity = 16, hashed = 0;
    while (capacity < 2 * count)
        capacity *= 2;
    struct index index = {profile->entries.items, calloc(capacity, sizeof(uint32_t)), capacity - 1};
    if (!index.slots)
        return false;
    count = join_equal_keys(&index, count, add_heat);
    for (size_t i = 0; i < count; i++)
        hashed += index.entries[i].size != 0;
    profile->entries.count =
        hashed && hashed < count ? absorb_unhashed(&index, count, add_heat) : count;
    free(index.slots);
    return true;
}
