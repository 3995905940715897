#include "interpreter.h"

#include <string.h>

static uint32_t leading_zeros(uint32_t value)
{
    return value ? (uint32_t)__builtin_clz(value) : 32;
}

static uint32_t calculate(enum op op, uint32_t a, uint32_t b, uint32_t old)
{
    /* clang-format off */
    switch (op) {
    case OP_ADD:  return a + b;
    case OP_SUB:  return a - b;
    case OP_AND:  return a & b;
    case OP_OR:   return a | b;
    case OP_XOR:  return a ^ b;
    case OP_NOR:  return ~(a | b);
    case OP_MUL:  return a * b;
    case OP_SLT:  return (int32_t)a < (int32_t)b;
    case OP_SLTU: return a < b;
    case OP_SLL:  return a << b % 32;
    case OP_SRL:  return a >> b % 32;
    case OP_SRA:  return (uint32_t)((int32_t)a >> b % 32);
    case OP_MOVZ: return b == 0 ? a : old;
    case OP_MOVN: return b != 0 ? a : old;
    case OP_CLZ:  return leading_zeros(a);
    default:      return leading_zeros(~a);
    }
    /* clang-format on */
}

static void multiply(uint32_t *reg, enum op op, uint32_t a, uint32_t b)
{
    bool is_signed = op == OP_MULT || op == OP_MADD || op == OP_MSUB;
    uint64_t result = is_signed ? (uint64_t)((int64_t)(int32_t)a * (int32_t)b) : (uint64_t)a * b;
    uint64_t before = (uint64_t)reg[HI] << 32 | reg[LO];
    if (op == OP_MADD || op == OP_MADDU)
        result = before + result;
    else if (op == OP_MSUB || op == OP_MSUBU)
        result = before - result;
    reg[HI] = (uint32_t)(result >> 32);
    reg[LO] = (uint32_t)result;
}

/* Division by zero has no defined result, and is no fault: compilers test for it with TEQ. */
static void divide(uint32_t *reg, int64_t a, int64_t b)
{
    reg[HI] = (uint32_t)(b ? a % b : a);
    reg[LO] = (uint32_t)(b ? a / b : -1);
}

/* LWL, LWR, SWL and SWR move the bytes from an address to one end of its word, to or from the
 * other end of a register. The rest move the low bytes of a register, aligned or not. */
static void access_memory(struct machine *machine, struct instruction in)
{
    uint32_t address = machine->reg[in.s] + in.imm, size = access_size(in), first_byte = 0;
    if (in.op == OP_LWL || in.op == OP_SWL) {
        size = address % 4 + 1;
        first_byte = 4 - size;
        address -= address % 4;
    } else if (in.op == OP_LWR || in.op == OP_SWR) {
        size = 4 - address % 4;
    }
    uint8_t *memory = machine_memory(machine, address, size);
    if (!memory)
        return;
    if (in.op >= OP_SB) {
        memcpy(memory, (uint8_t *)&machine->reg[in.t] + first_byte, size);
        return;
    }
    uint32_t value = in.op == OP_LWL || in.op == OP_LWR ? machine->reg[in.d] : 0;
    memcpy((uint8_t *)&value + first_byte, memory, size);
    uint32_t sign = in.op == OP_LB ? 0x80 : in.op == OP_LH ? 0x8000 : 0;
    machine->reg[in.d] = (value ^ sign) - sign;
}

bool interpret(struct machine *machine, struct instruction in)
{
    uint32_t *reg = machine->reg, a = reg[in.s], b = reg[in.t] + in.imm;
    if (in.op == OP_ILLEGAL)
        machine_fault(machine, "illegal instruction");
    else if (in.op == OP_SYSCALL)
        machine_system_call(machine);
    else if (in.op <= OP_CLO)
        reg[in.d] = calculate(in.op, a, b, reg[in.d]);
    else if (in.op <= OP_MSUBU)
        multiply(reg, in.op, a, b);
    else if (in.op == OP_DIV)
        divide(reg, (int32_t)a, (int32_t)b);
    else if (in.op == OP_DIVU)
        divide(reg, a, b);
    else if (in.op != OP_TEQ)
        access_memory(machine, in);
    else if (a == b)
        machine_fault(machine, "trap");
    reg[ZERO] = 0;
    return machine->stop == RUNNING;
}

static uint32_t branch_destination(const uint32_t *reg, struct instruction in, uint32_t not_taken)
{
    int32_t a = (int32_t)reg[in.s], b = (int32_t)reg[in.t];
    /* clang-format off */
    switch (in.op) {
    case OP_BEQ: return a == b ? in.imm : not_taken;
    case OP_BNE: return a != b ? in.imm : not_taken;
    case OP_BLE: return a <= b ? in.imm : not_taken;
    case OP_BGT: return a > b ? in.imm : not_taken;
    case OP_BLT: return a < b ? in.imm : not_taken;
    case OP_BGE: return a >= b ? in.imm : not_taken;
    default:     return reg[in.s] + in.imm;
    }
    /* clang-format on */
}

static void branch(struct machine *machine, struct instruction in,
                   struct jitprof_guest_stack *calls)
{
    uint32_t pc = machine->pc, destination = branch_destination(machine->reg, in, pc + 8);
    if (is_call(in))
        machine->reg[in.d] = pc + 8;
    machine->pc = pc + 4;
    if (!interpret(machine, decode_delay_slot(machine, pc)))
        return;
    machine->pc = destination;

    if (is_call(in))
        jitprof_guest_push(calls, pc);
    else if (is_return(in))
        jitprof_guest_pop(calls);
    jitprof_guest_at(calls, destination);
}

void interpreter_run(struct machine *machine, struct jitprof_guest_stack *calls)
{
    while (machine->stop == RUNNING) {
        uint32_t pc = machine->pc;
        jitprof_guest_at(calls, pc);
        struct instruction in = decode(machine, pc);
        if (is_branch(in))
            branch(machine, in, calls);
        else if (interpret(machine, in))
            machine->pc = pc + 4;
    }
    jitprof_guest_at(calls, JITPROF_NO_GUEST_PC);
}
