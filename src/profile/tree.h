/* The tree of calls between functions, from the callers down or from the hot code up. */
#ifndef JP_PROFILE_TREE_H
#define JP_PROFILE_TREE_H

#include "profile/profile.h"

/* In the order of `--tree callees|callers`. */
enum jp_direction {
    JP_CALLEES,
    JP_CALLERS
};

struct jp_branch {
    uint32_t function;
    uint32_t depth; /* 0 for a root */
    uint64_t total;
    uint64_t self; /* of the samples whose path ends here */
};

struct jp_tree {
    JP_ARRAY(struct jp_branch) branches; /* each is followed by its children, the heaviest first */
};

/* For the first counter. With `focus`, the roots are the functions whose name contains it, and only
 * samples that pass through one count. */
void jp_tree_make(struct jp_tree *tree, const struct jp_profile *profile,
                  enum jp_direction direction, const char *focus);

#endif
