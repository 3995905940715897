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
    size_t left_out; /* branches that were too light, not counting their children */
};

struct jp_tree_options {
    enum jp_direction direction;
    /* Optional: the roots are the functions whose name contains it, and only samples that pass
     * through one count. */
    const char *focus;
    double least_share; /* branches below this percentage of all samples are left out */
};

/* For the first counter. */
void jp_tree_make(struct jp_tree *tree, const struct jp_profile *profile,
                  const struct jp_tree_options *options);

#endif
