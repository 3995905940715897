/* What the wrappers need of the preloaded sampler. */
#ifndef JP_PRELOAD_PRELOAD_H
#define JP_PRELOAD_PRELOAD_H

#include <stdbool.h>

struct jp_absence {
    bool is_ours; /* false in a child of vfork, which shares our state but not our thread */
    bool was_sampling;
    int cancel_state;
};

/* Between these two calls the process is without our thread. Both keep errno. */
struct jp_absence jp_step_aside(void);
void jp_step_back(struct jp_absence absence);

#endif
