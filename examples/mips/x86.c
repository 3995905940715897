#include "x86.h"

#include <stdbool.h>
#include <string.h>

static void put(struct x86 *code, uint64_t value, size_t size)
{
    memcpy(code->next, &value, size);
    code->next += size;
}

static bool fits_a_byte(uint32_t value)
{
    return value + 128 < 256;
}

static void put_rex(struct x86 *code, bool wide, unsigned reg, struct x86_operand operand)
{
    unsigned bits =
        (wide ? 8U : 0) | (reg & 8) >> 1 | (operand.index & 8) >> 2 | (operand.base & 8) >> 3;
    if (bits)
        put(code, 0x40 | bits, 1);
}

static void put_address(struct x86 *code, unsigned reg, struct x86_operand operand)
{
    bool small = fits_a_byte(operand.value), indexed = operand.index != NO_REGISTER;
    unsigned mode = (small ? 0x40U : 0x80U) | (reg & 7) << 3, base = operand.base & 7;
    if (indexed || base == RSP) {
        put(code, mode | RSP, 1);
        put(code, operand.scale << 6 | (indexed ? operand.index & 7 : RSP) << 3 | base, 1);
    } else {
        put(code, mode | base, 1);
    }
    put(code, operand.value, small ? 1 : 4);
}

void x86_op(struct x86 *code, unsigned opcode, unsigned reg, struct x86_operand operand)
{
    if (opcode & X86_16)
        put(code, 0x66, 1);
    put_rex(code, opcode & X86_64, reg, operand);
    if (opcode & 0xff00)
        put(code, opcode >> 8, 1);
    put(code, opcode, 1);
    if (operand.kind == X86_REGISTER)
        put(code, 0xc0 | (reg & 7) << 3 | (operand.base & 7), 1);
    else
        put_address(code, reg, operand);
}

/* An instruction whose opcode holds the register. */
static void put_short_form(struct x86 *code, bool wide, unsigned opcode, enum x86_register reg)
{
    put_rex(code, wide, 0, x86_register(reg));
    put(code, opcode | (reg & 7), 1);
}

void x86_move(struct x86 *code, struct x86_operand to, struct x86_operand from)
{
    if (from.kind == X86_CONSTANT) {
        if (to.kind == X86_REGISTER)
            put_short_form(code, false, 0xb8, to.base);
        else
            x86_op(code, 0xc7, 0, to);
        put(code, from.value, 4);
    } else if (to.kind == X86_MEMORY) {
        x86_op(code, X86_STORE, from.base, to);
    } else if (from.kind == X86_MEMORY || from.base != to.base) {
        x86_op(code, X86_LOAD, to.base, from);
    }
}

void x86_move_64(struct x86 *code, enum x86_register to, uint64_t value)
{
    put_short_form(code, true, 0xb8, to);
    put(code, value, 8);
}

void x86_arithmetic(struct x86 *code, enum x86_arithmetic op, struct x86_operand to,
                    struct x86_operand from)
{
    if (from.kind == X86_CONSTANT) {
        bool small = fits_a_byte(from.value);
        x86_op(code, small ? 0x83 : 0x81, op, to);
        put(code, from.value, small ? 1 : 4);
    } else if (to.kind == X86_MEMORY) {
        x86_op(code, op << 3 | 1, from.base, to);
    } else {
        x86_op(code, op << 3 | 3, to.base, from);
    }
}

void x86_unary(struct x86 *code, enum x86_unary op, struct x86_operand operand)
{
    x86_op(code, op >> 4, op & 7, operand);
}

void x86_shift(struct x86 *code, enum x86_shift op, enum x86_register reg, struct x86_operand count)
{
    x86_op(code, count.kind == X86_CONSTANT ? 0xc1 : 0xd3, op, x86_register(reg));
    if (count.kind == X86_CONSTANT)
        put(code, count.value, 1);
}

void x86_push(struct x86 *code, enum x86_register reg)
{
    put_short_form(code, false, 0x50, reg);
}

void x86_pop(struct x86 *code, enum x86_register reg)
{
    put_short_form(code, false, 0x58, reg);
}

void x86_return(struct x86 *code)
{
    put(code, 0xc3, 1);
}

uint8_t *x86_jump(struct x86 *code, enum x86_condition condition, const uint8_t *target)
{
    if (condition == ALWAYS) {
        put(code, 0xe9, 1);
    } else {
        put(code, 0x0f, 1);
        put(code, 0x80 | condition, 1);
    }
    put(code, 0, 4);
    if (target)
        x86_aim(code->next, target);
    return code->next;
}

void x86_aim(uint8_t *jump, const uint8_t *target)
{
    int32_t distance = (int32_t)(target - jump);
    memcpy(jump - sizeof distance, &distance, sizeof distance);
}
