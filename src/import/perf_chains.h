/* Judges the stacks of samples that have no stack copy. The kernel made them by following the frame
 * pointer, so they skip the caller of a function that keeps none, or go on into garbage. */
#ifndef JP_IMPORT_PERF_CHAINS_H
#define JP_IMPORT_PERF_CHAINS_H

#include "events/event.h"

struct jp_perf_chains;

struct jp_perf_chains *jp_perf_chains_new(uint32_t machine);

/* Takes the process events, in order. A MAP has its `binary` where that was found. */
void jp_perf_chains_follow(struct jp_perf_chains *chains, const struct jp_event *event);

/* Ends a sample's stack before the first frame that cannot be right, and marks it as cut unless it
 * reaches the start of its thread. */
void jp_perf_chains_trim(struct jp_perf_chains *chains, uint32_t pid, struct jp_sample *sample);

void jp_perf_chains_free(struct jp_perf_chains *chains);

#endif
