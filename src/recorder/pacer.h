/* Puts the recorder to sleep between its rounds, and stamps perf map lines as closely as it can. */
#ifndef JP_RECORDER_PACER_H
#define JP_RECORDER_PACER_H

#include "recorder/follower.h"

struct jp_pacer {
    struct jp_follower *follower;
    int statistics;       /* the scheduler's, for this thread; or -1 */
    uint64_t quiet_until; /* no map had changed unseen before this time */
    unsigned wakes;       /* for maps, in this round */
};

void jp_pacer_init(struct jp_pacer *pacer, struct jp_follower *follower);

/* Reads perf maps as they change, until the deadline, until one of the two descriptors is readable,
 * or until the follower wants a round. Returns a time up to which every new file has been noticed.
 */
uint64_t jp_pacer_wait(struct jp_pacer *pacer, uint64_t deadline, int engine_fd, int signal_fd);

void jp_pacer_free(struct jp_pacer *pacer);

#endif
