#include "trace.h"

#define SMALL_FUNCTION_SIZE (32 * 4)

static bool is_small_leaf(const struct machine *machine, uint32_t function)
{
    for (uint32_t offset = 0; offset < SMALL_FUNCTION_SIZE; offset += 4) {
        struct instruction in = decode(machine, function + offset);
        if (in.op == OP_JUMP)
            return is_return(in);
    }
    return false;
}

/* Sets where the trace goes after `step`, or returns false if it ends there. */
static bool follow(const struct machine *machine, const struct step *step, struct step *next)
{
    *next = (struct step){.pc = step->pc + step_size(step), .return_pc = step->return_pc};
    if (step->in.op != OP_JUMP)
        return step->in.op != OP_ILLEGAL;
    if (is_return(step->in)) {
        *next = (struct step){.pc = step->return_pc};
        return step->return_pc != 0;
    }
    if (step->in.s != ZERO)
        return false;
    if (is_call(step->in)) {
        *next = (struct step){.pc = step->in.imm, .return_pc = next->pc};
        return is_small_leaf(machine, next->pc);
    }
    next->pc = step->in.imm;
    return true;
}

void trace_from(struct trace *trace, const struct machine *machine, uint32_t pc, enum tier tier)
{
    trace->tier = tier;
    trace->count = 0;
    struct step next = {.pc = pc};
    do {
        struct step *step = &trace->steps[trace->count++];
        *step = next;
        step->in = decode(machine, step->pc);
        if (is_branch(step->in)) {
            step->delay_slot = decode_delay_slot(machine, step->pc);
            if (tier == TIER_BASELINE)
                return;
        }
        if (!follow(machine, step, &next))
            return;
    } while (trace->count < TRACE_LIMIT && trace_find(trace, next.pc, next.return_pc) < 0);
}

int trace_find(const struct trace *trace, uint32_t pc, uint32_t return_pc)
{
    for (unsigned i = 0; i < trace->count; i++)
        if (trace->steps[i].pc == pc && trace->steps[i].return_pc == return_pc)
            return (int)i;
    return -1;
}
