#include "decode.h"

#include <string.h>

/* Which fields of the word are operands, in the order in which assembly language writes them. */
enum form {
    NO_OPERANDS,
    RD_RS_RT,
    RD_RT_RS,
    RD_RT_SHIFT,
    RD_RS,
    RS_RT,
    RT_RS_SIGNED,
    RT_RS_UNSIGNED,
    RT_UPPER,
    FROM_HI_LO,
    TO_HI_LO,
    STORE,
    RS_RT_OFFSET,
    RS_OFFSET,
    TARGET,
    TARGET_AND_LINK,
};

struct encoding {
    uint8_t op, form;
};

/* By bits 26 to 31. */
static const struct encoding primary[64] = {
    [0x02] = {OP_JUMP, TARGET},       [0x03] = {OP_JUMP, TARGET_AND_LINK},
    [0x04] = {OP_BEQ, RS_RT_OFFSET},  [0x05] = {OP_BNE, RS_RT_OFFSET},
    [0x06] = {OP_BLE, RS_OFFSET},     [0x07] = {OP_BGT, RS_OFFSET},
    [0x09] = {OP_ADD, RT_RS_SIGNED},  [0x0a] = {OP_SLT, RT_RS_SIGNED},
    [0x0b] = {OP_SLTU, RT_RS_SIGNED}, [0x0c] = {OP_AND, RT_RS_UNSIGNED},
    [0x0d] = {OP_OR, RT_RS_UNSIGNED}, [0x0e] = {OP_XOR, RT_RS_UNSIGNED},
    [0x0f] = {OP_OR, RT_UPPER},       [0x20] = {OP_LB, RT_RS_SIGNED},
    [0x21] = {OP_LH, RT_RS_SIGNED},   [0x22] = {OP_LWL, RT_RS_SIGNED},
    [0x23] = {OP_LW, RT_RS_SIGNED},   [0x24] = {OP_LBU, RT_RS_SIGNED},
    [0x25] = {OP_LHU, RT_RS_SIGNED},  [0x26] = {OP_LWR, RT_RS_SIGNED},
    [0x28] = {OP_SB, STORE},          [0x29] = {OP_SH, STORE},
    [0x2a] = {OP_SWL, STORE},         [0x2b] = {OP_SW, STORE},
    [0x2e] = {OP_SWR, STORE},
};

/* These two by bits 0 to 5. */
static const struct encoding special[64] = {
    [0x00] = {OP_SLL, RD_RT_SHIFT},     [0x02] = {OP_SRL, RD_RT_SHIFT},
    [0x03] = {OP_SRA, RD_RT_SHIFT},     [0x04] = {OP_SLL, RD_RT_RS},
    [0x06] = {OP_SRL, RD_RT_RS},        [0x07] = {OP_SRA, RD_RT_RS},
    [0x08] = {OP_JUMP, RD_RS},          [0x09] = {OP_JUMP, RD_RS},
    [0x0a] = {OP_MOVZ, RD_RS_RT},       [0x0b] = {OP_MOVN, RD_RS_RT},
    [0x0c] = {OP_SYSCALL, NO_OPERANDS}, [0x10] = {OP_OR, FROM_HI_LO},
    [0x11] = {OP_OR, TO_HI_LO},         [0x12] = {OP_OR, FROM_HI_LO},
    [0x13] = {OP_OR, TO_HI_LO},         [0x18] = {OP_MULT, RS_RT},
    [0x19] = {OP_MULTU, RS_RT},         [0x1a] = {OP_DIV, RS_RT},
    [0x1b] = {OP_DIVU, RS_RT},          [0x21] = {OP_ADD, RD_RS_RT},
    [0x23] = {OP_SUB, RD_RS_RT},        [0x24] = {OP_AND, RD_RS_RT},
    [0x25] = {OP_OR, RD_RS_RT},         [0x26] = {OP_XOR, RD_RS_RT},
    [0x27] = {OP_NOR, RD_RS_RT},        [0x2a] = {OP_SLT, RD_RS_RT},
    [0x2b] = {OP_SLTU, RD_RS_RT},       [0x34] = {OP_TEQ, RS_RT},
};
static const struct encoding special2[64] = {
    [0x00] = {OP_MADD, RS_RT}, [0x01] = {OP_MADDU, RS_RT}, [0x02] = {OP_MUL, RD_RS_RT},
    [0x04] = {OP_MSUB, RS_RT}, [0x05] = {OP_MSUBU, RS_RT}, [0x20] = {OP_CLZ, RD_RS},
    [0x21] = {OP_CLO, RD_RS},
};

/* By bits 16 to 20. */
static const struct encoding sign_tests[32] = {{OP_BLT, RS_OFFSET}, {OP_BGE, RS_OFFSET}};

static struct encoding encoding_of(uint32_t word)
{
    switch (word >> 26) {
    case 0x00:
        return special[word & 63];
    case 0x01:
        return sign_tests[word >> 16 & 31];
    case 0x1c:
        return special2[word & 63];
    default:
        return primary[word >> 26];
    }
}

static struct instruction decode_word(uint32_t word, uint32_t pc)
{
    struct encoding encoding = encoding_of(word);
    uint8_t op = encoding.op, rs = word >> 21 & 31, rt = word >> 16 & 31, rd = word >> 11 & 31;
    uint8_t hi_or_lo = word & 2 ? LO : HI;
    uint32_t offset = (uint32_t)(int16_t)word;
    uint32_t near = pc + 4 + offset * 4, far = ((pc + 4) & 0xf0000000) | (word & 0x03ffffff) * 4;

    /* clang-format off */
    switch (encoding.form) {                        /* op  d         s         t     imm */
    case RD_RS_RT:        return (struct instruction){op, rd,       rs,       rt,   0};
    case RD_RT_RS:        return (struct instruction){op, rd,       rt,       rs,   0};
    case RD_RT_SHIFT:     return (struct instruction){op, rd,       rt,       ZERO, word >> 6 & 31};
    case RD_RS:           return (struct instruction){op, rd,       rs,       ZERO, 0};
    case RS_RT:           return (struct instruction){op, ZERO,     rs,       rt,   0};
    case RT_RS_SIGNED:    return (struct instruction){op, rt,       rs,       ZERO, offset};
    case RT_RS_UNSIGNED:  return (struct instruction){op, rt,       rs,       ZERO, word & 0xffff};
    case RT_UPPER:        return (struct instruction){op, rt,       ZERO,     ZERO, word << 16};
    case FROM_HI_LO:      return (struct instruction){op, rd,       hi_or_lo, ZERO, 0};
    case TO_HI_LO:        return (struct instruction){op, hi_or_lo, rs,       ZERO, 0};
    case STORE:           return (struct instruction){op, ZERO,     rs,       rt,   offset};
    case RS_RT_OFFSET:    return (struct instruction){op, ZERO,     rs,       rt,   near};
    case RS_OFFSET:       return (struct instruction){op, ZERO,     rs,       ZERO, near};
    case TARGET:          return (struct instruction){op, ZERO,     ZERO,     ZERO, far};
    case TARGET_AND_LINK: return (struct instruction){op, RA,       ZERO,     ZERO, far};
    default:              return (struct instruction){op, ZERO,     ZERO,     ZERO, 0};
    }
    /* clang-format on */
}

uint32_t fetch_word(const struct machine *machine, uint32_t pc)
{
    uint32_t word = UINT32_MAX;
    if (pc < RAM_SIZE && pc % 4 == 0)
        memcpy(&word, machine->ram + pc, sizeof word);
    return word;
}

struct instruction decode(const struct machine *machine, uint32_t pc)
{
    struct instruction in = decode_word(fetch_word(machine, pc), pc);
    bool always_taken = in.op == OP_BEQ && in.s == in.t;
    return always_taken ? (struct instruction){.op = OP_JUMP, .imm = in.imm} : in;
}

struct instruction decode_delay_slot(const struct machine *machine, uint32_t pc)
{
    struct instruction in = decode(machine, pc + 4);
    return is_branch(in) || in.op == OP_SYSCALL ? (struct instruction){.op = OP_ILLEGAL} : in;
}
