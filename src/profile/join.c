#include "profile/join.h"

#include "profile/guest_names.h"

struct landmark {
    uint64_t guest_pc;
    const struct jp_block *block;
};

/* A place or a node, while the guest symbols stay the same. */
struct known {
    uint32_t index;
    struct jp_period holds;
};

struct jp_joiner {
    const struct jp_trace *trace;
    JP_ARRAY(struct landmark) blocks; /* by guest address */
    JP_ARRAY(struct known) known;
    struct jp_table places; /* in `known`, by guest address and thread */
    struct jp_table joined; /* likewise */
    uint64_t time;          /* of the join that is being made */
    struct jp_period holds;
    uint32_t cut_place;
    JP_ARRAY(uint32_t) path, calls; /* innermost first */
};

static int compare_landmarks(const void *a, const void *b)
{
    return JP_ORDER(((const struct landmark *)a)->guest_pc, ((const struct landmark *)b)->guest_pc);
}

struct jp_joiner *jp_joiner_new(const struct jp_trace *trace, size_t first_block)
{
    struct jp_joiner *joiner = jp_alloc(1, sizeof *joiner);
    *joiner = (struct jp_joiner){.trace = trace, .cut_place = JP_NONE};
    for (size_t i = first_block; i < trace->profile->blocks.count; i++) {
        const struct jp_block *block = trace->profile->blocks.items[i];
        if (block->code.flags & JP_CODE_HAS_GUEST_PC)
            JP_PUSH(&joiner->blocks, (struct landmark){block->code.guest_pc, block});
    }
    JP_SORT(&joiner->blocks, compare_landmarks);
    return joiner;
}

/* Unless the thread said, a call is in the module of the nearest sampled block. */
static struct jp_span module_of(const struct jp_joiner *joiner, const struct jp_guest_node *call)
{
    const struct jp_profile *profile = joiner->trace->profile;
    uint32_t stated = jp_table_get(&joiner->trace->guest_modules, call->thread, 0);
    if (stated != JP_NONE || joiner->blocks.count == 0)
        return jp_profile_text(profile, stated == JP_NONE ? 0 : stated);
    size_t above = JP_COUNT_BELOW(&joiner->blocks, guest_pc, call->pc);
    const struct landmark *low = &joiner->blocks.items[above ? above - 1 : 0];
    const struct landmark *high = &joiner->blocks.items[JP_MIN(above, joiner->blocks.count - 1)];
    return jp_block_scope(
               profile, (call->pc - low->guest_pc <= high->guest_pc - call->pc ? low : high)->block)
        .module;
}

static uint32_t entry_for(struct jp_joiner *joiner, struct jp_table *table, uint64_t key,
                          uint32_t subkey)
{
    uint32_t entry = jp_intern(table, key, subkey, joiner->known.count);
    if (entry == joiner->known.count)
        JP_PUSH(&joiner->known, (struct known){.holds = JP_NEVER});
    return entry;
}

static struct known make_place(struct jp_joiner *joiner, const struct jp_guest_node *call)
{
    struct jp_profile *profile = joiner->trace->profile;
    struct known made = {(uint32_t)profile->places.count, JP_ALWAYS};
    const struct jp_thread *thread = &profile->threads.items[call->thread];
    struct jp_guest_scope scope = {thread->run, thread->pid, module_of(joiner, call), joiner->time,
                                   &made.holds};
    struct jp_line line;
    const char *symbol = jp_guest_name(profile, scope, call->pc, &line);
    uint32_t function = jp_guest_function(profile, scope, symbol, call->pc);
    JP_PUSH(&profile->places, (struct jp_place){.function = function,
                                                .block = JP_NONE,
                                                .has_guest_pc = true,
                                                .guest_pc = call->pc,
                                                .file = jp_profile_string(profile, line.file),
                                                .line = line.line});
    return made;
}

static uint32_t place_of_call(struct jp_joiner *joiner, const struct jp_guest_node *call)
{
    uint32_t entry = entry_for(joiner, &joiner->places, call->pc, call->thread);
    struct known *known = &joiner->known.items[entry];
    if (!jp_period_has(known->holds, joiner->time))
        *known = make_place(joiner, call);
    jp_period_narrow(&joiner->holds, known->holds);
    return known->index;
}

static uint32_t add_calls(struct jp_joiner *joiner, uint32_t node, uint32_t innermost, bool is_cut)
{
    struct jp_profile *profile = joiner->trace->profile;
    const struct jp_guest_node *calls = joiner->trace->guest_nodes.items;
    joiner->calls.count = 0;
    for (uint32_t call = innermost; call != JP_NONE; call = calls[call].parent)
        JP_PUSH(&joiner->calls, call);
    for (size_t i = joiner->calls.count; i-- > 0;)
        node =
            jp_profile_node(profile, node, place_of_call(joiner, &calls[joiner->calls.items[i]]));
    if (!is_cut)
        return node;
    if (joiner->cut_place == JP_NONE)
        joiner->cut_place =
            jp_profile_symbolic_place(profile, "[missing guest calls]", JP_KIND_CUT);
    return jp_profile_node(profile, node, joiner->cut_place);
}

/* The guest calls go just outside the generated code that the owner entered, or else just inside
 * the owner. They replace the generated frames outside the innermost guest block, which show the
 * same calls or a dispatcher. */
static uint32_t make_join(struct jp_joiner *joiner, const struct jp_join *join, uint32_t host,
                          bool is_cut)
{
    struct jp_profile *profile = joiner->trace->profile;
    joiner->path.count = 0;
    size_t generated = 0, guest = 0; /* counts of frames up to and including each */
    uint32_t outside = host, outside_generated = JP_NONE;
    while (outside != JP_NONE && joiner->path.count < join->owner) {
        enum jp_kind kind = jp_node_function(profile, outside)->kind;
        if (kind == JP_KIND_CUT)
            break;
        JP_PUSH(&joiner->path, profile->nodes.items[outside].place);
        outside = profile->nodes.items[outside].parent;
        if (kind != JP_KIND_NATIVE) {
            generated = joiner->path.count;
            outside_generated = outside;
        }
        if (kind == JP_KIND_GUEST && !guest)
            guest = joiner->path.count;
    }
    /* Generated code pushes a call before it jumps, and meanwhile is not its own caller. */
    uint32_t calls = join->guest;
    const struct jp_place *running =
        guest ? &profile->places.items[joiner->path.items[guest - 1]] : NULL;
    if (running && running->has_guest_pc &&
        running->guest_pc == joiner->trace->guest_nodes.items[calls].pc && !is_cut)
        calls = joiner->trace->guest_nodes.items[calls].parent;
    uint32_t node = add_calls(joiner, generated ? outside_generated : outside, calls, is_cut);
    for (size_t i = guest ? guest : generated ? generated : joiner->path.count; i-- > 0;)
        node = jp_profile_node(profile, node, joiner->path.items[i]);
    return node;
}

uint32_t jp_join(struct jp_joiner *joiner, const struct jp_join *join, uint32_t host, bool is_cut,
                 uint64_t time)
{
    uint32_t entry = entry_for(joiner, &joiner->joined, (uint64_t)host << 32 | join->guest,
                               join->owner * 2 + is_cut);
    if (!jp_period_has(joiner->known.items[entry].holds, time)) {
        joiner->time = time;
        joiner->holds = JP_ALWAYS;
        uint32_t node = make_join(joiner, join, host, is_cut);
        joiner->known.items[entry] = (struct known){node, joiner->holds};
    }
    return joiner->known.items[entry].index;
}

void jp_joiner_free(struct jp_joiner *joiner)
{
    free(joiner->blocks.items);
    free(joiner->known.items);
    free(joiner->path.items);
    free(joiner->calls.items);
    jp_table_free(&joiner->places);
    jp_table_free(&joiner->joined);
    free(joiner);
}
