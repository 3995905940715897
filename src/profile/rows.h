/* A profile's samples, added up by function, block, line and so on. */
#ifndef JP_PROFILE_ROWS_H
#define JP_PROFILE_ROWS_H

#include "profile/profile.h"

enum jp_grouping {
    JP_BY_FUNCTION,
    JP_BY_BLOCK, /* all translations of one name at one tier, with their cold parts */
    JP_BY_MODULE,
    JP_BY_TIER,
    JP_BY_KIND,
    JP_BY_THREAD,
    JP_BY_LINE,
    JP_BY_OPCODE,
};

/* In the order of the enum. */
#define JP_GROUPINGS "function|block|module|tier|kind|thread|line|opcode"

/* Weights of samples. */
struct jp_counts {
    uint64_t self;
    uint64_t helpers; /* in other code that this row's guest code called; not part of `self` */
    uint64_t total;   /* with the row anywhere on the stack, each sample once */
};

struct jp_row {
    uint32_t name;   /* with `module` and `tier`, it identifies the row across profiles */
    uint32_t module; /* 0 where the grouping ignores it, as is `tier` */
    uint32_t tier;
    enum jp_kind kind; /* of its hottest place */
    uint32_t block;    /* that of its hottest place, or JP_NONE */
    /* Host bytes per guest instruction, weighted by samples; 0 if no block has a table. */
    double expansion;
    struct jp_counts *counts; /* by counter */
};

struct jp_rows {
    enum jp_grouping grouping;
    JP_ARRAY(struct jp_row) list; /* hottest first, by the first counter's self and helpers */
    struct jp_counts *storage;
    double expansion; /* over all rows */
};

/* For each counter, the rows' `self` adds up to its samples. The rows' names join the profile. */
void jp_rows_make(struct jp_rows *rows, struct jp_profile *profile, enum jp_grouping grouping);

/* For holding against another run: threads add up by name, as those of several inputs do. */
void jp_rows_make_comparable(struct jp_rows *rows, struct jp_profile *profile,
                             enum jp_grouping grouping);

void jp_rows_free(struct jp_rows *rows);

/* For those who count by themselves: lists every row, without counts, and returns the row of each
 * place, or JP_NONE, for free(). A sample whose own place has none belongs to the last row. Not for
 * JP_BY_THREAD. */
uint32_t *jp_rows_assign(struct jp_rows *rows, struct jp_profile *profile,
                         enum jp_grouping grouping);

/* The grouping's word in JP_GROUPINGS. */
struct jp_span jp_grouping_name(enum jp_grouping grouping);

#endif
