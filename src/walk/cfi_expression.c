/* Evaluates an expression with sp and fp as unknowns. That is enough for what compilers and
 * assembly writers use: the PLT, signal frames and realigned stacks. */
#include "walk/cfi.h"

enum {
    OP_DEREF = 0x06,
    OP_CONST1U = 0x08,
    OP_CONSTU = 0x10,
    OP_CONSTS = 0x11,
    OP_AND = 0x1a,
    OP_MINUS = 0x1c,
    OP_PLUS = 0x22,
    OP_PLUS_UCONST = 0x23,
    OP_SHL = 0x24,
    OP_GE = 0x2a,
    OP_LIT0 = 0x30,
    OP_BREG0 = 0x70,
    REGISTER_COUNT = 32,
    X86_PC = 16,
};

/* `number`, plus the value of `place` unless this is a constant. */
struct term {
    struct jp_place place;
    uint64_t number;
    bool is_constant;
};

struct machine {
    struct term stack[8];
    size_t depth;
    struct jp_cursor code;
};

static void push(struct machine *machine, struct term term)
{
    if (machine->depth == JP_LENGTH(machine->stack))
        jp_cursor_fail(&machine->code);
    else
        machine->stack[machine->depth++] = term;
}

static struct term pop(struct machine *machine)
{
    if (machine->depth)
        return machine->stack[--machine->depth];
    jp_cursor_fail(&machine->code);
    return (struct term){0};
}

static struct term constant(uint64_t number)
{
    return (struct term){.number = number, .is_constant = true};
}

static struct term combine(uint8_t operation, struct term left, struct term right)
{
    if (!right.is_constant)
        return (struct term){0};
    if (operation == OP_PLUS || operation == OP_MINUS) {
        left.number += operation == OP_PLUS ? right.number : 0 - right.number;
        return left;
    }
    if (!left.is_constant)
        return (struct term){0};
    if (operation == OP_AND)
        return constant(left.number & right.number);
    if (operation == OP_SHL)
        return constant(right.number < 64 ? left.number << right.number : 0);
    return constant((int64_t)left.number >= (int64_t)right.number);
}

static struct term load(struct term address)
{
    enum jp_origin origin = address.place.loaded ? JP_FROM_UNKNOWN : address.place.origin;
    return (struct term){.place = jp_place_at(origin, (int64_t)address.number, true)};
}

static struct term next_term(struct machine *machine, struct jp_dwarf_machine cpu, uint64_t pc)
{
    uint8_t operation = jp_read_u8(&machine->code);
    if (operation >= OP_LIT0 && operation < OP_LIT0 + 32)
        return constant(operation - (uint64_t)OP_LIT0);
    if (operation >= OP_BREG0 && operation < OP_BREG0 + REGISTER_COUNT) {
        uint64_t number = operation - (uint64_t)OP_BREG0;
        uint64_t offset = (uint64_t)jp_read_signed_varint(&machine->code);
        if (number == X86_PC && cpu.return_address == X86_PC)
            return constant(pc + offset);
        return (struct term){jp_place_at(jp_origin_of_register(cpu, number), 0, false), offset,
                             false};
    }
    switch (operation) {
    case OP_CONST1U:
        return constant(jp_read_u8(&machine->code));
    case OP_CONSTU:
        return constant(jp_read_varint(&machine->code));
    case OP_CONSTS:
        return constant((uint64_t)jp_read_signed_varint(&machine->code));
    case OP_DEREF:
        return load(pop(machine));
    case OP_PLUS_UCONST:
        return combine(OP_PLUS, pop(machine), constant(jp_read_varint(&machine->code)));
    case OP_AND:
    case OP_MINUS:
    case OP_PLUS:
    case OP_SHL:
    case OP_GE: {
        struct term right = pop(machine);
        return combine(operation, pop(machine), right);
    }
    default:
        jp_cursor_fail(&machine->code);
        return (struct term){0};
    }
}

struct jp_place jp_cfi_evaluate(struct jp_span expression, struct jp_dwarf_machine cpu, uint64_t pc)
{
    struct machine machine = {.code = jp_cursor_of(expression)};
    while (machine.code.left)
        push(&machine, next_term(&machine, cpu, pc));
    struct term result = pop(&machine);
    int64_t number = (int64_t)result.number;
    if (machine.code.failed || (result.place.loaded && number != (int16_t)number))
        return (struct jp_place){0};
    if (!result.place.loaded)
        return jp_place_at(result.place.origin, number, false);
    result.place.addend = (int16_t)number;
    return result.place;
}
