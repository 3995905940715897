#include "base/table.h"

#include <stdlib.h>

struct jp_table_slot {
    uint64_t key;
    uint32_t subkey;
    uint32_t successor; /* the value plus one, so that zeroed memory is empty */
};

static size_t home_of(const struct jp_table *table, uint64_t key, uint32_t subkey)
{
    return jp_hash_mix(key, subkey * 0xff51afd7ed558ccdU) & (table->capacity - 1);
}

/* The key's slot, or the empty one where it would go. */
static struct jp_table_slot *probe(const struct jp_table *table, uint64_t key, uint32_t subkey)
{
    for (size_t at = home_of(table, key, subkey);; at = (at + 1) & (table->capacity - 1)) {
        struct jp_table_slot *slot = &table->slots[at];
        if (!slot->successor || (slot->key == key && slot->subkey == subkey))
            return slot;
    }
}

static bool grow(struct jp_table *table)
{
    struct jp_table larger = {.count = table->count, .capacity = JP_MAX(16, table->capacity * 2)};
    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < table->capacity; i++) {
        const struct jp_table_slot *slot = &table->slots[i];
        if (slot->successor)
            *probe(&larger, slot->key, slot->subkey) = *slot;
    }
    free(table->slots);
    *table = larger;
    return true;
}

static struct jp_table_slot *occupy(struct jp_table *table, uint64_t key, uint32_t subkey,
                                    uint32_t value)
{
    if (JP_UNLIKELY(table->count * 4 >= table->capacity * 3) && !grow(table))
        return NULL;
    struct jp_table_slot *slot = probe(table, key, subkey);
    if (!slot->successor) {
        *slot = (struct jp_table_slot){key, subkey, value + 1};
        table->count++;
    }
    return slot;
}

uint32_t jp_table_get(const struct jp_table *table, uint64_t key, uint32_t subkey)
{
    return table->count ? probe(table, key, subkey)->successor - 1 : JP_NONE;
}

uint32_t jp_table_intern(struct jp_table *table, uint64_t key, uint32_t subkey, uint32_t value)
{
    const struct jp_table_slot *slot = occupy(table, key, subkey, value);
    return slot ? slot->successor - 1 : JP_NONE;
}

bool jp_table_set(struct jp_table *table, uint64_t key, uint32_t subkey, uint32_t value)
{
    struct jp_table_slot *slot = occupy(table, key, subkey, value);
    if (slot)
        slot->successor = value + 1;
    return slot;
}

void jp_table_remove(struct jp_table *table, uint64_t key, uint32_t subkey)
{
    if (jp_table_get(table, key, subkey) == JP_NONE)
        return;
    size_t mask = table->capacity - 1;
    size_t hole = (size_t)(probe(table, key, subkey) - table->slots);
    /* Pull back each later slot of the run whose probe passes through the hole. */
    for (size_t at = (hole + 1) & mask; table->slots[at].successor; at = (at + 1) & mask) {
        size_t home = home_of(table, table->slots[at].key, table->slots[at].subkey);
        if (((at - home) & mask) >= ((at - hole) & mask)) {
            table->slots[hole] = table->slots[at];
            hole = at;
        }
    }
    table->slots[hole].successor = 0;
    table->count--;
}

void jp_table_free(struct jp_table *table)
{
    free(table->slots);
    *table = (struct jp_table){0};
}

uint64_t jp_hash(struct jp_span bytes)
{
    uint64_t hash = jp_hash_mix(0, bytes.size);
    for (; bytes.size; bytes = jp_span_after(bytes, 8)) {
        uint64_t word = 0;
        if (bytes.size >= 8)
            memcpy(&word, bytes.data, 8);
        else
            memcpy(&word, bytes.data, bytes.size);
        hash = jp_hash_mix(hash, word);
    }
    return hash;
}
