/* What passes between a JIT and the collector that INTEL_JIT_PROFILER64 names, for our output and
 * our collector. The layouts are those of jitprofiling.h in Intel's ittapi. */
#ifndef JP_ANNOUNCE_VTUNE_API_H
#define JP_ANNOUNCE_VTUNE_API_H

#include <stdint.h>

#define JP_VTUNE_VARIABLE "INTEL_JIT_PROFILER64"
#define JP_VTUNE_SAMPLING 1 /* from Initialize: a profiler listens */

/* A collector exports these two as Initialize and NotifyEvent. */
typedef unsigned jp_vtune_initialize_fn(void);
typedef unsigned jp_vtune_notify_fn(unsigned event, void *data);

enum jp_vtune_event {
    JP_VTUNE_SHUTDOWN = 2,
    JP_VTUNE_LOAD = 13,
    JP_VTUNE_UNLOAD = 14, /* only the id can be read */
    JP_VTUNE_LOAD_V2 = 21,
    JP_VTUNE_LOAD_V3 = 22, /* V2, and then a field that we do not need */
};

struct jp_vtune_line {
    uint32_t end; /* the offset at which the line's code ends */
    uint32_t line;
};

struct jp_vtune_method {
    uint32_t id;
    const char *name;
    const void *start;
    uint32_t size, line_count;
    const struct jp_vtune_line *lines;
    union {
        struct {
            uint32_t class_id;
            const char *class_name, *file;
        } v1;
        struct {
            const char *class_name, *file, *module;
        } v2;
    };
};

#endif
