/* One output. Its functions run under the lock, with checked arguments and clean text. Those that
 * return a status explain a failure in jp_state.error; the output is then stopped. */
#ifndef JP_ANNOUNCE_OUTPUT_H
#define JP_ANNOUNCE_OUTPUT_H

#include "announce/state.h"

struct jp_output {
    /* The events for `accept`. Without MOVE, a block that moves is retired and announced again. */
    uint32_t types;
    const char *path; /* of its file, while it is on */

    /* After a failure there is nothing to stop. */
    int (*start)(struct jp_output *output);
    /* `serial` numbers the block of a CODE or MOVE event. */
    int (*accept)(struct jp_output *output, const struct jp_event *event, uint64_t serial);
    void (*stop)(struct jp_output *output);

    /* The rest are optional. */
    void (*retire)(uint64_t start, uint64_t serial); /* a block is removed or overwritten */
    int (*flush)(void);                              /* ends each call that changed code */
    void (*disown)(struct jp_output *output); /* in a forked child: lets go of the parent's file */
    void (*finish)(void);                     /* at exit, after `stop`, whether it was on or not */
};

extern struct jp_output jp_perfmap_output, jp_jitdump_output, jp_vtune_output, jp_gdb_output,
    jp_watch_output;

#endif
