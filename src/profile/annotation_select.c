/* Finds the blocks that a user means by a name. */
#include "events/tables.h"
#include "profile/annotation.h"

#define LISTED_MATCHES 5

/* Tells whether a place in a block is wanted. */
typedef bool place_test(const struct jp_profile *profile, const struct jp_place *place,
                        const void *wanted);

static struct jp_span function_name(const struct jp_profile *profile, uint32_t function)
{
    return jp_profile_text(profile, profile->functions.items[function].name);
}

static struct jp_heat heat_of(const struct jp_annotator *annotator, uint32_t place,
                              uint32_t counter)
{
    return annotator->place_heat[place * annotator->profile->counters.count + counter];
}

static int by_heat(const void *left, const void *right)
{
    const struct jp_selected *a = left;
    const struct jp_selected *b = right;
    int order = JP_ORDER(jp_heat_total(b->heat), jp_heat_total(a->heat));
    return order ? order : JP_ORDER(a->block, b->block);
}

static struct jp_selection select_places(const struct jp_annotator *annotator, uint32_t counter,
                                         place_test *test, const void *wanted)
{
    const struct jp_profile *profile = annotator->profile;
    struct jp_selection selection = {0};
    for (size_t i = 0; i < annotator->places.count; i++) {
        const struct jp_block_place *entry = &annotator->places.items[i];
        struct jp_heat heat = heat_of(annotator, entry->place, counter);
        if (!jp_heat_total(heat) || !test(profile, &profile->places.items[entry->place], wanted))
            continue;
        if (!selection.blocks.count || JP_LAST(&selection.blocks).block != entry->block)
            JP_PUSH(&selection.blocks, (struct jp_selected){.block = (uint32_t)entry->block});
        JP_LAST(&selection.blocks).heat.self += heat.self;
        JP_LAST(&selection.blocks).heat.calls += heat.calls;
    }
    JP_SORT(&selection.blocks, by_heat);
    return selection;
}

static bool is_in_function(const struct jp_profile *profile, const struct jp_place *place,
                           const void *function)
{
    (void)profile;
    return place->function == *(const uint32_t *)function;
}

static bool has_function_name(const struct jp_profile *profile, const struct jp_place *place,
                              const void *name)
{
    return jp_span_is(function_name(profile, place->function), name);
}

/* Also the function of the block's entry, whose own instructions may have had no samples. */
static bool has_block_name(const struct jp_profile *profile, const struct jp_place *place,
                           const void *name)
{
    const struct jp_block *block = profile->blocks.items[place->block];
    return jp_span_is(block->code.name, name) ||
           jp_span_is(function_name(profile, block->function), name);
}

/* Finds "EE_loop" by the name that its author gave it. */
static bool has_part_of_block_name(const struct jp_profile *profile, const struct jp_place *place,
                                   const void *part)
{
    struct jp_span name = profile->blocks.items[place->block]->code.name;
    return name.size && memmem(name.data, name.size, part, strlen(part));
}

static bool holds_address(const struct jp_profile *profile, const struct jp_place *place,
                          const void *wanted)
{
    uint64_t address = *(const uint64_t *)wanted;
    const struct jp_block *block = profile->blocks.items[place->block];
    const struct jp_code *code = &block->code;
    if (address - (place->address - place->offset) < code->size ||
        (code->flags & JP_CODE_HAS_GUEST_PC && code->guest_pc == address))
        return true;
    struct jp_cursor rows = jp_cursor_of(code->guest_rows);
    for (struct jp_guest_row row = {.guest_pc = code->guest_pc}; jp_guest_row_next(&rows, &row);) {
        if (address - row.guest_pc < JP_MAX(row.guest_size, 1))
            return true;
    }
    return false;
}

struct jp_selection jp_select_function(const struct jp_annotator *annotator, uint32_t function,
                                       uint32_t counter)
{
    struct jp_selection selection = select_places(annotator, counter, is_in_function, &function);
    selection.title = function_name(annotator->profile, function);
    return selection;
}

struct candidate {
    uint32_t function;
    bool is_generated;
    struct jp_heat heat;
};

struct candidates {
    JP_ARRAY(struct candidate) list;
};

static int by_promise(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    if (a->is_generated != b->is_generated)
        return JP_ORDER(b->is_generated, a->is_generated);
    if (a->heat.self != b->heat.self)
        return JP_ORDER(b->heat.self, a->heat.self);
    return JP_ORDER(a->function, b->function);
}

/* The functions with samples in blocks whose names hold `part`; the most likely first. */
static struct candidates find_candidates(const struct jp_annotator *annotator, const char *part,
                                         uint32_t counter)
{
    const struct jp_profile *profile = annotator->profile;
    struct jp_heat *heat = jp_alloc(profile->functions.count, sizeof *heat);
    for (size_t i = 0; i < annotator->places.count; i++) {
        uint32_t place = annotator->places.items[i].place;
        struct jp_heat *sum = &heat[profile->places.items[place].function];
        sum->self += heat_of(annotator, place, counter).self;
        sum->calls += heat_of(annotator, place, counter).calls;
    }
    struct candidates found = {0};
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        bool is_generated = heat[i].self && profile->functions.items[i].kind == JP_KIND_GUEST;
        if (jp_heat_total(heat[i]) && strcasestr(function_name(profile, i).data, part))
            JP_PUSH(&found.list, (struct candidate){i, is_generated, heat[i]});
    }
    JP_SORT(&found.list, by_promise);
    free(heat);
    return found;
}

/* "step" means "step(int)" rather than "step_all()". Leaves the list alone if no name is so. */
static void prefer_whole_names(const struct jp_profile *profile, const char *name,
                               struct candidates *found)
{
    size_t kept = 0;
    JP_EACH (candidate, &found->list) {
        struct jp_span rest = function_name(profile, candidate->function);
        if (jp_take_prefix(&rest, name) && jp_span_starts(rest, "("))
            found->list.items[kept++] = *candidate;
    }
    found->list.count = kept ? kept : found->list.count;
}

static int refuse_several(const struct jp_profile *profile, const char *name,
                          const struct candidates *found, struct jp_error *error)
{
    struct jp_buffer names = {0};
    size_t count = found->list.count;
    for (size_t i = 0; i < JP_MIN(count, LISTED_MATCHES); i++)
        jp_put_format(&names, "%s'%.150s'", i ? ", " : "",
                      function_name(profile, found->list.items[i].function).data);
    int status = jp_fail(error, JITPROF_EINVAL, "'%s' matches %zu functions: %s%s", name, count,
                         jp_buffer_text(&names), count > LISTED_MATCHES ? ", ..." : "");
    jp_buffer_free(&names);
    return status;
}

static int refuse_missing(const char *name, struct jp_error *error)
{
    if (!name)
        return jp_fail(error, JITPROF_ENOENT, "no sample is in a known block or function");
    return jp_fail(error, JITPROF_ENOENT,
                   "no sampled function or block is called '%s'; `jitprof report` lists them",
                   name);
}

static int select_by_part(const struct jp_annotator *annotator, const char *name, uint32_t counter,
                          struct jp_selection *selection, struct jp_error *error)
{
    struct candidates found = find_candidates(annotator, name ? name : "", counter);
    if (name)
        prefer_whole_names(annotator->profile, name, &found);
    if (name && found.list.count == 0) {
        *selection = select_places(annotator, counter, has_part_of_block_name, name);
        selection->title = jp_span_of(name);
        return selection->blocks.count ? 0 : refuse_missing(name, error);
    }
    int status = 0;
    if (found.list.count == 0)
        status = refuse_missing(name, error);
    else if (found.list.count > 1 && name)
        status = refuse_several(annotator->profile, name, &found, error);
    else
        *selection = jp_select_function(annotator, found.list.items[0].function, counter);
    JP_ARRAY_FREE(&found.list);
    return status;
}

static bool is_function_name(const struct jp_profile *profile, const char *name)
{
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        if (jp_span_is(function_name(profile, i), name))
            return true;
    }
    return false;
}

int jp_select_name(const struct jp_annotator *annotator, const char *name, uint32_t counter,
                   struct jp_selection *selection, struct jp_error *error)
{
    if (!name)
        return select_by_part(annotator, NULL, counter, selection, error);
    *selection = select_places(annotator, counter, has_function_name, name);
    if (!selection->blocks.count)
        *selection = select_places(annotator, counter, has_block_name, name);
    struct jp_span rest = jp_span_of(name);
    uint64_t address;
    if (!selection->blocks.count && jp_take_hex(&rest, &address) && !rest.size)
        *selection = select_places(annotator, counter, holds_address, &address);
    selection->title = jp_span_of(name);
    if (selection->blocks.count)
        return 0;
    if (is_function_name(annotator->profile, name))
        return jp_fail(error, JITPROF_ENOENT, "'%s' has no sampled code of its own to list", name);
    return select_by_part(annotator, name, counter, selection, error);
}
