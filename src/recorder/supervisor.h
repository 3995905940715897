/* Decides when a recording ends, and stands in for a launched command towards whoever started us.
 */
#ifndef JP_RECORDER_SUPERVISOR_H
#define JP_RECORDER_SUPERVISOR_H

#include "base/error.h"
#include "recorder/follower.h"
#include "recorder/witness.h"

#include <signal.h>

/* How a launched command ended. All is 0 after attaching. */
struct jp_ending {
    int status;           /* to exit with */
    int signal;           /* that killed it, unless we sent it; or 0 */
    bool was_interrupted; /* by Ctrl-C at our terminal */
};

struct jp_supervisor {
    int fd;                 /* readable when a signal has come */
    sigset_t original_mask; /* for the command */
    struct jp_witness witness;
    uint32_t pid;
    bool is_launched, has_ended;
    bool saw_terminal_interrupt;
    struct jp_ending ending;
};

/* Holds back the signals that would end us. Call it before the command is forked. */
int jp_supervisor_open(struct jp_supervisor *supervisor, struct jp_error *error);

/* Call it after the fork, or when attaching. */
void jp_supervisor_watch(struct jp_supervisor *supervisor, uint32_t pid, bool is_launched);

/* Passes signals on. True once the process has ended or, when attached, the user has had enough. */
bool jp_supervisor_is_done(struct jp_supervisor *supervisor);

/* Ends a launched command whose time is up: politely, so that runtimes write their files, and after
 * a few seconds by force. */
void jp_supervisor_end_command(struct jp_supervisor *supervisor,
                               const struct jp_follower *follower);

void jp_supervisor_close(struct jp_supervisor *supervisor);

#endif
