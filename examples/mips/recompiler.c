#include "recompiler.h"

#include "host.h"
#include "profiling.h"
#include "warm_start.h"

#include <stdlib.h>

struct recompiler *recompiler_open(struct machine *machine, struct jitprof *jp, size_t cache_size,
                                   bool keeps_calls)
{
    struct recompiler *recompiler = allocate(1, sizeof *recompiler);
    recompiler->machine = machine;
    recompiler->jp = jp;
    recompiler->translator.stubs = &recompiler->stubs;
    recompiler->translator.keeps_calls = keeps_calls;
    cache_open(&recompiler->cache, cache_size);
    stubs_generate(&recompiler->stubs, &recompiler->cache, keeps_calls);
    profiling_add_stubs(jp, &recompiler->stubs, &recompiler->cache);
    return recompiler;
}

void recompiler_close(struct recompiler *recompiler)
{
    jitprof_remove(recompiler->jp, recompiler->cache.memory, recompiler->cache.size);
    cache_close(&recompiler->cache);
    free(recompiler);
}

static void flush(struct recompiler *recompiler, const char *reason)
{
    struct cache *cache = &recompiler->cache;
    jitprof_mark_flush(recompiler->jp, reason);
    jitprof_remove(recompiler->jp, cache_hot_area(cache), 2 * cache->area_size);
    cache_flush(cache);
    recompiler->counts.flushes++;
}

static void discard(struct recompiler *recompiler, struct block *block)
{
    profiling_remove_block(recompiler->jp, block);
    cache_remove(&recompiler->cache, block);
}

void recompiler_invalidate(struct recompiler *recompiler, uint32_t address, uint32_t size)
{
    if (size >= RAM_SIZE) {
        flush(recompiler, "the guest flushed its instruction cache");
        return;
    }
    jitprof_mark_invalidate(recompiler->jp, address, size, "the guest overwrote its code");
    for (size_t i = 0; i < BUCKET_COUNT; i++) {
        for (struct block *block = recompiler->cache.blocks[i], *next; block; block = next) {
            next = block->next_in_bucket;
            if (block_overlaps(block, address, size)) {
                discard(recompiler, block);
                recompiler->counts.invalidated++;
            }
        }
    }
}

bool recompiler_compile(struct recompiler *recompiler, uint32_t pc, enum tier tier)
{
    uint64_t begin = jitprof_compile_begin(recompiler->jp);
    struct cache *cache = &recompiler->cache;
    struct trace *trace = &recompiler->trace;
    trace_from(trace, recompiler->machine, pc, tier);
    if (!cache_has_room(cache, trace))
        return false;

    struct block *old = cache_find(cache, pc);
    if (old)
        discard(recompiler, old);
    struct block *block = translate(&recompiler->translator, cache, trace);
    cache_add(cache, block);
    profiling_add_block(recompiler->jp, &recompiler->translator, recompiler->machine);
    jitprof_compile_end(recompiler->jp, begin, pc);

    ++*(tier == TIER_BASELINE ? &recompiler->counts.baseline : &recompiler->counts.optimized);
    return true;
}

static void compile_on_demand(struct recompiler *recompiler, uint32_t pc, enum tier tier)
{
    while (!recompiler_compile(recompiler, pc, tier))
        flush(recompiler, "the code cache is full");
    warm_start_note(recompiler->warm, cache_find(&recompiler->cache, pc));
}

void recompiler_run(struct recompiler *recompiler, struct jitprof_guest_stack *calls)
{
    struct machine *machine = recompiler->machine;
    enter_fn *enter = (enter_fn *)recompiler->stubs.enter.code;
    while (machine->stop == RUNNING) {
        const struct block *block = cache_find(&recompiler->cache, machine->pc);
        if (!block)
            compile_on_demand(recompiler, machine->pc, TIER_BASELINE);
        else if (block->tier == TIER_BASELINE && block->runs_left == 0)
            compile_on_demand(recompiler, machine->pc, TIER_OPTIMIZED);
        enter(machine, calls);
    }
}
