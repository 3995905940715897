/* All the generated code of one process at one time. A profile keeps only the blocks that were
 * sampled, so this replays the input's code events. */
#ifndef JP_PROFILE_OCCUPANCY_H
#define JP_PROFILE_OCCUPANCY_H

#include "import/input.h"
#include "profile/profile.h"

struct jp_moment {
    uint32_t pid;  /* 0: the process with the most samples in generated code */
    uint64_t time; /* since the run began; UINT64_MAX: its end, before any teardown */
};

struct jp_occupant {
    uint64_t start, size;
    uint32_t name;
    bool is_ambiguous; /* another name may have held it then */
};

struct jp_occupancy {
    uint32_t pid;
    JP_ARRAY(struct jp_occupant) list; /* by address, without overlaps */
    struct jp_strings names;
    size_t ambiguous; /* how many of the list are */
    size_t late;      /* lines of the runtime's own map that arrived after the time */
};

/* `profile` holds just this input, and the time is within its run. Free the result in any case. */
int jp_occupancy_find(struct jp_occupancy *occupancy, const struct jp_profile *profile,
                      struct jp_input *input, struct jp_moment moment, struct jp_error *error);
void jp_occupancy_free(struct jp_occupancy *occupancy);

#endif
