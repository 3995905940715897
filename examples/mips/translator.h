/* Turns a trace into x86-64 code. translate.c does the branches, and operations.c all else.
 *
 * A guest register may have a copy in a host register, but every write also goes to memory. So
 * nothing needs saving when a block ends or calls a helper. RAX, RCX and RDX are scratch. */
#ifndef MIPS_TRANSLATOR_H
#define MIPS_TRANSLATOR_H

#include "stubs.h"

#include <jitprof/jitprof.h>

/* A branch has a row before its delay slot, and another after it. */
#define ROW_LIMIT (3 * TRACE_LIMIT)

/* The part of a block in one area of the cache. */
struct part {
    struct x86 *code;
    uint8_t *start;
    struct jitprof_guest_row rows[ROW_LIMIT]; /* which guest instruction each piece is for */
    size_t row_count;
};

struct translator {
    const struct stubs *stubs;
    bool keeps_calls; /* whether generated code maintains the guest call stack */

    /* Of the latest block. */
    const struct trace *trace;
    struct block *block;
    struct part hot, cold;
    uint32_t pc;
    enum x86_register copies[REGISTER_COUNT];
};

/* The cache must have room for the trace. */
struct block *translate(struct translator *translator, struct cache *cache,
                        const struct trace *trace);

/* Where to write the next code for the instruction at translator->pc. */
struct x86 *hot_code(struct translator *translator);
struct x86 *cold_code(struct translator *translator);

void choose_copies(struct translator *translator);
void load_copies(const struct translator *translator, struct x86 *code);
struct x86_operand guest_register(const struct translator *translator, unsigned reg);
void set_guest_register(struct translator *translator, unsigned reg, struct x86_operand value);
void translate_operation(struct translator *translator, struct instruction in);

#endif
