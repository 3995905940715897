/* The events that need no table for a particular CPU: the kernel's generic ones, raw codes, and
 * PAPI's names for them. */
#ifndef JP_HISTOGRAM_NAMES_H
#define JP_HISTOGRAM_NAMES_H

#include "sample/engine.h"

#define JP_GENERIC_NAME_SIZE 32

/* Sets the name, which is borrowed, the type and the config. Letter case does not matter.
 * JITPROF_ENOENT for an unknown name, and JITPROF_EINVAL for a derived event. */
int jp_counter_by_name(const char *name, struct jp_counter_choice *choice, struct jp_error *error);

/* The name of each generic event in turn; false past the last. */
bool jp_generic_name(size_t index, char name[JP_GENERIC_NAME_SIZE]);

static inline bool jp_same_event(const struct jp_counter_choice *a,
                                 const struct jp_counter_choice *b)
{
    return a->type == b->type && a->config == b->config && a->config1 == b->config1 &&
           a->config2 == b->config2;
}

#endif
