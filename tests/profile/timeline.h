/* A script for profile.jitprof whose events each state their time, in milliseconds. They are of
 * process 1 unless `timeline.pid` is changed. */
#ifndef JP_TESTS_TIMELINE_H
#define JP_TESTS_TIMELINE_H

#include "support/report.h"
#include "support/script.h"

extern struct script timeline;

/* Starts with 1,000 Hz of CPU time, and with anonymous memory from ARENA to twice that. */
void timeline_begin(void);
void timeline_end(void);

void timeline_emit(double time, struct jp_event event);
void timeline_code(double time, struct jp_code code);
void timeline_block(double time, const char *name, uint64_t offset, uint64_t size);

/* `count` samples, a millisecond apart. The offsets in ARENA are innermost first. */
void timeline_stack(double time, size_t count, const uint64_t *offsets, size_t depth);
#define timeline_samples(time, count, ...) \
    timeline_stack(time, count, (uint64_t[]){__VA_ARGS__}, JP_LENGTH(((uint64_t[]){__VA_ARGS__})))

#endif
