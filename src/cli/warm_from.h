/* `jitprof warm from`: warm-start entries for the blocks that a recording has samples in. */
#ifndef JP_CLI_WARM_FROM_H
#define JP_CLI_WARM_FROM_H

#include "cli/command.h"
#include "warmstart/entries.h"

/* Fills an empty profile with absolute entries, and says what the recordings could not tell. */
int jp_warm_from_recordings(const struct jp_arguments *arguments, char *const *files, size_t count,
                            struct jp_warm_profile *result, struct jp_error *error);

#endif
