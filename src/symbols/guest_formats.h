/* What the readers of the symbol file formats have in common. */
#ifndef JP_SYMBOLS_GUEST_FORMATS_H
#define JP_SYMBOLS_GUEST_FORMATS_H

#include "symbols/guest_table.h"

#include <strings.h>

/* Reads the functions of `symbols->elf`, and opens its lines. */
int jp_guest_read_elf(struct jp_guest_symbols *symbols, struct jp_error *error);

/* A text file that is being read into a table. */
struct jp_guest_text {
    struct jp_guest_symbols *symbols;
    struct jp_span rest;
    char line_end;
    size_t line_number;
    bool past_title; /* a symbol, a row of column headings or a line with an address was seen */
    size_t rejected, first_rejected; /* a count, and a line number */
    const char *refusal;             /* set by a reader that cannot use the file: the reason */
};

/* The next line that is not blank, with its indentation but no white space at its end. */
bool jp_guest_next_line(struct jp_guest_text *text, struct jp_span *line);

/* Counts the current line as not understood, unless it is a title. */
void jp_guest_reject_line(struct jp_guest_text *text);

enum jp_guest_claim {
    JP_CLAIM_NONE,
    JP_CLAIM_ROW,     /* the line could be a row of the format */
    JP_CLAIM_HEADING, /* no other format has such a line */
};

struct jp_guest_format {
    enum jp_guest_claim (*claim)(struct jp_span line);
    void (*read)(struct jp_guest_text *text); /* from the start of the file */
    const char *caveat;                       /* follows the file's name; may be NULL */
};

extern const struct jp_guest_format jp_guest_dolphin_map, jp_guest_ghidra_csv, jp_guest_ld_map,
    jp_guest_lld_map, jp_guest_nm_list, jp_guest_nocash_sym, jp_guest_ppsspp_map;

/* Consumes the next word, and the blanks around it, if it is a hex number of at least `digits`. */
bool jp_guest_take_hex(struct jp_span *rest, size_t digits, uint64_t *value);

/* Whether linkers put code in a section of this name. */
bool jp_guest_is_code_section(struct jp_span name);

/* The keywords of every format are matched in either letter case. */
static inline bool jp_guest_is(struct jp_span text, const char *keyword)
{
    return text.size == strlen(keyword) &&
           (text.size == 0 || strncasecmp(text.data, keyword, text.size) == 0);
}

static inline bool jp_guest_starts(struct jp_span text, const char *keyword)
{
    return jp_guest_is(jp_span_head(text, strlen(keyword)), keyword);
}

static inline bool jp_guest_ends(struct jp_span text, const char *keyword)
{
    return text.size >= strlen(keyword) &&
           jp_guest_is(jp_span_after(text, text.size - strlen(keyword)), keyword);
}

#endif
