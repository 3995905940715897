/* Puts the recorder to sleep between its rounds, and stamps perf map lines as closely as it can. */
#ifndef JP_RECORDER_PACER_H
#define JP_RECORDER_PACER_H

#include "recorder/follower.h"

struct jp_pacer {
    struct jp_follower *follower;
    int statistics;       /* the scheduler's, for this thread; or -1 */
    uint64_t now;         /* the follower has noticed all that happened before this time */
    uint64_t quiet_until; /* and the maps that it then found changed had not changed before this */
    uint64_t deadline;
    unsigned wakes; /* for files, since the deadline was set */
};

void jp_pacer_init(struct jp_pacer *pacer, struct jp_follower *follower);

/* Sleeps until the deadline, or until a file or one of the two descriptors has news, and lets the
 * follower notice. True if only perf maps want attention. */
bool jp_pacer_wait(struct jp_pacer *pacer, uint64_t deadline, int engine_fd, int signal_fd);

void jp_pacer_free(struct jp_pacer *pacer);

#endif
