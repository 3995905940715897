/* Guest registers, and every instruction but the branches. */
#include "host.h"
#include "interpreter.h"
#include "translator.h"

#include <string.h>

static const enum x86_register for_copies[] = {RSI, RDI, RBP, R8, R9, R10, R11, R12, R13};

static struct x86_operand home_of(unsigned reg)
{
    return x86_memory(MACHINE, offsetof(struct machine, reg) + reg * sizeof(uint32_t));
}

/* The registers that an optimized block reads most, and more than once. */
void choose_copies(struct translator *translator)
{
    const struct trace *trace = translator->trace;
    for (unsigned reg = 0; reg < REGISTER_COUNT; reg++)
        translator->copies[reg] = NO_REGISTER;
    if (trace->tier == TIER_BASELINE)
        return;

    unsigned reads[REGISTER_COUNT] = {0};
    for (const struct step *step = trace->steps; step < trace->steps + trace->count; step++) {
        reads[step->in.s]++;
        reads[step->in.t]++;
        reads[step->delay_slot.s]++;
        reads[step->delay_slot.t]++;
    }
    for (size_t i = 0; i < LENGTH(for_copies); i++) {
        unsigned busiest = 1;
        for (unsigned reg = 2; reg < REGISTER_COUNT; reg++)
            busiest = reads[reg] > reads[busiest] ? reg : busiest;
        if (reads[busiest] <= 1)
            return;
        translator->copies[busiest] = for_copies[i];
        reads[busiest] = 0;
    }
}

void load_copies(const struct translator *translator, struct x86 *code)
{
    for (unsigned reg = 0; reg < REGISTER_COUNT; reg++)
        if (translator->copies[reg] != NO_REGISTER)
            x86_move(code, x86_register(translator->copies[reg]), home_of(reg));
}

struct x86_operand guest_register(const struct translator *translator, unsigned reg)
{
    if (reg == ZERO)
        return x86_constant(0);
    enum x86_register copy = translator->copies[reg];
    return copy == NO_REGISTER ? home_of(reg) : x86_register(copy);
}

/* The value is not in memory. */
void set_guest_register(struct translator *translator, unsigned reg, struct x86_operand value)
{
    if (reg == ZERO)
        return;
    if (translator->copies[reg] != NO_REGISTER)
        x86_move(hot_code(translator), x86_register(translator->copies[reg]), value);
    x86_move(hot_code(translator), home_of(reg), value);
}

static void fetch(struct translator *translator, enum x86_register to, unsigned reg)
{
    x86_move(hot_code(translator), x86_register(to), guest_register(translator, reg));
}

/* Where to build a result: in the destination's copy, unless `t` is still to be read from it. */
static enum x86_register workplace(const struct translator *translator, struct instruction in)
{
    return in.d == in.t || translator->copies[in.d] == NO_REGISTER ? RAX : translator->copies[in.d];
}

static struct x86_operand second_operand(const struct translator *translator, struct instruction in)
{
    return in.t == ZERO ? x86_constant(in.imm) : guest_register(translator, in.t);
}

/* The helper call: interpret(machine, in). */
static void call_interpreter(struct translator *translator, struct x86 *code, struct instruction in)
{
    uint64_t argument;
    _Static_assert(sizeof in == sizeof argument, "an instruction is passed in one register");
    memcpy(&argument, &in, sizeof argument);
    x86_move(code, MACHINE_FIELD(pc), x86_constant(translator->pc));
    x86_op(code, X86_64 | X86_LOAD, RDI, x86_register(MACHINE));
    x86_move_64(code, RSI, argument);
    x86_move_64(code, RAX, (uintptr_t)interpret);
    x86_unary(code, X86_CALL, x86_register(RAX));
    x86_op(code, X86_TEST_8, RAX, x86_register(RAX));
    x86_jump(code, EQUAL, translator->stubs->leave.code);
    load_copies(translator, code);
}

/* Makes `jump` lead to cold code that interprets the instruction, and goes on with the next. */
static void add_slow_path(struct translator *translator, uint8_t *jump, struct instruction in)
{
    struct x86 *cold = cold_code(translator);
    x86_aim(jump, cold->next);
    call_interpreter(translator, cold, in);
    x86_jump(cold, ALWAYS, hot_code(translator)->next);
}

static void translate_arithmetic(struct translator *translator, struct instruction in)
{
    static const enum x86_arithmetic ops[] = {
        [OP_ADD] = X86_ADD, [OP_SUB] = X86_SUB, [OP_AND] = X86_AND,
        [OP_OR] = X86_OR,   [OP_XOR] = X86_XOR, [OP_NOR] = X86_OR};
    if (in.s == ZERO && in.t == ZERO && (in.op == OP_ADD || in.op == OP_OR)) {
        set_guest_register(translator, in.d, x86_constant(in.imm));
        return;
    }
    struct x86 *code = hot_code(translator);
    struct x86_operand result = x86_register(workplace(translator, in));
    fetch(translator, result.base, in.s);
    if (in.t != ZERO || in.imm != 0 || in.op == OP_AND)
        x86_arithmetic(code, ops[in.op], result, second_operand(translator, in));
    if (in.op == OP_NOR)
        x86_unary(code, X86_NOT, result);
    set_guest_register(translator, in.d, result);
}

static void translate_shift(struct translator *translator, struct instruction in)
{
    enum x86_shift op = in.op == OP_SLL ? X86_SHL : in.op == OP_SRL ? X86_SHR : X86_SAR;
    enum x86_register result = workplace(translator, in);
    if (in.t != ZERO)
        fetch(translator, RCX, in.t);
    fetch(translator, result, in.s);
    x86_shift(hot_code(translator), op, result,
              in.t == ZERO ? x86_constant(in.imm) : x86_register(RCX));
    set_guest_register(translator, in.d, x86_register(result));
}

static void compare(struct translator *translator, struct instruction in)
{
    fetch(translator, RAX, in.s);
    x86_arithmetic(hot_code(translator), X86_CMP, x86_register(RAX),
                   second_operand(translator, in));
}

static void translate_set(struct translator *translator, struct instruction in)
{
    struct x86 *code = hot_code(translator);
    compare(translator, in);
    x86_op(code, X86_SET + (in.op == OP_SLT ? LESS : BELOW), 0, x86_register(RAX));
    x86_op(code, X86_LOAD_U8, RAX, x86_register(RAX));
    set_guest_register(translator, in.d, x86_register(RAX));
}

static void translate_conditional_move(struct translator *translator, struct instruction in)
{
    struct x86 *code = hot_code(translator);
    fetch(translator, RAX, in.d);
    fetch(translator, RCX, in.s);
    fetch(translator, RDX, in.t);
    x86_op(code, X86_TEST, RDX, x86_register(RDX));
    x86_op(code, X86_CMOV + (in.op == OP_MOVZ ? EQUAL : NOT_EQUAL), RAX, x86_register(RCX));
    set_guest_register(translator, in.d, x86_register(RAX));
}

static void translate_multiply(struct translator *translator, struct instruction in)
{
    struct x86 *code = hot_code(translator);
    fetch(translator, RAX, in.s);
    fetch(translator, RCX, in.t);
    if (in.op == OP_MUL) {
        x86_op(code, X86_IMUL, RAX, x86_register(RCX));
        set_guest_register(translator, in.d, x86_register(RAX));
    } else {
        x86_unary(code, in.op == OP_MULT ? X86_IMUL_WIDE : X86_MUL_WIDE, x86_register(RCX));
        set_guest_register(translator, LO, x86_register(RAX));
        set_guest_register(translator, HI, x86_register(RDX));
    }
}

static void translate_trap(struct translator *translator, struct instruction in)
{
    compare(translator, in);
    add_slow_path(translator, x86_jump(hot_code(translator), EQUAL, NULL), in);
}

/* The mirror and bad addresses take the slow path. */
static void translate_access(struct translator *translator, struct instruction in)
{
    static const unsigned opcodes[] = {
        [OP_LB] = X86_LOAD_S8,   [OP_LBU] = X86_LOAD_U8, [OP_LH] = X86_LOAD_S16,
        [OP_LHU] = X86_LOAD_U16, [OP_LW] = X86_LOAD,     [OP_SB] = X86_STORE_8,
        [OP_SH] = X86_STORE_16,  [OP_SW] = X86_STORE,
    };
    struct x86 *code = hot_code(translator);
    fetch(translator, RAX, in.s);
    if (in.imm != 0)
        x86_arithmetic(code, X86_ADD, x86_register(RAX), x86_constant(in.imm));
    x86_arithmetic(code, X86_CMP, x86_register(RAX), x86_constant(RAM_SIZE - access_size(in)));
    uint8_t *outside = x86_jump(code, ABOVE, NULL);

    struct x86_operand memory = x86_indexed(MACHINE, RAX, 0, offsetof(struct machine, ram));
    if (in.op >= OP_SB) {
        fetch(translator, RCX, in.t);
        x86_op(code, opcodes[in.op], RCX, memory);
    } else {
        enum x86_register result = workplace(translator, in);
        x86_op(code, opcodes[in.op], result, memory);
        set_guest_register(translator, in.d, x86_register(result));
    }
    add_slow_path(translator, outside, in);
}

void translate_operation(struct translator *translator, struct instruction in)
{
    struct x86 *code = hot_code(translator);
    if (in.op >= OP_ADD && in.op <= OP_CLO && in.d == ZERO)
        return;

    /* clang-format off */
    switch (in.op) {
    case OP_ADD: case OP_SUB: case OP_AND: case OP_OR: case OP_XOR: case OP_NOR:
        translate_arithmetic(translator, in);
        break;
    case OP_SLL: case OP_SRL: case OP_SRA:
        translate_shift(translator, in);
        break;
    case OP_SLT: case OP_SLTU:
        translate_set(translator, in);
        break;
    case OP_MOVZ: case OP_MOVN:
        translate_conditional_move(translator, in);
        break;
    case OP_MUL: case OP_MULT: case OP_MULTU:
        translate_multiply(translator, in);
        break;
    case OP_TEQ:
        translate_trap(translator, in);
        break;
    case OP_LB: case OP_LBU: case OP_LH: case OP_LHU: case OP_LW:
    case OP_SB: case OP_SH: case OP_SW:
        translate_access(translator, in);
        break;
    default:
        call_interpreter(translator, code, in);
    }
    /* clang-format on */
}
