/* Just enough of an x86-64 assembler. Operations are 32 bits wide unless marked X86_64. */
#ifndef MIPS_X86_H
#define MIPS_X86_H

#include <stddef.h>
#include <stdint.h>

/* clang-format off */
enum x86_register {
    RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15, NO_REGISTER
};

/* The lowest bit negates a condition. */
enum x86_condition {
    BELOW = 2, NOT_BELOW, EQUAL, NOT_EQUAL, NOT_ABOVE, ABOVE,
    LESS = 12, NOT_LESS, NOT_GREATER, GREATER, ALWAYS
};

enum x86_arithmetic { X86_ADD, X86_OR, X86_ADC, X86_SBB, X86_AND, X86_SUB, X86_XOR, X86_CMP };
enum x86_shift { X86_SHL = 4, X86_SHR, X86_SAR = 7 };

/* For x86_unary: an opcode, and the three bits that extend it. */
enum x86_unary {
    X86_NOT = 0xf72, X86_MUL_WIDE = 0xf74, X86_IMUL_WIDE = 0xf75, X86_CALL = 0xff2, X86_JMP = 0xff4
};

enum x86_opcode {
    X86_64 = 0x10000, X86_16 = 0x20000,
    X86_LOAD = 0x8b, X86_LOAD_S8 = 0x0fbe, X86_LOAD_U8 = 0x0fb6, X86_LOAD_S16 = 0x0fbf,
    X86_LOAD_U16 = 0x0fb7,
    X86_STORE = 0x89, X86_STORE_8 = 0x88, X86_STORE_16 = X86_16 | X86_STORE,
    X86_LEA = 0x8d, X86_IMUL = 0x0faf, X86_TEST = 0x85, X86_TEST_8 = 0x84,
    X86_CMOV = 0x0f40, X86_SET = 0x0f90, /* plus a condition */
};
/* clang-format on */

struct x86_operand {
    enum {
        X86_REGISTER,
        X86_MEMORY,
        X86_CONSTANT
    } kind;
    enum x86_register base, index;
    unsigned scale; /* the index is shifted left by this */
    uint32_t value; /* a displacement, or the constant */
};

static inline struct x86_operand x86_register(enum x86_register reg)
{
    return (struct x86_operand){X86_REGISTER, reg, NO_REGISTER, 0, 0};
}

static inline struct x86_operand x86_constant(uint32_t value)
{
    return (struct x86_operand){X86_CONSTANT, NO_REGISTER, NO_REGISTER, 0, value};
}

static inline struct x86_operand x86_indexed(enum x86_register base, enum x86_register index,
                                             unsigned scale, size_t offset)
{
    return (struct x86_operand){X86_MEMORY, base, index, scale, (uint32_t)offset};
}

static inline struct x86_operand x86_memory(enum x86_register base, size_t offset)
{
    return x86_indexed(base, NO_REGISTER, 0, offset);
}

/* Where the next instruction goes. The caller makes sure that there is room. */
struct x86 {
    uint8_t *next;
};

/* Any instruction with one register and one operand that is a register or memory. */
void x86_op(struct x86 *code, unsigned opcode, unsigned reg, struct x86_operand operand);

/* In these two, at most one operand is memory. */
void x86_move(struct x86 *code, struct x86_operand to, struct x86_operand from);
void x86_arithmetic(struct x86 *code, enum x86_arithmetic op, struct x86_operand to,
                    struct x86_operand from);

void x86_move_64(struct x86 *code, enum x86_register to, uint64_t value);
void x86_unary(struct x86 *code, enum x86_unary op, struct x86_operand operand);
void x86_shift(struct x86 *code, enum x86_shift op, enum x86_register reg,
               struct x86_operand count); /* a constant, or RCX */
void x86_push(struct x86 *code, enum x86_register reg);
void x86_pop(struct x86 *code, enum x86_register reg);
void x86_return(struct x86 *code);

/* Returns the end of the jump, with which x86_aim sets or changes the target. That may be NULL
 * here if it is not known yet. */
uint8_t *x86_jump(struct x86 *code, enum x86_condition condition, const uint8_t *target);
void x86_aim(uint8_t *jump, const uint8_t *target);

#endif
