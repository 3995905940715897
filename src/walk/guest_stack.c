#include "walk/guest_stack.h"

#include <jitprof/frames.h>

#define HEAD_SIZE offsetof(struct jitprof_guest_stack, calls)

bool jp_guest_stack_read(const struct jp_snapshot *snapshot, uint64_t address, uint64_t *frames,
                         struct jp_sample *sample)
{
    /* Below a whole stack, the struct is one whose function has returned. */
    if (address < snapshot->sp && !(sample->flags & JP_SAMPLE_CUT))
        return true;
    const char *head = jp_snapshot_bytes(snapshot, address, HEAD_SIZE);
    if (!head) {
        sample->flags |= JP_SAMPLE_GUEST_CUT;
        return false;
    }
    struct jitprof_guest_stack stack;
    memcpy(&stack, head, HEAD_SIZE);
    if (stack.seal != (address ^ JITPROF_SEAL))
        return true;

    uint32_t depth = 0;
    if (stack.pc != JITPROF_NO_GUEST_PC) {
        frames[depth++] = stack.pc;
        sample->flags |= JP_SAMPLE_INTERPRETING;
    }
    /* A count that has wrapped below zero leaves no slot that can be trusted. */
    uint32_t stored = stack.depth > INT32_MAX ? 0 : JP_MIN(stack.depth, stack.capacity);
    for (uint64_t i = JP_MIN(stored, JP_STACK_LIMIT - 1); i-- > 0;)
        depth += jp_snapshot_word(snapshot, address + HEAD_SIZE + 8 * i, &frames[depth]);
    if (depth - (stack.pc != JITPROF_NO_GUEST_PC) != stack.depth)
        sample->flags |= JP_SAMPLE_GUEST_CUT;
    sample->guest_frames = frames;
    sample->guest_depth = depth;
    return true;
}
