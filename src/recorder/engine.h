/* Chooses how the recorder samples. */
#ifndef JP_RECORDER_ENGINE_H
#define JP_RECORDER_ENGINE_H

#include "recorder/environment.h"
#include "sample/engine.h"

/* What the user asked to sample. */
struct jp_sampling {
    struct jp_counter_choice counters[JP_COUNTER_LIMIT];
    uint32_t counter_count;
    bool wall; /* also where threads wait; the first counter is then CPU time */
};

struct jp_engine_request {
    const struct jp_sampling *sampling; /* borrowed until the engine is closed */
    uint32_t pid;
    /* Set for a launched command, which waits to exec, and NULL when attaching. */
    char *const *command;
    struct jp_environment *environment; /* the engine may add to it */
    const char *folder;                 /* the private one */
};

int jp_recorder_engine_open(struct jp_engine **engine, const struct jp_engine_request *request,
                            struct jp_error *error);

#endif
