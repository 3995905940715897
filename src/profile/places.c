#include "profile/places.h"

#include "profile/guest_names.h"

#include <stdio.h>

struct jp_known_places {
    struct jp_frame_places places;
    struct jp_period holds; /* while the guest symbols stay the same */
};

/* Looks up every instruction of the block, so that a finished recording can annotate all of it. */
static void name_guest_rows(const struct jp_profile *profile, const struct jp_block *block)
{
    struct jp_cursor table = jp_cursor_of(block->code.guest_rows);
    struct jp_line line;
    for (struct jp_guest_row row = {.guest_pc = block->code.guest_pc};
         jp_guest_row_next(&table, &row);)
        jp_guest_name(profile, jp_block_scope(profile, block), row.guest_pc, &line);
}

static enum jp_kind kind_of_code(enum jp_code_kind kind)
{
    if (kind == JP_CODE_GUEST)
        return JP_KIND_GUEST;
    return kind == JP_CODE_STUB ? JP_KIND_STUB : JP_KIND_DISPATCHER;
}

static void adopt_generated(struct jp_profile *profile, struct jp_block *block)
{
    struct jp_block_facts facts = jp_block_facts(&block->code);
    char tier[32];
    snprintf(tier, sizeof tier, "tier %u", block->code.tier);
    block->tier = jp_profile_string(profile, block->code.tier ? jp_span_of(tier) : facts.tier);
    if (facts.has_guest_pc) {
        block->code.flags |= JP_CODE_HAS_GUEST_PC;
        block->code.guest_pc = facts.guest_pc;
    }
    enum jp_kind kind = kind_of_code(facts.kind);
    struct jp_line line;
    const char *symbol =
        facts.has_guest_pc && kind == JP_KIND_GUEST
            ? jp_guest_name(profile,
                            (struct jp_guest_scope){block->run, block->pid, facts.module,
                                                    block->sampled_at, NULL},
                            facts.guest_pc, &line)
            : NULL;
    block->function = jp_profile_function(profile, symbol ? jp_span_of(symbol) : facts.function,
                                          facts.module, kind);
    if (profile->guest_names)
        name_guest_rows(profile, block);
}

static void adopt(struct jp_profile *profile, struct jp_block *block, uint64_t time)
{
    if (block->function != JP_NONE)
        return;
    block->index = (uint32_t)profile->blocks.count;
    block->run = (uint32_t)profile->runs.count - 1;
    block->sampled_at = time;
    JP_PUSH(&profile->blocks, block);
    if (block->is_native)
        block->function = jp_profile_function(profile, block->code.name,
                                              jp_span_basename(block->code.module), JP_KIND_NATIVE);
    else
        adopt_generated(profile, block);
}

static void set_line(struct jp_profile *profile, struct jp_place *place, struct jp_line line)
{
    if (line.line) {
        place->file = jp_profile_string(profile, line.file);
        place->line = line.line;
    }
}

/* Sets the place's guest address, and returns where the straight run of guest code that holds it
 * begins. A block may follow a call or a jump, so its table decides. */
static uint64_t find_guest_pc(const struct jp_code *code, struct jp_place *place)
{
    uint64_t run_start = place->guest_pc = code->guest_pc, next = code->guest_pc;
    place->has_guest_pc = true;
    struct jp_cursor table = jp_cursor_of(code->guest_rows);
    for (struct jp_guest_row row = {.guest_pc = code->guest_pc};
         jp_guest_row_next(&table, &row) && row.offset <= place->offset;) {
        if (row.guest_pc < run_start || row.guest_pc > next)
            run_start = next = row.guest_pc;
        next = JP_MAX(next, row.guest_pc + row.guest_size);
        place->guest_pc = row.guest_pc;
    }
    return run_start;
}

static void add_guest_facts(struct jp_places *places, const struct jp_block *block,
                            struct jp_place *place)
{
    struct jp_profile *profile = places->trace->profile;
    uint64_t run_start = find_guest_pc(&block->code, place);
    if (profile->functions.items[block->function].kind != JP_KIND_GUEST)
        return;
    struct jp_guest_scope scope = jp_block_scope(profile, block);
    scope.time = places->time;
    scope.holds = &places->guest_holds;
    struct jp_line line, unused;
    const char *symbol = jp_guest_name(profile, scope, place->guest_pc, &line);
    /* Code without a symbol is no part of the named function whose block followed a call to it. */
    if (symbol || (run_start != block->code.guest_pc &&
                   jp_guest_name(profile, scope, block->code.guest_pc, &unused)))
        place->function = jp_guest_function(profile, scope, symbol, run_start);
    /* Without a table, the symbols' line is only that of the block's start. */
    if (block->code.guest_rows.size || !place->line)
        set_line(profile, place, line);
}

static uint32_t add_place(struct jp_profile *profile, struct jp_place place)
{
    JP_PUSH(&profile->places, place);
    return (uint32_t)profile->places.count - 1;
}

static struct jp_frame_places place_in_block(struct jp_places *places, struct jp_block *block,
                                             struct jp_place place)
{
    struct jp_profile *profile = places->trace->profile;
    adopt(profile, block, places->time);
    place.block = block->index;
    place.function = block->function;
    struct jp_place outer = place;
    struct jp_line line = jp_line_at(block->code.lines, place.offset);
    set_line(profile, &place, line);
    if (block->code.flags & JP_CODE_HAS_GUEST_PC) {
        add_guest_facts(places, block, &place);
    } else if (!block->is_native && line.line) {
        struct jp_block_facts facts = jp_block_facts(&block->code);
        struct jp_span inlined = jp_inlining_find(places->inlining, &facts, line);
        if (inlined.size)
            place.function = jp_profile_function(profile, inlined, line.file, JP_KIND_GUEST);
        else if (jp_lies_outside(&facts, line))
            jp_profile_note(profile,
                            "Some optimised code has functions inlined that V8 does not identify, "
                            "and their time is the caller's. --by line shows where they are; node "
                            "--no-turbo-inlining keeps them apart, at a cost in speed.");
        if (place.function != outer.function)
            return (struct jp_frame_places){add_place(profile, place), add_place(profile, outer)};
    }
    return (struct jp_frame_places){add_place(profile, place), JP_NONE};
}

static uint32_t function_of_gap(struct jp_profile *profile, const struct jp_site *site,
                                enum jp_gap gap)
{
    struct jp_span none = {0};
    if (gap == JP_GAP_AMBIGUOUS)
        return jp_profile_function(profile, jp_span_of("[ambiguous]"), none, JP_KIND_AMBIGUOUS);
    if (gap != JP_GAP_NO_SYMBOL)
        return jp_profile_function(
            profile,
            jp_span_of(gap == JP_GAP_UNMAPPED ? "[unknown address]" : "[unnamed generated code]"),
            none, JP_KIND_UNNAMED);
    struct jp_span module = jp_span_basename(site->mapping->path);
    char *name = jp_format("[unnamed in %.*s]", JP_SPAN_ARGS(module));
    uint32_t function = jp_profile_function(profile, jp_span_of(name), module, JP_KIND_NATIVE);
    free(name);
    return function;
}

static void note_rivals(struct jp_places *places, const struct jp_answer *answer)
{
    struct jp_profile *profile = places->trace->profile;

    if (!places->has_noted_rivals)
        jp_profile_note(profile, "An ambiguous sample ran, for example, \"%.*s\" or \"%.*s\".",
                        JP_SPAN_ARGS(jp_span_head(answer->rivals[0]->code.name, 200)),
                        JP_SPAN_ARGS(jp_span_head(answer->rivals[1]->code.name, 200)));
    places->has_noted_rivals = true;
}

static struct jp_frame_places make_places(struct jp_places *places, const struct jp_site *site,
                                          const struct jp_answer *answer)
{
    struct jp_place place = {
        .block = JP_NONE, .address = site->address, .is_late = answer->is_late};
    if (answer->block) {
        place.offset = site->address - answer->base;
        return place_in_block(places, answer->block, place);
    }
    struct jp_block *native =
        answer->rivals[0] ? NULL : jp_native_names_find(places->natives, site);
    if (native) {
        place.offset = site->address - site->mapping->bias - native->code.start;
        return place_in_block(places, native, place);
    }
    if (answer->rivals[0])
        place.gap = JP_GAP_AMBIGUOUS;
    else if (!site->mapping)
        place.gap = JP_GAP_UNMAPPED;
    else
        place.gap = jp_is_file_mapping(site->mapping) ? JP_GAP_NO_SYMBOL : JP_GAP_UNANNOUNCED;
    place.function = function_of_gap(places->trace->profile, site, place.gap);
    return (struct jp_frame_places){add_place(places->trace->profile, place), JP_NONE};
}

struct jp_frame_places jp_places_find(struct jp_places *places, uint32_t site, uint64_t time,
                                      struct jp_period *holds)
{
    struct jp_answer answer = jp_claims_find(places->claims, site, time);
    jp_period_narrow(holds, answer.holds);
    if (answer.rivals[0])
        note_rivals(places, &answer);
    uint64_t key =
        jp_hash_mix(jp_hash_mix(0, answer.base),
                    (uintptr_t)answer.block + answer.is_late + (answer.rivals[0] ? 2 : 0));
    uint32_t index = jp_intern(&places->by_site, key, site, places->known.count);
    if (index == places->known.count)
        JP_PUSH(&places->known, (struct jp_known_places){.holds = JP_NEVER});
    struct jp_known_places *known = &places->known.items[index];
    if (!jp_period_has(known->holds, time)) {
        places->time = time;
        places->guest_holds = JP_ALWAYS;
        known->places = make_places(places, &places->trace->sites.items[site], &answer);
        known->holds = places->guest_holds;
    }
    jp_period_narrow(holds, known->holds);
    return known->places;
}

void jp_places_free(struct jp_places *places)
{
    free(places->known.items);
    jp_table_free(&places->by_site);
}
