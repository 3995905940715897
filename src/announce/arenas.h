/* The frame rules that hold for whole ranges of code, kept for late outputs and for unwind data. */
#ifndef JP_ANNOUNCE_ARENAS_H
#define JP_ANNOUNCE_ARENAS_H

#include "events/event.h"
#include "events/frames.h"

/* In place of what it covers. False when out of memory. */
bool jp_arenas_keep(uint32_t owner, const struct jp_frames *declared);

/* The rules for a block: its own, or its arena's. False if it has none. */
bool jp_frames_of(const struct jp_code *code, struct jp_framed_code *framed);

/* Whether one arena holds the whole range. */
bool jp_arenas_hold(uint64_t start, uint64_t end);

/* Hands them all to a set of outputs, through `event`, which is stamped. */
void jp_arenas_replay(uint32_t set, struct jp_event event);

/* Tells every output. */
void jp_arenas_withdraw(uint32_t owner);

void jp_arenas_clear(void);

#endif
