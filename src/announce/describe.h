/* Checks a block as the host gives it, and turns it into an event's code. */
#ifndef JP_ANNOUNCE_DESCRIBE_H
#define JP_ANNOUNCE_DESCRIBE_H

#include "announce/state.h"

/* Both explain a failure in jp_state.error. */
int jp_check_block(const struct jitprof_block *block);

/* Sets all but the bytes. The text and tables last until the next call. */
int jp_describe_block(const struct jitprof *handle, const struct jitprof_block *block,
                      struct jp_code *code);

/* The module that a call means. `room` holds JITPROF_TEXT_LIMIT bytes. */
struct jp_span jp_module_of(const struct jitprof *handle, const char *module, char *room);

void jp_describe_free(void);

#endif
