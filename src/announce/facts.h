/* What late outputs need besides blocks: arenas' frames, threads' landmarks and guest symbols. */
#ifndef JP_ANNOUNCE_FACTS_H
#define JP_ANNOUNCE_FACTS_H

#include "base/array.h"
#include "base/table.h"
#include "events/event.h"
#include "events/frames.h"

struct jitprof;

/* One handle's guest symbols and files. */
struct jp_guest_facts {
    JP_ARRAY(struct jp_guest_fact *) list;
    struct jp_table places; /* in the list, so that a fact that is given again takes no more room */
};

/* Remembers a stamped FRAMES, LANDMARK, GUEST_SYMBOL or GUEST_FILE event, in place of what it
 * overrides. False when out of memory. */
bool jp_facts_keep(struct jitprof *handle, const struct jp_event *event);

/* Hands all of them to a set of outputs. */
void jp_facts_replay(uint32_t set, uint64_t time);

/* The rules for a block: its own, or its arena's. False if it has none. */
bool jp_facts_frames_of(const struct jp_code *code, struct jp_framed_code *framed);

/* Whether one arena holds the whole range. */
bool jp_facts_in_arena(uint64_t start, uint64_t end);

/* Withdraws the handle's facts, and tells every output. */
void jp_facts_withdraw(struct jitprof *handle);

/* In a forked child, one thread is left, under a new number. */
void jp_facts_keep_thread(uint32_t old_tid, uint32_t new_tid);

/* Tells no output. */
void jp_facts_clear(void);

#endif
