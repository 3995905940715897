/* Events as the command line names them: all that the library knows, and libpfm4's. */
#ifndef JP_CLI_COUNTERS_H
#define JP_CLI_COUNTERS_H

#include "cli/command.h"
#include "recorder/engine.h"

/* Also gives it its default period. The name, which may end in ":u", is borrowed. */
int jp_choose_counter(const char *name, struct jp_counter_choice *choice, struct jp_error *error);

/* Calls `visit` for each event, with each of its masks, that libpfm4 knows for this CPU. */
typedef void jp_native_event_fn(void *context, const char *name, const char *description);
void jp_each_native_event(jp_native_event_fn *visit, void *context);

/* What `record` is to sample, by -e, -c, -F, --stacks and --wall. Exits after wrong usage, and
 * fails if this machine or this user cannot have one of the events. */
int jp_choose_sampling(const struct jp_arguments *arguments, struct jp_sampling *sampling,
                       struct jp_error *error);

#endif
