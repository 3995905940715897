/* Whether a command can be made to load our library, and the environment that makes it. */
#ifndef JP_RECORDER_PRELOADING_H
#define JP_RECORDER_PRELOADING_H

#include "recorder/engine.h"

/* Fails with the reason, as a clause, where the signal engine cannot serve the request. */
int jp_arrange_preloading(const struct jp_engine_request *request,
                          const struct jp_engine_options *options, struct jp_error *error);

#endif
