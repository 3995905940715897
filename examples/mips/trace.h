/* Chooses the guest instructions that make up a block. */
#ifndef MIPS_TRACE_H
#define MIPS_TRACE_H

#include "decode.h"

enum tier {
    /* One basic block, with the guest's registers in memory. It counts how often it runs. */
    TIER_BASELINE = 1,
    /* Goes on past branches and through calls to small functions, and keeps the busiest guest
     * registers in host registers. */
    TIER_OPTIMIZED,
};

#define TRACE_LIMIT 128

/* One instruction, or one branch with its delay slot. */
struct step {
    uint32_t pc;
    struct instruction in, delay_slot;
    uint32_t return_pc; /* within a function that the trace followed a call into; otherwise 0 */
};

/* A branch that is not taken leads to the next step. So does a jump, unless it is the last step. */
struct trace {
    enum tier tier;
    struct step steps[TRACE_LIMIT];
    unsigned count;
};

void trace_from(struct trace *trace, const struct machine *machine, uint32_t pc, enum tier tier);

/* The index of the step at `pc` within the same followed call, or -1. */
int trace_find(const struct trace *trace, uint32_t pc, uint32_t return_pc);

static inline uint32_t step_size(const struct step *step)
{
    return is_branch(step->in) ? 8 : 4;
}

#endif
