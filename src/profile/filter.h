/* Narrows a profile to some of its samples and marks, for every view alike. */
#ifndef JP_PROFILE_FILTER_H
#define JP_PROFILE_FILTER_H

#include "base/error.h"
#include "profile/profile.h"

struct jp_filter {
    /* Each is a thread id, or part of a thread's name in any case. None: all threads. */
    const char *const *threads;
    size_t thread_count;
    uint64_t from, until; /* since the start of each run; `until` is exclusive */
    /* Keep only guest frames, so that a helper's time is its guest caller's own. Other samples
     * become one frame each that names their activity. */
    bool guest_only;
};

/* Fails, with the threads that exist, if one of `threads` matches none. */
int jp_profile_filter(struct jp_profile *profile, const struct jp_filter *filter,
                      struct jp_error *error);

#endif
