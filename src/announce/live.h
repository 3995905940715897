/* The blocks that are live, in jp_state.live, for outputs that start later and for forked children.
 * All is kept but the code itself, which is read again from where it runs. */
#ifndef JP_ANNOUNCE_LIVE_H
#define JP_ANNOUNCE_LIVE_H

#include "base/ranges.h"
#include "events/event.h"

/* Retires the blocks that the code overlaps, and adds it. Returns its serial number, or 0 when out
 * of memory. */
uint64_t jp_live_add(const struct jp_code *code);

/* Fills in `code`, which then borrows from the block. Returns the serial number. */
uint64_t jp_live_read(const struct jp_range *block, struct jp_code *code);

/* Retires the owner's blocks that overlap the range, and tells every output. */
void jp_live_withdraw(uint64_t start, uint64_t size, uint32_t owner);

/* Retires what lies at `to`, except the block itself. Returns the block in its new place, or NULL
 * when out of memory, which loses it. */
const struct jp_range *jp_live_move(const struct jp_range *block, uint64_t to);

/* For when no output is on. */
void jp_live_clear(void);

#endif
