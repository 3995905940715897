#include "profile/tree.h"

#include "base/radix.h"

/* The profile's stacks, merged by function. Parents precede their children. */
struct call {
    uint32_t function;
    uint32_t parent, first_child, next_sibling; /* or JP_NONE */
    uint32_t focus; /* the innermost call in focus from here outwards, or JP_NONE */
    uint64_t self, total;
};

/* Samples on their way along a branch, which have reached `call`. */
struct strand {
    uint32_t function, call;
    uint64_t self, total;
};

struct strands {
    JP_ARRAY(struct strand) list;
};

struct twig {
    struct jp_branch branch;
    struct strands onward;
};

struct grower {
    struct jp_tree *tree;
    enum jp_direction direction;
    double least;
    JP_ARRAY(struct call) calls; /* with room for one for each node */
};

static void add_call(struct grower *grower, uint32_t parent, uint32_t function, bool is_focus)
{
    uint32_t index = (uint32_t)grower->calls.count;
    struct call call = {function, parent, JP_NONE, JP_NONE, is_focus ? index : JP_NONE, 0, 0};
    if (parent != JP_NONE) {
        struct call *caller = &grower->calls.items[parent];
        call.focus = is_focus ? index : caller->focus;
        call.next_sibling = caller->first_child;
        caller->first_child = index;
    }
    grower->calls.items[grower->calls.count++] = call;
}

/* Without a focus, every function is in it. */
static void merge_stacks(struct grower *grower, const struct jp_profile *profile, const char *focus)
{
    bool *is_focus = jp_alloc(profile->functions.count, sizeof *is_focus);
    for (size_t i = 0; i < profile->functions.count; i++)
        is_focus[i] =
            !focus ||
            strstr(jp_profile_text(profile, profile->functions.items[i].name).data, focus);
    uint64_t *weights = jp_profile_node_weights(profile, 0);
    grower->calls.items = jp_alloc(profile->nodes.count, sizeof *grower->calls.items);
    uint32_t *call_of = jp_alloc(profile->nodes.count, sizeof *call_of);
    struct jp_table index = {0};
    for (uint32_t node = 0; node < profile->nodes.count; node++) {
        uint32_t parent = profile->nodes.items[node].parent,
                 function = jp_node_place(profile, node)->function;
        parent = parent == JP_NONE ? JP_NONE : call_of[parent];
        call_of[node] = jp_intern(&index, parent, function, grower->calls.count);
        if (call_of[node] == grower->calls.count)
            add_call(grower, parent, function, is_focus[function]);
        grower->calls.items[call_of[node]].self += weights[node];
    }
    for (size_t i = grower->calls.count; i-- > 0;) {
        struct call *call = &grower->calls.items[i];
        call->total += call->self;
        if (call->parent != JP_NONE)
            grower->calls.items[call->parent].total += call->total;
    }
    jp_table_free(&index);
    free(call_of);
    free(weights);
    free(is_focus);
}

static void add_strand(const struct grower *grower, struct strands *strands, uint32_t call,
                       uint64_t self, uint64_t total)
{
    if (call != JP_NONE && total)
        JP_PUSH(&strands->list,
                (struct strand){grower->calls.items[call].function, call, self, total});
}

static void advance(const struct grower *grower, const struct strand *strand,
                    struct strands *onward)
{
    const struct call *calls = grower->calls.items;
    if (grower->direction == JP_CALLERS) {
        add_strand(grower, onward, calls[strand->call].parent, 0, strand->total);
        return;
    }
    for (uint32_t child = calls[strand->call].first_child; child != JP_NONE;
         child = calls[child].next_sibling)
        add_strand(grower, onward, child, calls[child].self, calls[child].total);
}

static int compare_twigs(const void *left, const void *right)
{
    const struct jp_branch *a = left, *b = right;
    return a->total != b->total ? JP_ORDER(b->total, a->total) : JP_ORDER(a->function, b->function);
}

/* Lists a branch for each function among the strands, which it frees. Light branches are not grown,
 * since a tree of callers can have as many as all samples have frames. */
static void grow(struct grower *grower, struct strands *strands, uint32_t depth)
{
    JP_ARRAY(struct twig) twigs = {0};
    jp_must(JP_RADIX_SORT(&strands->list, function));
    const struct strand *items = strands->list.items;
    for (size_t first = 0, end = 0; first < strands->list.count; first = end) {
        struct twig twig = {.branch = {.function = items[first].function, .depth = depth}};
        for (; end < strands->list.count && items[end].function == items[first].function; end++) {
            twig.branch.self += items[end].self;
            twig.branch.total += items[end].total;
        }
        if ((double)twig.branch.total < grower->least) {
            grower->tree->left_out++;
            continue;
        }
        for (size_t i = first; i < end; i++)
            advance(grower, &items[i], &twig.onward);
        JP_PUSH(&twigs, twig);
    }
    JP_ARRAY_FREE(&strands->list);
    JP_SORT(&twigs, compare_twigs);
    JP_EACH (twig, &twigs) {
        JP_PUSH(&grower->tree->branches, twig->branch);
        grow(grower, &twig->onward, depth + 1);
    }
    free(twigs.items);
}

void jp_tree_make(struct jp_tree *tree, const struct jp_profile *profile,
                  const struct jp_tree_options *options)
{
    *tree = (struct jp_tree){0};
    double samples = profile->counters.count ? (double)profile->counters.items->samples : 0;
    struct grower grower = {.tree = tree,
                            .direction = options->direction,
                            .least = samples * options->least_share / 100};
    merge_stacks(&grower, profile, options->focus);
    struct strands roots = {0};
    for (uint32_t i = 0; i < grower.calls.count; i++) {
        const struct call *call = &grower.calls.items[i];
        if (options->direction == JP_CALLERS)
            add_strand(&grower, &roots, call->focus, call->focus == i ? call->self : 0, call->self);
        else if (call->focus == i &&
                 (call->parent == JP_NONE || grower.calls.items[call->parent].focus == JP_NONE))
            add_strand(&grower, &roots, i, call->self, call->total);
    }
    grow(&grower, &roots, 0);
    free(grower.calls.items);
}
