/* Reads a handle's options and the environment. */
#ifndef JP_ANNOUNCE_SETTINGS_H
#define JP_ANNOUNCE_SETTINGS_H

#include "announce/state.h"

/* Needs no lock. Returns 0, or a status after filling in `error`. */
int jp_check_options(const struct jitprof_options *options, struct jp_error *error);

/* Sets the process's folders, and returns the outputs that are asked for. A fault in the
 * environment is reported, and the rest of it still counts. */
uint32_t jp_apply_settings(const struct jitprof_options *options);

#endif
