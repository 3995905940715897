/* `perf inject --jit` turns each block of a jitdump into an ELF file, and maps that. These are read
 * only where the jitdump itself is gone. */
#ifndef JP_IMPORT_PERF_INJECTED_H
#define JP_IMPORT_PERF_INJECTED_H

#include "events/event.h"

/* Whether the path is DIR/jitted-PID-INDEX.so; `*pid` is then as the writer saw it. */
bool jp_is_injected(struct jp_span path, uint64_t *pid);

/* Completes `event`, a CODE event with its start, from the file, and emits it. False if that is
 * not such a file. */
bool jp_injected_emit(int fd, struct jp_event event, struct jp_sink *sink);

#endif
