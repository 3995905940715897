/* Writes any input as a finished recording, which reads the same on every machine. */
#ifndef JP_PROFILE_STANDALONE_H
#define JP_PROFILE_STANDALONE_H

#include "base/replacement.h"
#include "profile/load.h"

/* Adds the input to the profile on the way, and commits `output` if all went well. */
int jp_write_standalone(struct jp_profile *profile, struct jp_input *input,
                        const struct jp_load_options *options, struct jp_replacement *output,
                        struct jp_error *error);

#endif
