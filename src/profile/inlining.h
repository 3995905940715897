/* Sees through V8's inlining. Optimised code has one name, but its line table gives the source
 * position of every instruction; and baseline code, which never inlines, shows how far each
 * function reaches in its file. Start from {0}. */
#ifndef JP_PROFILE_INLINING_H
#define JP_PROFILE_INLINING_H

#include "events/tables.h"
#include "import/block_names.h"
#include "profile/profile.h"

struct jp_script_function {
    uint64_t start, last; /* positions: the line above the column */
    uint32_t file, name;  /* in `strings` */
    uint64_t ordinal;     /* of the CODE event that showed it */
    bool was_used;
};

struct jp_inlining {
    struct jp_strings strings;
    JP_ARRAY(struct jp_script_function) functions;
    bool is_sorted;
};

void jp_inlining_learn(struct jp_inlining *inlining, const struct jp_code *code,
                       const struct jp_block_facts *facts, uint64_t ordinal);

/* The name of the function that holds `position` of a block with these facts; empty unless that is
 * known. Its module is the position's file. */
struct jp_span jp_inlining_find(struct jp_inlining *inlining, const struct jp_block_facts *facts,
                                struct jp_line position);

/* Whether the position is surely not in the block's own function. */
bool jp_lies_outside(const struct jp_block_facts *facts, struct jp_line position);

void jp_inlining_free(struct jp_inlining *inlining);

#endif
