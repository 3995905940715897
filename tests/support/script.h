/* Writes a recording whose every sample the test chooses, so that the true answer is exact. */
#ifndef JP_TESTS_SCRIPT_H
#define JP_TESTS_SCRIPT_H

#include "events/writer.h"

/* Anonymous memory is mapped from here on. */
#define ARENA UINT64_C(0x70000000)

struct script {
    struct jp_writer writer;
    uint32_t pid;            /* of the events to come, and their thread unless they name one */
    uint64_t time;           /* of the last event */
    uint64_t step;           /* from each event to the next */
    struct jp_sample sample; /* the counter and missed periods of the samples to come */
};

/* Starts a run of process 100 on x86-64, with one counter of CPU time and steps of 1 ms. */
void script_begin(struct script *script, const char *path, uint64_t period);

/* The same with no events yet. `flags` are the recording's. */
void script_open(struct script *script, const char *path, uint32_t flags);

/* Fills in the event's process and time. */
void script_emit(struct script *script, struct jp_event event);
void script_code(struct script *script, struct jp_code code);

/* `return_address` is that into the caller, or 0. */
void script_samples(struct script *script, uint64_t count, uint64_t pc, uint64_t return_address);

void script_end(struct script *script);

#endif
