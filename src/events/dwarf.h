/* The numbers of DWARF's call frame information, and of the .eh_frame dialect of it. */
#ifndef JP_EVENTS_DWARF_H
#define JP_EVENTS_DWARF_H

#include <elf.h>

enum {
    JP_CFA_NOP = 0x00,
    JP_CFA_ADVANCE_LOC1 = 0x02,
    JP_CFA_ADVANCE_LOC2 = 0x03,
    JP_CFA_ADVANCE_LOC4 = 0x04,
    JP_CFA_OFFSET_EXTENDED = 0x05,
    JP_CFA_RESTORE_EXTENDED = 0x06,
    JP_CFA_UNDEFINED = 0x07,
    JP_CFA_SAME_VALUE = 0x08,
    JP_CFA_REGISTER = 0x09,
    JP_CFA_REMEMBER_STATE = 0x0a,
    JP_CFA_RESTORE_STATE = 0x0b,
    JP_CFA_DEF_CFA = 0x0c,
    JP_CFA_DEF_CFA_REGISTER = 0x0d,
    JP_CFA_DEF_CFA_OFFSET = 0x0e,
    JP_CFA_DEF_CFA_EXPRESSION = 0x0f,
    JP_CFA_EXPRESSION = 0x10,
    JP_CFA_OFFSET_EXTENDED_SF = 0x11,
    JP_CFA_DEF_CFA_SF = 0x12,
    JP_CFA_DEF_CFA_OFFSET_SF = 0x13,
    JP_CFA_VAL_OFFSET = 0x14,
    JP_CFA_VAL_OFFSET_SF = 0x15,
    JP_CFA_VAL_EXPRESSION = 0x16,
    JP_CFA_NEGATE_RA_STATE = 0x2d,
    JP_CFA_ARGS_SIZE = 0x2e,
    /* These three carry an operand in their low six bits. */
    JP_CFA_ADVANCE_LOC = 0x40,
    JP_CFA_OFFSET = 0x80,
    JP_CFA_RESTORE = 0xc0,
};

/* A pointer's encoding is a format, plus what it is relative to. */
enum {
    JP_EH_ABSOLUTE = 0x00,
    JP_EH_ULEB = 0x01,
    JP_EH_U16 = 0x02,
    JP_EH_U32 = 0x03,
    JP_EH_U64 = 0x04,
    JP_EH_SLEB = 0x09,
    JP_EH_S16 = 0x0a,
    JP_EH_S32 = 0x0b,
    JP_EH_S64 = 0x0c,
    JP_EH_FROM_HERE = 0x10,
    JP_EH_FROM_HEADER = 0x30,
    JP_EH_OMITTED = 0xff,
};

struct jp_dwarf_machine {
    uint8_t sp, fp, return_address; /* register numbers */
    uint8_t call_size;              /* the bytes that a call instruction pushes */
};

static inline struct jp_dwarf_machine jp_dwarf_machine(uint32_t machine)
{
    return machine == EM_AARCH64 ? (struct jp_dwarf_machine){31, 29, 30, 0}
                                 : (struct jp_dwarf_machine){7, 6, 16, 8};
}

#endif
