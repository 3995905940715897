/* The guest instruction that a place in generated code came from. Start from {0}. */
#ifndef JP_PROFILE_OPCODES_H
#define JP_PROFILE_OPCODES_H

#include "profile/profile.h"

struct jp_opcodes {
    JP_ARRAY(struct jp_disassembler *) decoders;
    struct jp_table by_arch;
};

/* Its mnemonic as a string of the profile, or its bytes where there is no decoder; 0 if the block
 * has no table or no guest bytes. */
uint32_t jp_opcode_at(struct jp_opcodes *opcodes, struct jp_profile *profile,
                      const struct jp_place *place);

void jp_opcodes_free(struct jp_opcodes *opcodes);

#endif
