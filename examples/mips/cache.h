/* The memory for generated code, and the blocks in it. Space comes back only with a flush. */
#ifndef MIPS_CACHE_H
#define MIPS_CACHE_H

#include "trace.h"
#include "x86.h"

#include <stdbool.h>
#include <sys/queue.h>

#define BUCKET_COUNT 16384
#define STUB_AREA_SIZE 4096
/* No step needs more than this in either area. */
#define STEP_CODE_LIMIT 192
#define SMALLEST_CACHE (2 * (TRACE_LIMIT + 1) * STEP_CODE_LIMIT)

/* A jump to another block. While that block exists, the jump goes straight there. */
struct exit {
    uint32_t target;
    uint8_t *jump;
    uint8_t *detour; /* cold code that leads to the dispatcher instead */
    LIST_ENTRY(exit) in_bucket;
};

struct block {
    uint32_t pc;
    uint32_t runs_left; /* until a baseline block is due to be optimized */
    struct block *next_in_bucket;
    enum tier tier;
    uint8_t *code, *cold_code;
    size_t size, cold_size;
    uint32_t *sources; /* the address of each guest instruction */
    size_t source_count;
    size_t exit_count;
    struct exit exits[];
};

struct cache {
    uint8_t *memory; /* the stub area, then the hot area, then the cold area */
    size_t size, area_size;
    struct x86 hot, cold;
    struct block *blocks[BUCKET_COUNT];    /* by pc; the dispatcher searches these too */
    LIST_HEAD(, exit) exits[BUCKET_COUNT]; /* by target */
};

static inline uint8_t *cache_hot_area(const struct cache *cache)
{
    return cache->memory + STUB_AREA_SIZE;
}

static inline uint8_t *cache_cold_area(const struct cache *cache)
{
    return cache_hot_area(cache) + cache->area_size;
}

/* `size` is that of the hot and cold areas together, and at least SMALLEST_CACHE. */
void cache_open(struct cache *cache, size_t size);
void cache_close(struct cache *cache);

bool cache_has_room(const struct cache *cache, const struct trace *trace);
struct block *cache_find(const struct cache *cache, uint32_t pc);

/* Takes over a block from translate(), and links it to its neighbours in both directions. */
void cache_add(struct cache *cache, struct block *block);
void cache_remove(struct cache *cache, struct block *block);
void cache_flush(struct cache *cache);

bool block_overlaps(const struct block *block, uint32_t address, uint32_t size);

#endif
