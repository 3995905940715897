/* The environment that a launched command gets, and what a process's own says about who asked for
 * its files. */
#ifndef JP_RECORDER_ENVIRONMENT_H
#define JP_RECORDER_ENVIRONMENT_H

#include "base/array.h"
#include "base/error.h"
#include "recorder/runtimes.h"

struct jp_environment {
    JP_ARRAY(char *) entries; /* NAME=value, and then NULL */
};

/* Starts as a copy of this process's. */
void jp_environment_init(struct jp_environment *environment);
const char *jp_environment_get(const struct jp_environment *environment, const char *variable);
void jp_environment_set(struct jp_environment *environment, const char *variable,
                        const char *value);
void jp_environment_free(struct jp_environment *environment);

/* Adds every runtime's settings, and offers our VTune collector. `folder` is the private one. */
int jp_environment_ask_runtimes(struct jp_environment *environment, const char *folder,
                                struct jp_error *error);

/* A bit for each jp_output that the runtime writes only because we asked. `variables` and `command`
 * are a process's, as /proc gives them: with a NUL after each. */
unsigned jp_outputs_asked_by_us(const struct jp_runtime *runtime, const char *folder,
                                struct jp_span variables, struct jp_span command);

/* The path of one of the tool's own libraries, for free(); NULL if it is not installed. */
char *jp_helper_library(const char *name);

#endif
