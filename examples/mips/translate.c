/* Blocks, and the branches within and between them. */
#include "host.h"
#include "translator.h"

#define RUNS_BEFORE_OPTIMIZING 50

/* Where a branch operand waits while the delay slot overwrites it. Helpers preserve this. */
#define KEPT R14

/* Jumps within a block, which are aimed once every step has its code. */
struct labels {
    uint8_t *steps[TRACE_LIMIT];
    struct {
        uint8_t *jump;
        int step;
    } jumps[TRACE_LIMIT + 1];
    size_t jump_count;
};

static struct x86 *continue_part(struct part *part, uint32_t pc)
{
    if (part->row_count == 0 || part->rows[part->row_count - 1].guest_pc != pc) {
        uint32_t offset = (uint32_t)(part->code->next - part->start);
        part->rows[part->row_count++] = (struct jitprof_guest_row){offset, 4, pc};
    }
    return part->code;
}

struct x86 *hot_code(struct translator *translator)
{
    return continue_part(&translator->hot, translator->pc);
}

struct x86 *cold_code(struct translator *translator)
{
    return continue_part(&translator->cold, translator->pc);
}

static void begin_part(struct part *part, struct x86 *code)
{
    part->code = code;
    part->start = code->next;
    part->row_count = 0;
}

static void add_exit(struct translator *translator, uint8_t *jump, uint32_t target)
{
    struct x86 *cold = cold_code(translator);
    struct block *block = translator->block;
    block->exits[block->exit_count++] =
        (struct exit){.target = target, .jump = jump, .detour = cold->next};
    x86_aim(jump, cold->next);
    x86_move(cold, x86_register(RAX), x86_constant(target));
    x86_jump(cold, ALWAYS, translator->stubs->dispatch);
}

/* A baseline block loops through its own start, so that each turn counts as a run. */
static void jump_to(struct translator *translator, struct labels *labels, const struct step *from,
                    enum x86_condition condition, uint32_t target)
{
    uint8_t *jump = x86_jump(hot_code(translator), condition, NULL);
    int step = trace_find(translator->trace, target, from->return_pc);
    if (step < 0 || translator->trace->tier == TIER_BASELINE) {
        add_exit(translator, jump, target);
    } else {
        labels->jumps[labels->jump_count].jump = jump;
        labels->jumps[labels->jump_count++].step = step;
    }
}

static void count_run(struct translator *translator)
{
    struct x86 *hot = hot_code(translator), *cold = cold_code(translator);
    translator->block->runs_left = RUNS_BEFORE_OPTIMIZING;
    x86_move_64(hot, RAX, (uintptr_t)&translator->block->runs_left);
    x86_arithmetic(hot, X86_SUB, x86_memory(RAX, 0), x86_constant(1));
    x86_jump(hot, EQUAL, cold->next);
    x86_move(cold, MACHINE_FIELD(pc), x86_constant(translator->pc));
    x86_jump(cold, ALWAYS, translator->stubs->leave.code);
}

/* jitprof_guest_push(): the address of the call goes in first, and then the depth grows. */
static void push_call(struct x86 *code, uint32_t call_pc)
{
    size_t calls = offsetof(struct jitprof_guest_stack, calls);
    x86_move(code, x86_register(RAX), GUEST_STACK_FIELD(depth));
    x86_arithmetic(code, X86_CMP, x86_register(RAX), x86_constant(JITPROF_GUEST_SLOTS));
    uint8_t *full = x86_jump(code, NOT_BELOW, NULL);
    x86_move(code, x86_register(RCX), x86_constant(call_pc));
    x86_op(code, X86_64 | X86_STORE, RCX, x86_indexed(GUEST_STACK, RAX, 3, calls));
    x86_aim(full, code->next);
    x86_arithmetic(code, X86_ADD, x86_register(RAX), x86_constant(1));
    x86_move(code, GUEST_STACK_FIELD(depth), x86_register(RAX));
}

/* The guest may have changed its return address, so a followed return is checked. */
static void follow_return(struct translator *translator, const struct step *step)
{
    struct x86 *code = hot_code(translator);
    x86_arithmetic(code, X86_CMP, x86_register(RAX), x86_constant(step->return_pc));
    x86_jump(code, NOT_EQUAL, translator->stubs->dispatch_return);
    if (translator->keeps_calls)
        x86_arithmetic(code, X86_SUB, GUEST_STACK_FIELD(depth), x86_constant(1));
}

static void translate_jump(struct translator *translator, struct labels *labels,
                           const struct step *step, struct x86_operand target)
{
    const struct stubs *stubs = translator->stubs;
    bool followed = step != &translator->trace->steps[translator->trace->count - 1];
    struct x86 *code = hot_code(translator);
    if (is_call(step->in) && translator->keeps_calls)
        push_call(code, step->pc);
    if (step->in.s == ZERO) {
        if (!followed)
            jump_to(translator, labels, step, ALWAYS, step->in.imm);
        return;
    }
    x86_move(code, x86_register(RAX), target);
    if (followed)
        follow_return(translator, step);
    else
        x86_jump(code, ALWAYS, is_return(step->in) ? stubs->dispatch_return : stubs->dispatch);
}

/* A branch sees its operands as they were before the delay slot. */
static struct x86_operand branch_operand(struct translator *translator, const struct step *step,
                                         unsigned reg)
{
    struct x86_operand operand = guest_register(translator, reg);
    if (reg == ZERO || (reg != step->delay_slot.d && reg != step->in.d))
        return operand;
    x86_move(hot_code(translator), x86_register(KEPT), operand);
    return x86_register(KEPT);
}

static void translate_branch(struct translator *translator, struct labels *labels,
                             const struct step *step)
{
    static const enum x86_condition conditions[] = {
        [OP_BEQ] = EQUAL,   [OP_BNE] = NOT_EQUAL, [OP_BLE] = NOT_GREATER,
        [OP_BGT] = GREATER, [OP_BLT] = LESS,      [OP_BGE] = NOT_LESS,
    };
    struct x86_operand s = branch_operand(translator, step, step->in.s);
    struct x86_operand t = branch_operand(translator, step, step->in.t);
    set_guest_register(translator, step->in.d, x86_constant(step->pc + 8));
    translator->pc = step->pc + 4;
    translate_operation(translator, step->delay_slot);
    translator->pc = step->pc;

    if (step->in.op == OP_JUMP) {
        translate_jump(translator, labels, step, s);
        return;
    }
    if (s.kind != X86_REGISTER) {
        x86_move(hot_code(translator), x86_register(RAX), s);
        s = x86_register(RAX);
    }
    x86_arithmetic(hot_code(translator), X86_CMP, s, t);
    jump_to(translator, labels, step, conditions[step->in.op], step->in.imm);
}

static void translate_steps(struct translator *translator)
{
    const struct trace *trace = translator->trace;
    struct labels labels;
    labels.jump_count = 0;
    for (unsigned i = 0; i < trace->count; i++) {
        const struct step *step = &trace->steps[i];
        labels.steps[i] = translator->hot.code->next;
        translator->pc = step->pc;
        if (is_branch(step->in))
            translate_branch(translator, &labels, step);
        else
            translate_operation(translator, step->in);
        if (i == trace->count - 1 && step->in.op != OP_JUMP)
            jump_to(translator, &labels, step, ALWAYS, step->pc + step_size(step));
    }
    for (size_t i = 0; i < labels.jump_count; i++)
        x86_aim(labels.jumps[i].jump, labels.steps[labels.jumps[i].step]);
}

static struct block *new_block(const struct trace *trace)
{
    size_t branches = 0;
    for (unsigned i = 0; i < trace->count; i++)
        branches += is_branch(trace->steps[i].in);
    struct block *block = allocate(1, sizeof *block + (branches + 1) * sizeof *block->exits);
    block->pc = trace->steps[0].pc;
    block->tier = trace->tier;
    block->sources = allocate(trace->count + branches, sizeof *block->sources);
    for (const struct step *step = trace->steps; step < trace->steps + trace->count; step++)
        for (uint32_t offset = 0; offset < step_size(step); offset += 4)
            block->sources[block->source_count++] = step->pc + offset;
    return block;
}

struct block *translate(struct translator *translator, struct cache *cache,
                        const struct trace *trace)
{
    struct block *block = new_block(trace);
    translator->trace = trace;
    translator->block = block;
    translator->pc = block->pc;
    begin_part(&translator->hot, &cache->hot);
    begin_part(&translator->cold, &cache->cold);

    choose_copies(translator);
    load_copies(translator, hot_code(translator));
    if (trace->tier == TIER_BASELINE)
        count_run(translator);
    translate_steps(translator);

    block->code = translator->hot.start;
    block->size = (size_t)(cache->hot.next - block->code);
    block->cold_code = translator->cold.start;
    block->cold_size = (size_t)(cache->cold.next - block->cold_code);
    return block;
}
