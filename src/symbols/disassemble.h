/* Machine code as text, for hosts and guests alike. */
#ifndef JP_SYMBOLS_DISASSEMBLE_H
#define JP_SYMBOLS_DISASSEMBLE_H

#include "base/span.h"

struct jp_disassembler;

struct jp_instruction {
    uint32_t size;
    char mnemonic[32];
    char operands[160];
    bool has_target; /* it jumps to, or calls, a fixed address */
    uint64_t target;
};

/* `arch` is a name such as "mipsel" or "ppc", in either letter case; docs/annotate-and-diff.md has
 * the list. NULL if there is no decoder, which the functions below allow. */
struct jp_disassembler *jp_disassembler_open(struct jp_span arch);

/* The name of a host's ELF machine number; empty if it has none. */
struct jp_span jp_arch_of_machine(uint32_t machine);

/* Decodes the first instruction of `bytes`, which lie at `address`. False if the decoder does not
 * know it, or if it is longer than `bytes`. */
bool jp_disassemble(struct jp_disassembler *disassembler, struct jp_span bytes, uint64_t address,
                    struct jp_instruction *instruction);

/* The size of every instruction, or 0 where sizes vary. */
uint32_t jp_instruction_width(const struct jp_disassembler *disassembler);

void jp_disassembler_close(struct jp_disassembler *disassembler);

#endif
