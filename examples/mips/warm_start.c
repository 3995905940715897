#include "warm_start.h"

#include "profiling.h"

struct jitprof_warm *warm_start_open(const char *path, const char *module,
                                     const struct machine *machine)
{
    struct jitprof_warm_options options = {.struct_size = sizeof options, .log = log_to_stderr};
    struct jitprof_warm_module memory = {
        .struct_size = sizeof memory,
        .name = module,
        .size = RAM_SIZE,
        .code = machine->ram,
    };
    struct jitprof_warm *warm;
    jitprof_warm_open(&warm, path, &options);
    jitprof_warm_add_module(warm, &memory);
    return warm;
}

void warm_start_compile(struct jitprof_warm *warm, struct recompiler *recompiler)
{
    struct jitprof_warm_offer offer = {.struct_size = sizeof offer};
    bool has_room = true;
    while (has_room && jitprof_warm_next(warm, &offer) == 0) {
        enum tier tier = offer.tier >= TIER_OPTIMIZED ? TIER_OPTIMIZED : TIER_BASELINE;
        has_room = recompiler_compile(recompiler, (uint32_t)offer.address, tier);
        jitprof_warm_done(warm, &offer, has_room ? JITPROF_WARM_TRANSLATED : JITPROF_WARM_DECLINED);
    }
}

/* The bytes of guest code from the start of the block up to its first jump. If they are different
 * in a later run, the block is not offered. */
static uint32_t straight_size(const struct block *block)
{
    uint32_t count = 1;
    while (count < block->source_count && block->sources[count] == block->pc + 4 * count)
        count++;
    return 4 * count;
}

void warm_start_note(struct jitprof_warm *warm, const struct block *block)
{
    struct jitprof_warm_function function = {
        .struct_size = sizeof function,
        .address = block->pc,
        .tier = block->tier,
        .size = straight_size(block),
    };
    jitprof_warm_note(warm, &function);
}
