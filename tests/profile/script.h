/* Writes profile.jitprof event by event, so that every count in a report is known exactly. Events
 * are of process 1 unless `script_pid` is changed, and times are in milliseconds. */
#ifndef JP_TESTS_SCRIPT_H
#define JP_TESTS_SCRIPT_H

#include "events/event.h"
#include "support/report.h"

#define ARENA 0x100000

extern uint32_t script_pid;

/* Starts with 1,000 Hz of CPU time, and with anonymous memory from ARENA to twice that. */
void script_begin(void);
void script_end(void);

void script_emit(double time, struct jp_event event);
void script_code(double time, struct jp_code code);
void script_block(double time, const char *name, uint64_t offset, uint64_t size);

/* `count` samples, a millisecond apart. The offsets in ARENA are innermost first. */
void script_stack(double time, size_t count, const uint64_t *offsets, size_t depth);
#define script_samples(time, count, ...) \
    script_stack(time, count, (uint64_t[]){__VA_ARGS__}, JP_LENGTH(((uint64_t[]){__VA_ARGS__})))

#endif
