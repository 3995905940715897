/* What a runtime says in the names of its blocks: which function, which tier, which guest address.
 */
#ifndef JP_IMPORT_BLOCK_NAMES_H
#define JP_IMPORT_BLOCK_NAMES_H

#include "events/event.h"

/* The spans point into the code event. */
struct jp_block_facts {
    struct jp_span function;
    struct jp_span module;
    struct jp_span tier;
    enum jp_code_kind kind; /* never JP_CODE_PLAIN */
    bool has_guest_pc;
    uint64_t guest_pc;
    /* Where a script's function starts, in the file `module`; a line of 0 if it is not said. */
    uint32_t line, column;
};

/* From the fields of code that the library announced, and from the name of any other. */
struct jp_block_facts jp_block_facts(const struct jp_code *code);

/* Whether a perf map that starts with this block has lost its start. dynarmic empties its map when
 * it flushes its cache, and only then does guest code come before its stubs. */
bool jp_follows_flush(struct jp_span first_name);

#endif
