/* Reads a jitprof_guest_stack out of a snapshot. */
#ifndef JP_WALK_GUEST_STACK_H
#define JP_WALK_GUEST_STACK_H

#include "events/event.h"
#include "walk/snapshot.h"

/* Sets the guest frames and flags of a walked sample, from the struct at `address`. `frames` has
 * room for JP_STACK_LIMIT. False if the struct lies beyond the bytes that were copied. */
bool jp_guest_stack_read(const struct jp_snapshot *snapshot, uint64_t address, uint64_t *frames,
                         struct jp_sample *sample);

#endif
