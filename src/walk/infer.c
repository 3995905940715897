/* Following fp is wrong in code that does not keep it as a frame pointer. At best it is garbage. At
 * worst it is still an outer frame's, and the callers in between vanish without a trace. So it is
 * followed only where no return address lies between sp and the frame that it points at; or where
 * the block is known to have set it up; or where the nearest prologue accounts for all that
 * could be one. */
#include "walk/walk.h"

static bool holds_code_address(struct jp_walk *walk, uint64_t address)
{
    uint64_t word;
    return !jp_snapshot_word(walk->snapshot, address, &word) ||
           jp_space_has_code(&walk->space, jp_walk_code_address(walk, word));
}

/* An adapter that moves a call's arguments leaves the first copy of the return address behind. */
static bool repeats_own_address(const struct jp_walk *walk, uint64_t address)
{
    uint64_t word;
    return !walk->frame.is_interrupted && jp_snapshot_word(walk->snapshot, address, &word) &&
           word == walk->frame.pc;
}

bool jp_walk_gap_is_clear(struct jp_walk *walk, uint64_t from, uint64_t to)
{
    for (; from < to; from += 8)
        if (!repeats_own_address(walk, from) && holds_code_address(walk, from))
            return false;
    return from == to;
}

/* Unlike a function pointer. */
static bool may_follow_call(struct jp_walk *walk, uint64_t address)
{
    struct jp_code_window code = jp_space_window(&walk->space, address);
    return !code.ahead.size || jp_x86_64_may_follow_call(code.behind);
}

/* The nearest prologue may be a neighbour's, and fp that of a caller whose return address is among
 * the supposed locals. Where the size fits exactly, such an address is taken to be stale, unless
 * its own prologue fits too. Where arguments have been pushed, only function pointers may be there.
 */
static bool fits_prologue(struct jp_walk *walk)
{
    const struct jp_frame *frame = &walk->frame;
    int64_t size = jp_space_last_frame_size(&walk->space, frame->pc);
    if (size < 0 || (uint64_t)size > frame->fp - frame->sp)
        return false;
    uint64_t locals = frame->fp - (uint64_t)size, word;
    if (!jp_walk_gap_is_clear(walk, frame->sp, locals))
        return false;
    for (uint64_t at = locals; at < frame->fp; at += 8) {
        if (!jp_snapshot_word(walk->snapshot, at, &word))
            return false;
        if (jp_space_has_code(&walk->space, word) && may_follow_call(walk, word) &&
            (locals != frame->sp ||
             jp_space_last_frame_size(&walk->space, word) == (int64_t)(frame->fp - at - 8)))
            return false;
    }
    return true;
}

/* Whether the registers suggest that a stopped function has no frame at this moment. */
static bool looks_frameless(struct jp_walk *walk)
{
    const struct jp_frame *frame = &walk->frame;
    uint64_t word = 0;
    if (walk->space.cache->machine != EM_AARCH64) {
        jp_snapshot_word(walk->snapshot, frame->sp, &word);
        return holds_code_address(walk, frame->sp + (word == frame->fp ? 8 : 0));
    }
    jp_snapshot_word(walk->snapshot, frame->fp + 8, &word);
    return !frame->has_link ||
           jp_walk_code_address(walk, word) != jp_walk_code_address(walk, frame->link);
}

static bool fp_is_own(struct jp_walk *walk, bool is_declared)
{
    const struct jp_frame *frame = &walk->frame;
    bool is_doubtful = frame->is_interrupted && looks_frameless(walk);
    if (!is_declared && !is_doubtful && jp_walk_gap_is_clear(walk, frame->sp, frame->fp))
        return true;
    if (!is_declared && !jp_space_is_framed(&walk->space, jp_frame_address(frame)))
        return fits_prologue(walk);
    if (!is_doubtful)
        return true;
    /* A framed function may well have a stale return address there. Only its code can tell. */
    struct jp_code_window code = jp_space_window(&walk->space, frame->pc);
    return code.ahead.size &&
           !jp_instructions_of(walk->space.cache->machine)->may_follow_exit(code.behind);
}

bool jp_infer_rule(struct jp_walk *walk, bool is_declared, struct jp_rule *rule, bool *is_exact)
{
    const struct jp_frame *frame = &walk->frame;
    uint32_t machine = walk->space.cache->machine;
    *is_exact = true;
    /* In memory that we have not heard of, callers would not be recognised either. */
    if (!jp_space_has_code(&walk->space, frame->pc))
        return false;
    if (frame->is_interrupted || !is_declared) {
        const struct jp_instructions *instructions = jp_instructions_of(machine);
        struct jp_code_window code = jp_space_window(&walk->space, frame->pc);
        if (instructions->match_exit(code.ahead, rule) ||
            (frame->is_interrupted && instructions->match_entry(code, rule)))
            return true;
    }
    *rule = (struct jp_rule){.top = jp_place_at(JP_FROM_FP, 16, false),
                             .fp = jp_place_saved(16),
                             .pc = jp_place_saved(8)};
    *is_exact = is_declared || machine != EM_AARCH64;
    return frame->has_fp && frame->fp - frame->sp <= INT32_MAX && fp_is_own(walk, is_declared);
}
