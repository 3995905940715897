/* The guest's frames, from its marks, and what happened in the slowest of them. */
#ifndef JP_PROFILE_STUTTER_H
#define JP_PROFILE_STUTTER_H

#include "profile/profile.h"

struct jp_guest_frame {
    uint64_t number; /* frame N follows the Nth frame mark of its process */
    uint64_t start, duration;
    uint32_t thread; /* that marked its end */
    /* Set for the slowest only, over all threads of the process. */
    uint64_t usual_duration; /* the median of the process's frames */
    uint64_t compile_time, compiles;
    uint64_t flushes, invalidations;
    uint32_t flush_reason, invalidation_reason; /* the first of each */
    uint64_t sampled_time;                      /* that samples of the marking thread stand for */
    /* The innermost function whose total explains most of the delay, apart from compiling. */
    uint32_t function; /* or JP_NONE */
    uint64_t function_time;
};

struct jp_stutter {
    JP_ARRAY(struct jp_guest_frame) frames; /* the slowest first */
    size_t explained;                       /* how many of them are set in full */
    uint64_t median, percentile_99;
    bool has_several_processes;
};

void jp_stutter_find(struct jp_stutter *stutter, const struct jp_profile *profile, size_t most);

#endif
