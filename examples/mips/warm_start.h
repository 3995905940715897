/* Remembers which blocks a run compiled, and compiles them before the next run's first frame. */
#ifndef MIPS_WARM_START_H
#define MIPS_WARM_START_H

#include "recompiler.h"

/* Close the result with jitprof_warm_close(), which saves. */
struct jitprof_warm *warm_start_open(const char *path, const char *module,
                                     const struct machine *machine);

/* Compiles what was remembered, best first, until the cache is full. */
void warm_start_compile(struct jitprof_warm *warm, struct recompiler *recompiler);

void warm_start_note(struct jitprof_warm *warm, const struct block *block);

#endif
