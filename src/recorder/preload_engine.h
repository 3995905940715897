/* The signal engine, run within each recorded process by a preloaded library (sample/courier.h). */
#ifndef JP_RECORDER_PRELOAD_ENGINE_H
#define JP_RECORDER_PRELOAD_ENGINE_H

#include "sample/engine.h"

/* Listens in `folder`. `refusal` says why perf_event is not used, for the recording's notes. */
int jp_preload_engine_open(struct jp_engine **engine, const struct jp_engine_options *options,
                           const char *folder, const char *refusal, struct jp_error *error);

#endif
