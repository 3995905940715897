/* The MIPS32 integer instructions that C compilers emit, in one regular form. */
#ifndef MIPS_DECODE_H
#define MIPS_DECODE_H

#include "machine.h"

/* clang-format off */
enum op {
    OP_ILLEGAL, OP_SYSCALL,
    OP_ADD, OP_SUB, OP_AND, OP_OR, OP_XOR, OP_NOR, OP_MUL,   /* d = s OP (t + imm) */
    OP_SLT, OP_SLTU, OP_SLL, OP_SRL, OP_SRA,
    OP_MOVZ, OP_MOVN,                                        /* d = s, if t is or is not 0 */
    OP_CLZ, OP_CLO,                                          /* d = OP s */
    OP_MULT, OP_MULTU, OP_MADD, OP_MADDU, OP_MSUB, OP_MSUBU, /* HI, LO = s OP t */
    OP_DIV, OP_DIVU,
    OP_TEQ,                                                  /* faults if s equals t */
    OP_LB, OP_LBU, OP_LH, OP_LHU, OP_LW, OP_LWL, OP_LWR,     /* d = memory[s + imm] */
    OP_SB, OP_SH, OP_SW, OP_SWL, OP_SWR,                     /* memory[s + imm] = t */
    OP_BEQ, OP_BNE, OP_BLE, OP_BGT, OP_BLT, OP_BGE,          /* to imm, if s OP t */
    OP_JUMP,                                                 /* to s + imm; d = return address */
};
/* clang-format on */

/* A register that an instruction does not name is ZERO. */
struct instruction {
    uint8_t op; /* enum op */
    uint8_t d, s, t;
    uint32_t imm;
};

/* An address outside memory, or one that is not aligned, gives an illegal instruction. */
uint32_t fetch_word(const struct machine *machine, uint32_t pc);
struct instruction decode(const struct machine *machine, uint32_t pc);

/* The instruction after the branch at `pc`, which runs before the branch takes effect. Branches and
 * system calls are OP_ILLEGAL there. */
struct instruction decode_delay_slot(const struct machine *machine, uint32_t pc);

static inline bool is_branch(struct instruction in)
{
    return in.op >= OP_BEQ;
}

static inline bool is_call(struct instruction in)
{
    return in.op == OP_JUMP && in.d != ZERO;
}

static inline bool is_return(struct instruction in)
{
    return in.op == OP_JUMP && in.d == ZERO && in.s == RA;
}

/* The bytes that a load or store moves, at most. */
static inline uint32_t access_size(struct instruction in)
{
    if (in.op == OP_LB || in.op == OP_LBU || in.op == OP_SB)
        return 1;
    return in.op == OP_LH || in.op == OP_LHU || in.op == OP_SH ? 2 : 4;
}

#endif
