/* The calls that add, move and remove code. */
#include "announce/describe.h"
#include "announce/live.h"
#include "announce/outputs.h"
#include "base/clock.h"
#include "base/sized.h"

#define OUT_OF_LINE __attribute__((noinline))

/* Block `index` of the caller's array, in this version's layout; NULL after a reported failure. */
JP_ALWAYS_INLINE const struct jitprof_block *block_at(const struct jitprof_block *blocks,
                                                      size_t index, struct jitprof_block *converted)
{
    size_t stride = blocks->struct_size;
    const struct jitprof_block *block = (const void *)((const char *)blocks + index * stride);
    if (stride == sizeof *block && block->struct_size == stride)
        return block;
    int status = stride >= offsetof(struct jitprof_block, name) && stride % sizeof stride == 0 &&
                         block->struct_size == stride
                     ? jp_sized_read(converted, sizeof *converted, block)
                     : JITPROF_EINVAL;
    if (status == 0)
        return converted;
    jp_report(jp_fail(&jp_state.error, status,
                      "block %zu has a wrong struct_size, or fields of a newer version", index));
    return NULL;
}

JP_ALWAYS_INLINE void announce(const struct jitprof_block *block, struct jp_event *event)
{
    if (jp_report(jp_describe_block(jp_state.caller, block, &event->code)))
        return;
    if (!jp_outputs_fetch_bytes(JP_ALL_OUTPUTS, event, block->view ? block->view : block->start))
        jp_report(jp_fail(&jp_state.error, JITPROF_EIO,
                          "cannot read the code of %.*s at %p; it is announced without its bytes",
                          (int)JP_MIN(event->code.name.size, 200), event->code.name.data,
                          block->start));
    uint64_t serial = jp_live_add(&event->code);
    if (serial)
        jp_outputs_accept(JP_ALL_OUTPUTS, event, serial);
    else
        jp_report(jp_fail_memory(&jp_state.error));
}

/* The time is taken under the lock, so that it never runs backwards in a file. */
static inline void stamp_code(struct jp_event *event)
{
    event->type = JP_EVENT_CODE;
    jp_stamp(event, jp_state.on & JP_WANT_TIMES ? jp_now() : 0);
}

JP_ALWAYS_INLINE void add_all(const struct jitprof_block *blocks, size_t count)
{
    struct jitprof_block converted;
    for (size_t i = 0; i < count; i++) {
        const struct jitprof_block *block = block_at(blocks, i, &converted);
        if (!block || jp_report(jp_check_block(block)))
            return;
    }
    struct jp_event event;
    stamp_code(&event);
    for (size_t i = 0; i < count; i++)
        announce(block_at(blocks, i, &converted), &event);
    jp_outputs_flush(JP_ALL_OUTPUTS);
}

int jitprof_add_blocks(struct jitprof *jp, const struct jitprof_block *blocks, size_t count)
{
    if (!jitprof_active(jp) || count == 0)
        return 0;
    jp_enter(jp, JP_ALL_OUTPUTS);
    if (blocks)
        add_all(blocks, count);
    else
        jp_refuse("the blocks are NULL");
    return jp_leave();
}

/* Out of line, so that the short forms need no stack frame while nothing listens. */
OUT_OF_LINE static int add_one(struct jitprof *jp, const void *start, size_t size, const char *name,
                               uint64_t number, uint64_t flags)
{
    static const struct jitprof_block blank = {.struct_size = sizeof blank};
    struct jitprof_block block;
    memcpy(&block, &blank, sizeof block);
    block.start = start;
    block.size = size;
    block.name = name;
    block.flags = flags;
    *(flags & JITPROF_BLOCK_KEYED ? &block.key : &block.guest_pc) = number;
    jp_enter(jp, JP_ALL_OUTPUTS);
    add_all(&block, 1);
    return jp_leave();
}

OUT_OF_LINE static int refuse_nameless(struct jitprof *jp, const void *start)
{
    jp_enter(jp, 0);
    jp_refuse("the block at %p has no name", start);
    return jp_leave();
}

int jitprof_add(struct jitprof *jp, const void *start, size_t size, const char *name)
{
    if (!jitprof_active(jp))
        return 0;
    return name && *name ? add_one(jp, start, size, name, 0, 0) : refuse_nameless(jp, start);
}

int jitprof_add_guest(struct jitprof *jp, const void *start, size_t size, uint64_t guest_pc)
{
    return jitprof_active(jp) ? add_one(jp, start, size, NULL, guest_pc, 0) : 0;
}

int jitprof_add_keyed(struct jitprof *jp, const void *start, size_t size, const char *label,
                      uint64_t key)
{
    return jitprof_active(jp) ? add_one(jp, start, size, label, key, JITPROF_BLOCK_KEYED) : 0;
}

static void move(const struct jp_range *block, uint64_t to)
{
    struct jp_event event = {.type = JP_EVENT_MOVE,
                             .move = {block->start, to, block->end - block->start}};
    block = jp_live_move(block, to);
    if (!block) {
        jp_report(jp_fail_memory(&jp_state.error));
        return;
    }
    struct jp_event again;
    stamp_code(&again);
    jp_stamp(&event, again.time);
    uint64_t serial = jp_live_read(block, &again.code);
    jp_outputs_accept(JP_ALL_OUTPUTS, &event, serial);
    uint32_t others = ~jp_outputs_taking(JP_EVENT_MOVE);
    jp_outputs_retire(others, event.move.from, serial);
    jp_outputs_accept(others, &again, serial);
}

int jitprof_move(struct jitprof *jp, const void *from, const void *to)
{
    if (!jitprof_active(jp))
        return 0;
    jp_enter(jp, JP_ALL_OUTPUTS);
    const struct jp_range *block = jp_ranges_find(&jp_state.live, (uintptr_t)from);
    struct jp_code code = {0};
    if (block)
        jp_live_read(block, &code);
    if (!from || !to || code.size > UINTPTR_MAX - (uintptr_t)to)
        jp_refuse("a block cannot move from %p to %p", from, to);
    else if (!block || code.start != (uintptr_t)from || code.owner != jp->owner)
        jp_report(
            jp_fail(&jp_state.error, JITPROF_ENOENT, "no block of this handle starts at %p", from));
    else if (from != to)
        move(block, (uintptr_t)to);
    jp_outputs_flush(JP_ALL_OUTPUTS);
    return jp_leave();
}

int jitprof_remove(struct jitprof *jp, const void *start, size_t size)
{
    if (!jitprof_active(jp) || size == 0)
        return 0;
    /* Only the recorder would go on naming a child's samples after the parent's blocks. */
    jp_enter(jp, JP_HANDOVER);
    if (size > UINTPTR_MAX - (uintptr_t)start)
        jp_refuse("%zu bytes at %p reach past the end of memory", size, start);
    else
        jp_live_withdraw((uintptr_t)start, size, jp->owner);
    return jp_leave();
}
