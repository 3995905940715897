/* One walk up one stack. It goes on only while it has evidence for each step, so a stack is right
 * or cut. */
#ifndef JP_WALK_WALK_H
#define JP_WALK_WALK_H

#include "walk/snapshot.h"
#include "walk/space.h"

struct jp_frame {
    uint64_t pc, sp, fp, link;
    bool is_interrupted; /* pc is the next instruction of a stopped thread, not a return address */
    bool has_fp, has_link;
    bool sp_is_bound; /* the true sp may be higher, as after an AArch64 frame record */
};

struct jp_walk {
    struct jp_space space;
    const struct jp_snapshot *snapshot;
    const uint64_t *chain; /* the kernel's walk by frame pointers, which starts with the pc */
    uint32_t chain_depth;
    uint64_t anchor;  /* the address of the thread's jitprof_anchor, or 0 */
    uint64_t sought;  /* an address on the stack, whose frame is wanted */
    uint64_t *frames; /* room for JP_STACK_LIMIT, as in jp_sample */

    uint32_t depth;
    uint32_t holder; /* the frame that holds `sought`; `depth` if the walk did not get there */
    struct jp_frame frame;
};

/* Fills in `frames`, `depth` and `holder`. False if the stack is cut. */
bool jp_walk(struct jp_walk *walk);

/* For a frame without an exact rule: finds one from its instructions, or from its frame pointer if
 * that is sure to be one. With `is_declared`, the JIT has promised JITPROF_FRAME_CHAIN. `*is_exact`
 * is false if the rule's top is only a lower bound. */
bool jp_infer_rule(struct jp_walk *walk, bool is_declared, struct jp_rule *rule, bool *is_exact);

/* Whether [from, to) is in the snapshot, and holds nothing that could be a return address. */
bool jp_walk_gap_is_clear(struct jp_walk *walk, uint64_t from, uint64_t to);

/* An address within the instruction that the frame is at. */
static inline uint64_t jp_frame_address(const struct jp_frame *frame)
{
    return frame->pc - !frame->is_interrupted;
}

/* Without the signature that AArch64 may put in the upper bits. */
static inline uint64_t jp_walk_code_address(const struct jp_walk *walk, uint64_t word)
{
    return walk->space.cache->machine == EM_AARCH64 ? word & (UINT64_MAX >> 16) : word;
}

#endif
