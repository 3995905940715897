#include "profile/census.h"

#include "profile/guest_names.h"

#define RECOMPILED_KEPT 10

struct jp_tally {
    uint32_t pid, source;
    uint64_t blocks, bytes, recompiles;
};

struct jp_repeat {
    struct jp_recompiled block;
    uint32_t tally;
    uint64_t time; /* of the compile that it has its name from */
};

static uint32_t tally_of(struct jp_census_taker *taker, uint32_t pid, uint32_t source)
{
    const struct jp_tally *last =
        taker->tallies.count ? &taker->tallies.items[taker->last_tally] : NULL;
    if (!last || last->pid != pid || last->source != source) {
        taker->last_tally = jp_intern(&taker->tally_index, pid, source, taker->tallies.count);
        if (taker->last_tally == taker->tallies.count)
            JP_PUSH(&taker->tallies, (struct jp_tally){.pid = pid, .source = source});
    }
    return taker->last_tally;
}

/* Two recompilers, or two modules, may use the same guest addresses. */
static uint32_t address_space_of(uint32_t tally, const struct jp_code *code, struct jp_span module)
{
    return (uint32_t)jp_hash_mix(jp_hash(module), (uint64_t)tally << 32 | code->owner);
}

void jp_census_count(struct jp_census_taker *taker, struct jp_profile *profile,
                     const struct jp_event *event, const struct jp_block_facts *facts)
{
    const struct jp_code *code = &event->code;
    uint32_t index = tally_of(taker, event->pid, code->source);
    struct jp_tally *tally = &taker->tallies.items[index];
    tally->bytes += code->size;
    if (code->flags & JP_CODE_COLD)
        return;
    tally->blocks++;
    if (!facts->has_guest_pc)
        return;

    uint32_t space = address_space_of(index, code, facts->module);
    size_t known = taker->compiles.count;
    uint32_t repeat = jp_intern(&taker->compiles, facts->guest_pc, space, 0);
    if (taker->compiles.count > known || code->flags & JP_CODE_REPLAYED)
        return;
    if (repeat == 0) {
        JP_PUSH(&taker->repeats, (struct jp_repeat){{jp_profile_string(profile, code->name),
                                                     jp_profile_string(profile, facts->module), 1,
                                                     facts->guest_pc, 0},
                                                    index,
                                                    event->time});
        repeat = (uint32_t)taker->repeats.count;
        jp_must(jp_table_set(&taker->compiles, facts->guest_pc, space, repeat));
    }
    taker->repeats.items[repeat - 1].block.compiles++;
    tally->recompiles++;
}

/* Where a process tells of its code in several ways, only the fullest account counts. */
static bool is_fullest(const struct jp_census_taker *taker, const struct jp_tally *tally)
{
    for (uint32_t source = 0; source <= JP_SOURCE_PERFMAP; source++) {
        uint32_t index = jp_table_get(&taker->tally_index, tally->pid, source);
        uint64_t blocks = index == JP_NONE ? 0 : taker->tallies.items[index].blocks;
        if (blocks > tally->blocks || (blocks == tally->blocks && source < tally->source))
            return false;
    }
    return true;
}

static int compare_recompiled(const void *left, const void *right)
{
    const struct jp_recompiled *a = left, *b = right;
    return a->compiles != b->compiles ? JP_ORDER(b->compiles, a->compiles)
                                      : JP_ORDER(a->guest_pc, b->guest_pc);
}

/* Of a block that several runs or processes recompile, the list has the highest count. */
static void list_once(struct jp_census *census, struct jp_recompiled block)
{
    JP_EACH (listed, &census->recompiled) {
        if (listed->name == block.name && listed->module == block.module &&
            listed->guest_pc == block.guest_pc && listed->function_name == block.function_name) {
            listed->compiles = JP_MAX(listed->compiles, block.compiles);
            return;
        }
    }
    JP_PUSH(&census->recompiled, block);
}

static void list_recompiled(struct jp_census_taker *taker, struct jp_profile *profile)
{
    struct jp_census *census = &profile->census;
    JP_SORT(&taker->repeats, compare_recompiled);
    size_t listed = 0;
    for (size_t i = 0; i < taker->repeats.count && listed < RECOMPILED_KEPT; i++) {
        struct jp_recompiled block = taker->repeats.items[i].block;
        const struct jp_tally *tally = &taker->tallies.items[taker->repeats.items[i].tally];
        if (!is_fullest(taker, tally))
            continue;
        struct jp_guest_scope scope = {(uint32_t)profile->runs.count - 1, tally->pid,
                                       jp_profile_text(profile, block.module),
                                       taker->repeats.items[i].time, NULL};
        struct jp_line line;
        block.function_name = jp_profile_string(
            profile, jp_span_of(jp_guest_name(profile, scope, block.guest_pc, &line)));
        list_once(census, block);
        listed++;
    }
    JP_SORT(&census->recompiled, compare_recompiled);
    census->recompiled.count = JP_MIN(census->recompiled.count, RECOMPILED_KEPT);
}

void jp_census_finish(struct jp_census_taker *taker, struct jp_profile *profile, size_t first_block)
{
    struct jp_census *census = &profile->census;
    JP_EACH (tally, &taker->tallies) {
        if (is_fullest(taker, tally)) {
            census->blocks += tally->blocks;
            census->bytes += tally->bytes;
            census->recompiles += tally->recompiles;
        }
    }
    for (size_t i = first_block; i < profile->blocks.count; i++) {
        struct jp_block *block = profile->blocks.items[i];
        if (block->is_native)
            continue;
        census->sampled += !(block->code.flags & JP_CODE_COLD) && census->sampled < census->blocks;
        uint32_t tally = jp_table_get(&taker->tally_index, block->pid, block->code.source);
        uint32_t repeat = jp_table_get(
            &taker->compiles, block->code.guest_pc,
            address_space_of(tally, &block->code, jp_block_scope(profile, block).module));
        if (block->code.flags & JP_CODE_HAS_GUEST_PC && repeat != JP_NONE)
            block->compiles = repeat ? taker->repeats.items[repeat - 1].block.compiles : 1;
    }
    list_recompiled(taker, profile);
}

void jp_census_free(struct jp_census_taker *taker)
{
    free(taker->tallies.items);
    free(taker->repeats.items);
    jp_table_free(&taker->tally_index);
    jp_table_free(&taker->compiles);
}
