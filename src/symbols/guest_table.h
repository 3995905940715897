/* The inside of a table of guest symbols, for the files that fill and search it. */
#ifndef JP_SYMBOLS_GUEST_TABLE_H
#define JP_SYMBOLS_GUEST_TABLE_H

#include "base/must.h"
#include "base/strings.h"
#include "symbols/dwarf_lines.h"
#include "symbols/guest_symbols.h"

/* What is known of where a symbol ends. Among symbols at one address, the earlier value wins. */
enum jp_guest_extent {
    JP_EXTENT_EXACT,
    JP_EXTENT_AT_MOST, /* at the next symbol, or after `size` bytes, where its section ends */
    JP_EXTENT_UNKNOWN,
};

/* Likewise. */
enum jp_guest_rank {
    JP_RANK_GLOBAL,
    JP_RANK_WEAK,
    JP_RANK_LOCAL,
    JP_RANK_STAND_IN, /* a name made up for want of a symbol */
    JP_RANK_DATA,     /* names nothing, but ends the label before it */
};

struct jp_guest_entry {
    uint64_t start, size; /* as in the file */
    struct jp_span name;  /* borrowed until the table is freed */
    /* A section, overlay or bank. Symbols in different ones neither nest nor end each other. */
    uint32_t bank;
    uint32_t lines;    /* the id in `strings` of its line table */
    uint32_t namesake; /* from 1, among the functions of its name; 0 if it is the only one */
    uint8_t extent;    /* enum jp_guest_extent */
    uint8_t rank;      /* enum jp_guest_rank */
    bool presentable;  /* the name is demangled and ends with a NUL */
};

/* A function's range under the mask. */
struct jp_guest_slot {
    uint64_t start, end;
    uint32_t entry;
    uint32_t outer; /* the nearest slot before it that ends later, or JP_NONE */
};

struct jp_guest_symbols {
    JP_ARRAY(struct jp_guest_entry) entries; /* once settled: functions only, with their sizes */
    JP_ARRAY(struct jp_guest_slot) slots;    /* by start */
    bool settled, indexed;
    uint64_t base, mask; /* the mask is never 0 */
    struct jp_strings strings;

    /* Of a table that was loaded. */
    char *path;
    struct jp_buffer contents, caveat;
    Elf *elf;
    struct jp_dwarf_lines *dwarf;
};

/* Adds the entry, unless it is an assembler's local label, which would split a function. An exact
 * size of 0 means that the size is unknown. */
void jp_guest_table_add(struct jp_guest_symbols *symbols, struct jp_guest_entry entry);

/* Gives the text a dense id from 1, and a copy with a NUL that lives as long as the table. */
uint32_t jp_guest_table_id(struct jp_guest_symbols *symbols, struct jp_span text);
struct jp_span jp_guest_table_keep(struct jp_guest_symbols *symbols, struct jp_span text);

/* Sorts the entries, picks one name for each address and works out the missing sizes. */
void jp_guest_table_settle(struct jp_guest_symbols *symbols);

/* Numbers the settled functions that share a name, as static ones may. Unlike their addresses,
 * their order tends to hold from one build to the next, so that `diff` can pair them. */
void jp_guest_table_number_namesakes(struct jp_guest_symbols *symbols);

/* Brings `slots` up to date with the entries and the mask. */
void jp_guest_table_index(struct jp_guest_symbols *symbols);

/* The innermost slot that holds the guest address, or NULL. */
const struct jp_guest_slot *jp_guest_table_slot(struct jp_guest_symbols *symbols, uint64_t address);

#endif
