/* Starts the command in two steps, so that sampling can be set up before its first instruction. */
#ifndef JP_RECORDER_LAUNCH_H
#define JP_RECORDER_LAUNCH_H

#include "base/error.h"
#include "recorder/environment.h"

#include <signal.h>

struct jp_launch {
    const char *program;
    int pid; /* 0 once it has been waited for */
    int channel;
};

/* Forks a child that waits. It will have the signal mask `mask`, and all else as this process has
 * it now. */
int jp_launch_prepare(struct jp_launch *launch, char *const *command, const sigset_t *mask,
                      struct jp_error *error);

/* Lets the child exec. If it cannot, errno is the cause. */
int jp_launch_start(struct jp_launch *launch, const struct jp_environment *environment,
                    struct jp_error *error);

/* Ends a child that was never started. */
void jp_launch_cancel(struct jp_launch *launch);

#endif
