/* Records a command, or a running process, from outside. */
#ifndef JP_RECORDER_RECORDER_H
#define JP_RECORDER_RECORDER_H

#include "profile/load.h"
#include "recorder/engine.h"
#include "recorder/supervisor.h"

struct jp_record_options {
    const char *output;
    char *const *command; /* ends with NULL; or NULL to attach to `pid` */
    uint32_t pid;
    uint64_t duration; /* 0: until the process ends, or Ctrl-C */
    bool ask_runtimes; /* through the command's environment */
    struct jp_sampling sampling;
    struct jp_load_options symbols;
};

/* Writes the recording, and adds it to `profile`. An earlier file of that name is replaced only
 * once the command has started. `ending` is set even on failure: if the command cannot be run, its
 * status is 127 or 126, as in a shell. */
int jp_record(const struct jp_record_options *options, struct jp_profile *profile,
              struct jp_ending *ending, struct jp_error *error);

#endif
