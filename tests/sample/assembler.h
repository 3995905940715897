/* A JIT for tests, on x86-64 and AArch64. Its functions take one integer, pass it on, and are
 * packed with no gap between them. */
#ifndef JP_TESTS_ASSEMBLER_H
#define JP_TESTS_ASSEMBLER_H

#include "base/util.h"

#include <jitprof/frames.h>

enum frame_style {
    STYLE_SP,    /* saves fp, and keeps garbage in it */
    STYLE_CHAIN, /* keeps a frame pointer */
    STYLE_BARE,  /* leaves fp alone, so that it is still an outer frame's */
    STYLE_STUB,  /* has no frame, and jumps to its callee */
#if defined(__x86_64__)
    /* These two declare nothing that is of use. */
    STYLE_ENTRY, /* as CHAIN, with a function pointer among its locals, and pushed arguments */
    STYLE_PUSH,  /* as BARE, but it makes its frame by pushing */
#endif
};

typedef void generated_fn(uint64_t count);

struct generated {
    uint8_t *start;
    size_t size;
    generated_fn *call;
    uint64_t return_address;             /* of its own call; 0 if it makes none */
    struct jitprof_frame_rule rules[16]; /* exact at every instruction */
    size_t rule_count;
    uint8_t offsets[32]; /* of each instruction */
    size_t instruction_count;
};

#define ARENA_SIZE (64 * JP_KIB)

/* Where the functions go. */
uint8_t *arena_start(void);

/* A function that calls `callee` or, if that is NULL, counts its argument down to 0. */
struct generated generate(enum frame_style style, generated_fn *callee);

/* Puts a breakpoint on an instruction, and takes it away again. The second is for the SIGTRAP
 * handler, and sets the context back to that instruction. */
void set_breakpoint(uint8_t *instruction);
void clear_breakpoint(void *context);

#endif
