#include "walk/walk.h"

#include "events/dwarf.h"
#include "events/frames.h"

#define ANCHOR_NESTING_LIMIT 64

enum step {
    STEP_FAILED,
    STEP_TAKEN,
    STEP_OUTERMOST,
};

/* `same` is the value of the register itself, or NULL if that is unknown. */
JP_ALWAYS_INLINE bool evaluate(const struct jp_walk *walk, struct jp_place place, uint64_t top,
                               const uint64_t *same, uint64_t *value)
{
    const struct jp_frame *frame = &walk->frame;
    if (place.origin == JP_FROM_TOP)
        *value = top;
    else if (place.origin == JP_FROM_SP && !frame->sp_is_bound)
        *value = frame->sp;
    else if (place.origin == JP_FROM_FP && frame->has_fp)
        *value = frame->fp;
    else if (place.origin == JP_FROM_SAME && same)
        *value = *same;
    else
        return false;
    *value += (uint64_t)place.offset;
    if (!place.loaded)
        return true;
    /* Compilers leave a register's rule standing after the epilogue has popped it. */
    if (*value < frame->sp && frame->is_interrupted && same) {
        *value = *same;
        return true;
    }
    if (!jp_snapshot_word(walk->snapshot, *value, value))
        return false;
    *value += (uint64_t)place.addend;
    return true;
}

/* Where sp is not known exactly, a frame record at fp shows where the frame lies. */
static bool find_top_by_record(struct jp_walk *walk, const struct jp_rule *rule, uint64_t *top)
{
    const struct jp_frame *frame = &walk->frame;
    *top = frame->fp - (uint64_t)rule->fp.offset;
    return frame->sp_is_bound && frame->has_fp && rule->top.origin == JP_FROM_SP &&
           jp_rule_has_record(rule) && *top - (uint64_t)rule->top.offset >= frame->sp &&
           jp_walk_gap_is_clear(walk, frame->sp, *top - (uint64_t)rule->top.offset);
}

static enum step follow(struct jp_walk *walk, const struct jp_rule *rule, struct jp_frame *caller)
{
    const struct jp_frame *frame = &walk->frame;
    if (rule->pc.origin == JP_FROM_UNDEFINED)
        return STEP_OUTERMOST;
    *caller = (struct jp_frame){.is_interrupted = rule->interrupted};
    if (!(evaluate(walk, rule->top, 0, NULL, &caller->sp) ||
          find_top_by_record(walk, rule, &caller->sp)) ||
        !evaluate(walk, rule->pc, caller->sp, frame->has_link ? &frame->link : NULL, &caller->pc))
        return STEP_FAILED;
    caller->has_fp =
        evaluate(walk, rule->fp, caller->sp, frame->has_fp ? &frame->fp : NULL, &caller->fp);
    caller->has_link = evaluate(walk, rule->link, caller->sp, NULL, &caller->link);
    caller->pc = jp_walk_code_address(walk, caller->pc);
    /* A handler may run on a stack of its own, and a leaf need not use the stack at all. */
    bool ascends = caller->sp > frame->sp || (caller->sp == frame->sp && frame->has_link);
    return ascends || rule->interrupted ? STEP_TAKEN : STEP_FAILED;
}

static enum step follow_native(struct jp_walk *walk, struct jp_site *site, struct jp_frame *caller)
{
    struct jp_frame *frame = &walk->frame;
    const struct jp_rule *rule = &site->native.rule;
    if (!frame->has_fp && rule->top.origin == JP_FROM_FP && !frame->sp_is_bound) {
        int64_t size = jp_space_frame_size(&walk->space, site);
        frame->has_fp = size >= 0;
        frame->fp = frame->sp + (uint64_t)size;
    }
    if (frame->has_fp && !frame->sp_is_bound && rule->top.origin == JP_FROM_SP &&
        frame->fp == frame->sp + (uint64_t)rule->top.offset + (uint64_t)rule->fp.offset)
        site->is_chained = jp_rule_has_record(rule);
    return follow(walk, rule, caller);
}

static enum step follow_anchor(const struct jp_walk *walk, struct jp_frame *caller)
{
    struct jitprof_anchor anchor = {.outer = walk->anchor};
    for (int nesting = 0; nesting < ANCHOR_NESTING_LIMIT; nesting++) {
        uint64_t address = anchor.outer;
        const char *bytes = jp_snapshot_bytes(walk->snapshot, address, sizeof anchor);
        if (!bytes)
            break;
        memcpy(&anchor, bytes, sizeof anchor);
        if (anchor.seal != (address ^ JITPROF_SEAL))
            break;
        if (anchor.sp >= walk->frame.sp) {
            *caller = (struct jp_frame){anchor.pc, anchor.sp, anchor.fp, .has_fp = true};
            return STEP_TAKEN;
        }
    }
    return STEP_FAILED;
}

static struct jp_rule rule_of(struct jitprof_frame_rule declared, uint32_t machine)
{
    int64_t call_size = jp_dwarf_machine(machine).call_size;
    declared = jp_frame_in_body(declared, machine);
    if (declared.base == JITPROF_FRAME_OUTERMOST)
        return (struct jp_rule){.pc = {.origin = JP_FROM_UNDEFINED}};
    if (declared.base != JITPROF_FRAME_SP && declared.base != JITPROF_FRAME_FP)
        return (struct jp_rule){0};
    return (struct jp_rule){
        .top = jp_place_at(declared.base == JITPROF_FRAME_SP ? JP_FROM_SP : JP_FROM_FP,
                           declared.pushed + call_size, false),
        .fp = jp_place_saved(declared.fp_slot ? declared.fp_slot + call_size : 0),
        .pc = jp_place_saved(declared.link_slot + call_size)};
}

static enum step step(struct jp_walk *walk, struct jp_frame *caller)
{
    uint64_t address = jp_frame_address(&walk->frame);
    struct jp_site *site = jp_space_site(&walk->space, address);
    if (site)
        return follow_native(walk, site, caller);

    struct jitprof_frame_rule declared = {0};
    struct jp_rule rule;
    bool is_declared = jp_space_declared(&walk->space, address, &declared), is_exact = true;
    if (declared.base == JITPROF_FRAME_ANCHOR)
        return follow_anchor(walk, caller);
    if (is_declared && declared.base != JITPROF_FRAME_CHAIN)
        rule = rule_of(declared, walk->space.cache->machine);
    else if (!jp_infer_rule(walk, is_declared, &rule, &is_exact))
        return STEP_FAILED;
    enum step result = follow(walk, &rule, caller);
    caller->sp_is_bound = !is_exact;
    return result;
}

/* The index in the kernel's chain of the caller of the current frame, or 0. */
static uint32_t find_in_chain(const struct jp_walk *walk)
{
    uint64_t record = walk->snapshot->fp, word;
    for (uint32_t index = 1; walk->frame.has_fp && index < walk->chain_depth; index++) {
        bool is_copied = jp_snapshot_word(walk->snapshot, record + 8, &word);
        if (record == walk->frame.fp)
            return is_copied || record < walk->frame.sp ? 0 : index;
        if (!is_copied || jp_walk_code_address(walk, word) != walk->chain[index])
            break;
        jp_snapshot_word(walk->snapshot, record, &record);
    }
    return 0;
}

/* What following fp would do in a frame that is at `address`, and whose bytes we lack. */
static enum step judge_link(struct jp_walk *walk, uint64_t address)
{
    const struct jp_site *site = jp_space_site(&walk->space, address);
    struct jitprof_frame_rule declared;
    struct jp_rule rule;
    if (site)
        rule = site->native.rule;
    else if (jp_space_declared(&walk->space, address, &declared))
        rule = rule_of(declared, walk->space.cache->machine);
    else
        return jp_space_is_framed(&walk->space, address) ? STEP_TAKEN : STEP_FAILED;
    if (rule.pc.origin == JP_FROM_UNDEFINED)
        return STEP_OUTERMOST;
    bool is_chained = rule.top.origin == JP_FROM_FP && !rule.top.loaded &&
                      jp_rule_has_record(&rule) && (int64_t)rule.top.offset + rule.fp.offset == 0;
    return is_chained || (site && site->is_chained) ? STEP_TAKEN : STEP_FAILED;
}

static bool add_frame(struct jp_walk *walk, uint64_t return_address)
{
    if (walk->depth == JP_STACK_LIMIT || !(jp_space_has_code(&walk->space, return_address - 1) ||
                                           jp_space_has_code(&walk->space, return_address)))
        return false;
    walk->frames[walk->depth++] = return_address;
    return true;
}

/* Past the end of the copy, the kernel's chain is right for as long as each frame is part of it. */
static enum step continue_by_chain(struct jp_walk *walk)
{
    /* Stopped code may be in its prologue, and only an exact rule would tell. */
    if (walk->frame.is_interrupted && !jp_space_site(&walk->space, walk->frame.pc))
        return STEP_FAILED;
    uint32_t index = find_in_chain(walk);
    for (uint64_t address = jp_frame_address(&walk->frame); index; index++) {
        enum step result = judge_link(walk, address);
        if (result != STEP_TAKEN)
            return result;
        if (index == walk->chain_depth || !add_frame(walk, walk->chain[index]))
            break;
        address = walk->chain[index] - 1;
    }
    return STEP_FAILED;
}

bool jp_walk(struct jp_walk *walk)
{
    const struct jp_snapshot *snapshot = walk->snapshot;
    walk->frame = (struct jp_frame){snapshot->pc,
                                    snapshot->sp,
                                    snapshot->fp,
                                    snapshot->link,
                                    .is_interrupted = true,
                                    .has_fp = !snapshot->lacks_registers,
                                    .has_link = !snapshot->lacks_registers &&
                                                walk->space.cache->machine == EM_AARCH64};
    walk->frames[0] = snapshot->pc;
    walk->depth = 1;
    walk->holder = JP_NONE;

    enum step result = STEP_FAILED;
    struct jp_frame caller;
    while (!snapshot->is_32_bit && (result = step(walk, &caller)) == STEP_TAKEN) {
        if (walk->frame.sp <= walk->sought && walk->sought < caller.sp && !caller.is_interrupted)
            walk->holder = walk->depth - 1;
        if (!add_frame(walk, jp_frame_address(&caller) + 1))
            break;
        walk->frame = caller;
    }
    if (result == STEP_FAILED && !snapshot->is_32_bit)
        result = continue_by_chain(walk);
    walk->holder = JP_MIN(walk->holder, walk->depth);
    return result == STEP_OUTERMOST;
}
