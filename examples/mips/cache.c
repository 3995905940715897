#include "cache.h"

#include "host.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static size_t bucket_of(uint32_t pc)
{
    return pc / 4 % BUCKET_COUNT;
}

static void free_block(struct block *block)
{
    free(block->sources);
    free(block);
}

void cache_open(struct cache *cache, size_t size)
{
    cache->area_size = size / 2;
    cache->size = STUB_AREA_SIZE + size;
    cache->memory = mmap(NULL, cache->size, PROT_READ | PROT_WRITE | PROT_EXEC,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (cache->memory == MAP_FAILED)
        die("no executable memory: %s", strerror(errno));
    cache_flush(cache);
}

void cache_close(struct cache *cache)
{
    cache_flush(cache);
    munmap(cache->memory, cache->size);
}

bool cache_has_room(const struct cache *cache, const struct trace *trace)
{
    size_t needed = (trace->count + 1) * STEP_CODE_LIMIT;
    return (size_t)(cache->hot.next - cache_hot_area(cache)) + needed <= cache->area_size &&
           (size_t)(cache->cold.next - cache_cold_area(cache)) + needed <= cache->area_size;
}

struct block *cache_find(const struct cache *cache, uint32_t pc)
{
    struct block *block = cache->blocks[bucket_of(pc)];
    while (block && block->pc != pc)
        block = block->next_in_bucket;
    return block;
}

/* Aims each exit to `pc` at `code`, or with NULL back at its detour. */
static void link_exits_to(struct cache *cache, uint32_t pc, const uint8_t *code)
{
    struct exit *exit = LIST_FIRST(&cache->exits[bucket_of(pc)]);
    for (; exit; exit = LIST_NEXT(exit, in_bucket))
        if (exit->target == pc)
            x86_aim(exit->jump, code ? code : exit->detour);
}

void cache_add(struct cache *cache, struct block *block)
{
    block->next_in_bucket = cache->blocks[bucket_of(block->pc)];
    cache->blocks[bucket_of(block->pc)] = block;
    link_exits_to(cache, block->pc, block->code);

    for (struct exit *exit = block->exits; exit < block->exits + block->exit_count; exit++) {
        LIST_INSERT_HEAD(&cache->exits[bucket_of(exit->target)], exit, in_bucket);
        const struct block *neighbour = cache_find(cache, exit->target);
        if (neighbour)
            x86_aim(exit->jump, neighbour->code);
    }
}

void cache_remove(struct cache *cache, struct block *block)
{
    struct block **place = &cache->blocks[bucket_of(block->pc)];
    while (*place != block)
        place = &(*place)->next_in_bucket;
    *place = block->next_in_bucket;

    for (size_t i = 0; i < block->exit_count; i++)
        LIST_REMOVE(&block->exits[i], in_bucket);
    link_exits_to(cache, block->pc, NULL);
    free_block(block);
}

void cache_flush(struct cache *cache)
{
    for (size_t i = 0; i < BUCKET_COUNT; i++) {
        for (struct block *block = cache->blocks[i], *next; block; block = next) {
            next = block->next_in_bucket;
            free_block(block);
        }
        cache->blocks[i] = NULL;
        LIST_INIT(&cache->exits[i]);
    }
    cache->hot.next = cache_hot_area(cache);
    cache->cold.next = cache_cold_area(cache);
}

bool block_overlaps(const struct block *block, uint32_t address, uint32_t size)
{
    for (size_t i = 0; i < block->source_count; i++)
        if (block->sources[i] + 4 > address && block->sources[i] < (uint64_t)address + size)
            return true;
    return false;
}
