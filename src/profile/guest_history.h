/* The guest symbols that a program gave one by one, with their times. An overlay's symbols take an
 * address over from those that had it before. */
#ifndef JP_PROFILE_GUEST_HISTORY_H
#define JP_PROFILE_GUEST_HISTORY_H

#include "profile/period.h"
#include "symbols/guest_symbols.h"

/* Picks among the times at which an address was named: the last up to `time`, or else the first.
 * Set `time`, and leave the rest 0. */
struct jp_succession {
    uint64_t time;
    bool has_any;
    uint64_t chosen;
    bool has_earlier, has_later;
    uint64_t next; /* the first of the later ones */
};

/* True if `given` is now the chosen one, and was not before. */
bool jp_succession_offer(struct jp_succession *succession, uint64_t given);

/* The times for which the same would be chosen. */
struct jp_period jp_succession_holds(const struct jp_succession *succession);

/* A table that names an address. */
struct jp_guest_version {
    struct jp_guest_symbols *symbols;
    uint64_t given;
    struct jp_period holds;
    struct jp_guest_function function; /* what the table says */
};

struct jp_guest_history *jp_guest_history_new(void);

/* Add all symbols before the first look-up. */
void jp_guest_history_add(struct jp_guest_history *history, const struct jp_symbol *symbol,
                          uint64_t time);

/* False if nothing ever named the address. The table lives as long as the history. */
bool jp_guest_history_find(struct jp_guest_history *history, uint64_t address, uint64_t time,
                           struct jp_guest_version *version);

/* NULL is allowed. */
void jp_guest_history_free(struct jp_guest_history *history);

#endif
