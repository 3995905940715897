/* What machine code itself shows about its frame, where no unwind rule says. A pc is always the
 * start of an instruction, so the bytes from there on can be matched exactly. */
#ifndef JP_WALK_INSTRUCTIONS_H
#define JP_WALK_INSTRUCTIONS_H

#include "base/span.h"
#include "walk/rule.h"

#include <elf.h>

#define JP_CODE_BEHIND 16
#define JP_CODE_AHEAD 64

/* The bytes around an address, as far as they could be read. */
struct jp_code_window {
    struct jp_span behind, ahead;
};

struct jp_instructions {
    /* The exact rule where the code ahead does nothing but return, or return from a signal. */
    bool (*match_exit)(struct jp_span ahead, struct jp_rule *rule);
    /* The exact rule within the instructions that set up a frame pointer, and in a PLT stub,
     * for which some linkers write no rule. */
    bool (*match_entry)(struct jp_code_window code, struct jp_rule *rule);
    /* Whether the caller's fp may just have been restored, as before a tail call. */
    bool (*may_follow_exit)(struct jp_span behind);
    /* How far into a function its frame pointer is set up; 0 if not within JP_CODE_AHEAD bytes. */
    size_t (*entry_size)(struct jp_span function);
};

extern const struct jp_instructions jp_x86_64_instructions, jp_aarch64_instructions;

static inline const struct jp_instructions *jp_instructions_of(uint32_t machine)
{
    return machine == EM_AARCH64 ? &jp_aarch64_instructions : &jp_x86_64_instructions;
}

/* How far fp is above sp in the body of an x86-64 function that keeps a frame pointer, and saves
 * registers down to `deepest_slot` below its top. Negative if the distance varies. */
int64_t jp_x86_64_frame_size(struct jp_span function, uint32_t deepest_slot);

/* The same at the end of `code`, where the function's start is not known: the size of the last
 * frame that is allocated there, if that one has a frame pointer. Negative otherwise. */
int64_t jp_x86_64_last_frame_size(struct jp_span code);

/* Whether the bytes could end with a call. */
bool jp_x86_64_may_follow_call(struct jp_span behind);

#endif
