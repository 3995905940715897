/* Opens and closes handles, and switches outputs. */
#ifndef JP_ANNOUNCE_CONTROL_H
#define JP_ANNOUNCE_CONTROL_H

#include "announce/tap.h"

#include <jitprof/jitprof.h>

/* jitprof_open, without the lock. `sampling` may be NULL. */
int jp_open(struct jitprof **handle, const struct jitprof_options *options,
            enum jp_code_source source, const struct jp_sampling *sampling);

/* jitprof_output_path, under the lock. */
int jp_copy_output_path(uint32_t output, char *path, size_t size);

/* Under the lock, in a forked child, which has lost the sampler's thread. */
void jp_control_after_fork(void);

/* Without the lock, once that child has opened a recording of its own. */
void jp_control_resume_sampling(void);

#endif
