/* A hash table from a pair of integers to an index into some array; start from {0}. */
#ifndef JP_BASE_TABLE_H
#define JP_BASE_TABLE_H

#include "base/span.h"

struct jp_table {
    struct jp_table_slot *slots;
    size_t count, capacity;
};

/* The value for the key, or JP_NONE. */
uint32_t jp_table_get(const struct jp_table *table, uint64_t key, uint32_t subkey);

/* The value for the key, after storing `value` if it had none. JP_NONE when out of memory. */
uint32_t jp_table_intern(struct jp_table *table, uint64_t key, uint32_t subkey, uint32_t value);

/* Stores or replaces. False when out of memory. */
bool jp_table_set(struct jp_table *table, uint64_t key, uint32_t subkey, uint32_t value);

void jp_table_remove(struct jp_table *table, uint64_t key, uint32_t subkey);
void jp_table_free(struct jp_table *table);

/* For tables in memory only: it may change between versions. */
uint64_t jp_hash(struct jp_span bytes);

static inline uint64_t jp_hash_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93U;
    return hash ^ hash >> 32;
}

#endif
