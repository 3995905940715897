#include "profile/tree.h"

struct twig {
    struct jp_branch branch;
    uint32_t parent; /* plus one; 0 for a root */
    uint32_t index;
};

struct grower {
    JP_ARRAY(struct twig) twigs;
    struct jp_table index;
    JP_ARRAY(uint32_t) path; /* functions, innermost first */
    bool *is_focus;          /* by function; NULL without a focus */
};

static void add_path(struct grower *grower, enum jp_direction direction, uint64_t weight)
{
    size_t count = grower->path.count;
    uint32_t parent = 0, depth = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t function = grower->path.items[direction == JP_CALLERS ? i : count - 1 - i];
        if (!parent && grower->is_focus && !grower->is_focus[function])
            continue;
        uint32_t twig = jp_intern(&grower->index, parent, function, grower->twigs.count);
        if (twig == grower->twigs.count)
            JP_PUSH(&grower->twigs,
                    (struct twig){{.function = function, .depth = depth}, parent, twig});
        struct jp_branch *branch = &grower->twigs.items[twig].branch;
        branch->total += weight;
        branch->self += i == (direction == JP_CALLERS ? 0 : count - 1) ? weight : 0;
        parent = twig + 1;
        depth++;
    }
}

static int compare_twigs(const void *left, const void *right)
{
    const struct twig *a = left, *b = right;
    if (a->parent != b->parent)
        return JP_ORDER(a->parent, b->parent);
    return a->branch.total != b->branch.total ? JP_ORDER(b->branch.total, a->branch.total)
                                              : JP_ORDER(a->index, b->index);
}

/* `first_child` gives, for each parent, where its children start among the sorted twigs. */
static void list_children(struct jp_tree *tree, const struct grower *grower,
                          const size_t *first_child, uint32_t parent)
{
    for (size_t i = first_child[parent];
         i < grower->twigs.count && grower->twigs.items[i].parent == parent; i++) {
        JP_PUSH(&tree->branches, grower->twigs.items[i].branch);
        list_children(tree, grower, first_child, grower->twigs.items[i].index + 1);
    }
}

void jp_tree_make(struct jp_tree *tree, const struct jp_profile *profile,
                  enum jp_direction direction, const char *focus)
{
    struct grower grower = {.is_focus =
                                focus ? jp_alloc(profile->functions.count, sizeof(bool)) : NULL};
    for (size_t i = 0; focus && i < profile->functions.count; i++)
        grower.is_focus[i] =
            strstr(jp_profile_text(profile, profile->functions.items[i].name).data, focus);

    uint64_t *weights = jp_profile_node_weights(profile, 0);
    for (uint32_t stack = 0; stack < profile->nodes.count; stack++) {
        grower.path.count = 0;
        for (uint32_t node = stack; weights[stack] && node != JP_NONE;
             node = profile->nodes.items[node].parent)
            JP_PUSH(&grower.path, jp_node_place(profile, node)->function);
        add_path(&grower, direction, weights[stack]);
    }
    free(weights);

    JP_SORT(&grower.twigs, compare_twigs);
    size_t *first_child = jp_alloc(grower.twigs.count + 1, sizeof *first_child);
    for (size_t i = grower.twigs.count; i-- > 0;)
        first_child[grower.twigs.items[i].parent] = i;
    *tree = (struct jp_tree){0};
    list_children(tree, &grower, first_child, 0);
    free(first_child);
    free(grower.twigs.items);
    free(grower.path.items);
    free(grower.is_focus);
    jp_table_free(&grower.index);
}
