/* One handle's guest symbols and symbol files, kept for late outputs. Start from {0}. */
#ifndef JP_ANNOUNCE_GUEST_FACTS_H
#define JP_ANNOUNCE_GUEST_FACTS_H

#include "base/array.h"
#include "base/table.h"
#include "events/event.h"

struct jp_guest_facts {
    JP_ARRAY(struct jp_guest_fact *) list;
    struct jp_table places; /* in the list, so that a fact that is given again takes no more room */
};

/* Keeps a GUEST_SYMBOL or GUEST_FILE event. False when out of memory. */
bool jp_guest_facts_keep(struct jp_guest_facts *facts, const struct jp_event *event);

/* Hands them all to a set of outputs, through `event`, which is stamped. They keep their times. */
void jp_guest_facts_replay(struct jp_guest_facts *facts, uint32_t set, struct jp_event event);

void jp_guest_facts_free(struct jp_guest_facts *facts);

#endif
