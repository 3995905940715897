/* Gathers the samples of each block and instruction. */
#include "profile/annotation.h"

#include "base/radix.h"

static bool have_same_layout(const struct jp_block *left, const struct jp_block *right)
{
    const struct jp_code *a = &left->code;
    const struct jp_code *b = &right->code;
    /* Host bytes hold distances to other code, so they differ from copy to copy. With a guest table
     * they need not be compared. */
    bool same_code = a->guest_rows.size ? jp_span_equal(a->guest_bytes, b->guest_bytes)
                                        : jp_span_equal(a->bytes, b->bytes) &&
                                              (a->bytes.size || a->start == b->start);
    return same_code && left->function == right->function && left->tier == right->tier &&
           a->size == b->size && a->guest_pc == b->guest_pc &&
           !((a->flags ^ b->flags) & JP_CODE_COLD) && jp_span_equal(a->name, b->name) &&
           jp_span_equal(a->guest_rows, b->guest_rows) && jp_span_equal(a->lines, b->lines);
}

static uint64_t hash_of_layout(const struct jp_block *block)
{
    const struct jp_code *code = &block->code;
    uint64_t hash = code->guest_rows.size
                        ? jp_hash_mix(jp_hash(code->guest_rows), jp_hash(code->guest_bytes))
                    : code->bytes.size ? jp_hash(code->bytes)
                                       : code->start;
    return jp_hash_mix(jp_hash_mix(jp_hash_mix(hash, code->guest_pc), code->size), block->tier);
}

static void find_copies(struct jp_annotator *annotator)
{
    const struct jp_profile *profile = annotator->profile;
    struct jp_table by_layout = {0};
    for (uint32_t i = 0; i < profile->blocks.count; i++) {
        const struct jp_block *block = profile->blocks.items[i];
        uint32_t first = jp_intern(&by_layout, hash_of_layout(block), block->function, i);
        if (!have_same_layout(profile->blocks.items[first], block))
            first = i;
        annotator->first_copy[i] = first;
        annotator->copies[first]++;
    }
    jp_table_free(&by_layout);
}

static void index_places(struct jp_annotator *annotator)
{
    const struct jp_profile *profile = annotator->profile;
    for (uint32_t i = 0; i < profile->places.count; i++) {
        const struct jp_place *place = &profile->places.items[i];
        annotator->callees[i] = JP_NONE;
        if (place->block != JP_NONE)
            JP_PUSH(&annotator->places,
                    (struct jp_block_place){annotator->first_copy[place->block], place->offset, i});
    }
    jp_must(JP_RADIX_SORT(&annotator->places, offset) && JP_RADIX_SORT(&annotator->places, block));
}

static void index_landings(struct jp_annotator *annotator)
{
    const struct jp_profile *profile = annotator->profile;
    for (size_t i = 0; i < profile->blocks.count; i++) {
        const struct jp_block *block = profile->blocks.items[i];
        enum jp_kind kind = profile->functions.items[block->function].kind;
        if (kind == JP_KIND_DISPATCHER || kind == JP_KIND_STUB || block->code.flags & JP_CODE_COLD)
            JP_PUSH(&annotator->landings, (struct jp_landing){block->code.start, block});
    }
    jp_must(JP_RADIX_SORT(&annotator->landings, start));
}

/* The state of one pass over the tree of stacks. */
struct pass {
    struct jp_annotator *annotator;
    uint32_t counter;
    uint32_t *seen_in; /* by block: the last stack, plus one, that it was found in */
    struct jp_table call_index;
    JP_ARRAY(uint64_t) call_weights; /* by pair of a place and a callee */
    uint64_t *callee_weights;        /* by place: of its callee so far */
};

static void count_call(struct pass *pass, uint32_t place, uint32_t callee, uint64_t weight)
{
    uint32_t call = jp_intern(&pass->call_index, place, callee, pass->call_weights.count);
    if (call == pass->call_weights.count)
        JP_PUSH(&pass->call_weights, 0);
    pass->call_weights.items[call] += weight;
    if (pass->call_weights.items[call] > pass->callee_weights[place]) {
        pass->callee_weights[place] = pass->call_weights.items[call];
        pass->annotator->callees[place] = callee;
    }
}

static void count_stack(struct pass *pass, uint32_t stack, uint64_t weight)
{
    struct jp_annotator *annotator = pass->annotator;
    const struct jp_profile *profile = annotator->profile;
    size_t counters = profile->counters.count;
    uint32_t callee = JP_NONE;
    for (uint32_t node = stack; node != JP_NONE; node = profile->nodes.items[node].parent) {
        uint32_t index = profile->nodes.items[node].place;
        const struct jp_place *place = &profile->places.items[index];
        uint32_t block = place->block == JP_NONE ? JP_NONE : annotator->first_copy[place->block];
        if (block != JP_NONE && pass->seen_in[block] != stack + 1) {
            pass->seen_in[block] = stack + 1;
            struct jp_heat *heat = &annotator->place_heat[index * counters + pass->counter];

            if (node == stack) {
                heat->self += weight;
            } else {
                heat->calls += weight;
                /* An interrupt or a fault enters the kernel from any instruction. */
                if (profile->functions.items[callee].kind != JP_KIND_KERNEL)
                    count_call(pass, index, callee, weight);
            }
        }
        callee = place->function;
    }
}

static void count_samples(struct jp_annotator *annotator)
{
    const struct jp_profile *profile = annotator->profile;
    struct pass pass = {.annotator = annotator,
                        .callee_weights = jp_alloc(profile->places.count, sizeof(uint64_t))};
    for (; pass.counter < profile->counters.count; pass.counter++) {
        uint64_t *weights = jp_profile_node_weights(profile, pass.counter);
        pass.seen_in = jp_alloc(profile->blocks.count, sizeof *pass.seen_in);
        for (uint32_t node = 0; node < profile->nodes.count; node++) {
            if (weights[node])
                count_stack(&pass, node, weights[node]);
        }
        free(pass.seen_in);
        free(weights);
    }
    jp_table_free(&pass.call_index);
    JP_ARRAY_FREE(&pass.call_weights);
    free(pass.callee_weights);
}

void jp_annotator_init(struct jp_annotator *annotator, const struct jp_profile *profile)
{
    size_t places = profile->places.count;
    size_t blocks = profile->blocks.count;
    *annotator = (struct jp_annotator){
        .profile = profile,
        .place_heat = jp_alloc(places * profile->counters.count, sizeof(struct jp_heat)),
        .callees = jp_alloc(places, sizeof(uint32_t)),
        .first_copy = jp_alloc(blocks, sizeof(uint32_t)),
        .copies = jp_alloc(blocks, sizeof(uint32_t)),
    };
    find_copies(annotator);
    index_places(annotator);
    index_landings(annotator);
    count_samples(annotator);
}

void jp_annotator_free(struct jp_annotator *annotator)
{
    free(annotator->place_heat);
    free(annotator->callees);
    free(annotator->first_copy);
    free(annotator->copies);
    JP_ARRAY_FREE(&annotator->places);
    JP_ARRAY_FREE(&annotator->landings);
}
