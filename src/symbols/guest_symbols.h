/* A table of a guest program's functions and source lines, from a symbol file or from single
 * symbols. Text that it returns lives as long as the table. Look-ups fill caches, so the table is
 * never const. */
#ifndef JP_SYMBOLS_GUEST_SYMBOLS_H
#define JP_SYMBOLS_GUEST_SYMBOLS_H

#include "base/error.h"
#include "events/event.h"
#include "events/tables.h"

struct jp_guest_symbols;

/* A symbol's address stands for a guest address if it agrees with that address minus `base` in
 * every bit of `mask`. A mask of 0 keeps every bit. */
struct jp_guest_placement {
    uint64_t base, mask;
};

struct jp_guest_function {
    const char *name; /* demangled; a file's namesakes are "update #1", "update #2" */
    /* In the terms of the address that was asked for, with its bits outside the mask. */
    uint64_t start, size;
    /* Overlays or banks share the address. The name is then "a or b", the range is what they have
     * in common, and there are no lines. */
    bool ambiguous;
};

/* Reads a file or pipe in any of the known formats, which its content decides. A file without a
 * single function is an error. */
int jp_guest_symbols_load(struct jp_guest_symbols **symbols, const char *path,
                          struct jp_error *error);

/* What the reader of a profile must know about the loaded file, such as lines that were not
 * understood, as sentences that name it; or NULL. */
const char *jp_guest_symbols_caveat(const struct jp_guest_symbols *symbols);

/* An empty table, for jp_guest_symbols_add. */
struct jp_guest_symbols *jp_guest_symbols_new(void);

/* Copies the symbol's range, name and lines. A size of 0 reaches to the next symbol. Add all
 * symbols before the first look-up, which sorts them. */
void jp_guest_symbols_add(struct jp_guest_symbols *symbols, const struct jp_symbol *symbol);

/* Applies to all later look-ups. A table starts with a placement of {0}. */
void jp_guest_symbols_place(struct jp_guest_symbols *symbols, struct jp_guest_placement placement);

/* The innermost function that holds the guest address. False if there is none. */
bool jp_guest_symbols_find(struct jp_guest_symbols *symbols, uint64_t address,
                           struct jp_guest_function *function);

/* The source line of the guest address; its line is 0 if there is none. */
struct jp_line jp_guest_symbols_line(struct jp_guest_symbols *symbols, uint64_t address);

/* Appends the line table, if any, of the function that holds the guest address, with offsets from
 * its start: the `lines` of a GUEST_SYMBOL event. */
void jp_guest_symbols_put_lines(struct jp_guest_symbols *symbols, uint64_t address,
                                struct jp_buffer *table);

/* NULL is allowed. */
void jp_guest_symbols_free(struct jp_guest_symbols *symbols);

/* A guest address that was seen, once each, with its number of samples. The starts of blocks are
 * the best evidence for a base, even those with a weight of 0, since many start a function. */
struct jp_guest_heat {
    uint64_t address, weight;
};

struct jp_guest_fit {
    double share; /* of the weight, from 0 to 1, that has a function now */
    bool improvable;
    struct jp_guest_placement better; /* if improvable */
    double better_share;
};

/* How well the table fits and, if it names less than half of the weight, a placement that fits far
 * better than chance would. The table keeps its placement. */
struct jp_guest_fit jp_guest_symbols_fit(struct jp_guest_symbols *symbols,
                                         const struct jp_guest_heat *heat, size_t count);

/* The same as a note for the user, for free(); NULL if the table fits. */
char *jp_guest_symbols_advice(struct jp_guest_symbols *symbols, const struct jp_guest_heat *heat,
                              size_t count);

#endif
