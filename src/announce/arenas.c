#include "announce/arenas.h"

#include "announce/outputs.h"
#include "base/machine.h"

struct arena {
    uint32_t owner;
    size_t size;
    char frames[];
};

static struct jp_ranges arenas;

static struct jp_span frames_in(const struct jp_range *range)
{
    const struct arena *arena = range->value;
    return (struct jp_span){arena->frames, arena->size};
}

static bool add_arena(uint64_t start, uint64_t end, uint32_t owner, struct jp_span frames)
{
    if (!frames.size)
        return true;
    struct arena *arena = malloc(sizeof *arena + frames.size);
    if (!arena || !jp_ranges_insert(&arenas, (struct jp_range){start, end, arena})) {
        free(arena);
        return false;
    }
    *arena = (struct arena){owner, frames.size};
    memcpy(arena->frames, frames.data, frames.size);
    return true;
}

/* Makes an arena of the part of `old` from `start` to `end`, with offsets that count from there. */
static bool add_remnant(const struct jp_range *old, uint64_t start, uint64_t end)
{
    if (start >= end)
        return true;
    uint64_t skipped = start - old->start;
    struct jitprof_frame_rule rule = jp_frames_at(frames_in(old), skipped);
    rule.offset = 0;
    struct jp_buffer frames = {0};
    jp_frames_put(&frames, 0, rule);
    uint32_t previous = (uint32_t)skipped;
    struct jp_cursor packed = jp_cursor_of(frames_in(old));
    for (rule.offset = 0; jp_frames_next(&packed, &rule) && rule.offset < end - old->start;) {
        if (rule.offset > skipped) {
            jp_frames_put(&frames, previous, rule);
            previous = rule.offset;
        }
    }
    uint32_t owner = ((struct arena *)old->value)->owner;
    bool done = !frames.failed && add_arena(start, end, owner, jp_buffer_span(&frames));
    jp_buffer_free(&frames);
    return done;
}

bool jp_arenas_keep(uint32_t owner, const struct jp_frames *declared)
{
    uint64_t start = declared->start, end = start + declared->size;
    bool done = true;
    for (const struct jp_range *found; (found = jp_ranges_overlap(&arenas, start, end));) {
        struct jp_range old = *found;
        jp_ranges_erase(&arenas, old.start);
        done = add_remnant(&old, old.start, start) && add_remnant(&old, end, old.end) && done;
        free(old.value);
    }
    return add_arena(start, end, owner, declared->frames) && done;
}

bool jp_frames_of(const struct jp_code *code, struct jp_framed_code *framed)
{
    *framed = (struct jp_framed_code){code->start, code->size, code->frames, code->start,
                                      JP_HOST_MACHINE};
    if (!code->frames.size && jp_arenas_hold(code->start, code->start + code->size)) {
        const struct jp_range *arena = jp_ranges_find(&arenas, code->start);
        framed->frames = frames_in(arena);
        framed->origin = arena->start;
    }
    return framed->frames.size;
}

bool jp_arenas_hold(uint64_t start, uint64_t end)
{
    const struct jp_range *arena = jp_ranges_find(&arenas, start);
    return arena && end <= arena->end;
}

void jp_arenas_replay(uint32_t set, struct jp_event event)
{
    event.type = JP_EVENT_FRAMES;
    for (const struct jp_range *arena = jp_ranges_next(&arenas, 0); arena;
         arena = jp_ranges_next(&arenas, arena->end)) {
        event.frames =
            (struct jp_frames){arena->start, arena->end - arena->start, frames_in(arena)};
        jp_outputs_accept(set, &event, 0);
    }
}

static bool withdraw_if_owned(void *owner, const struct jp_range *range)
{
    struct arena *arena = range->value;
    if (arena->owner != *(uint32_t *)owner)
        return false;
    struct jp_frames none = {.start = range->start, .size = range->end - range->start};
    jp_outputs_tell(&(struct jp_event){.type = JP_EVENT_FRAMES, .frames = none});
    free(arena);
    return true;
}

void jp_arenas_withdraw(uint32_t owner)
{
    jp_ranges_sweep(&arenas, 0, UINT64_MAX, withdraw_if_owned, &owner);
}

void jp_arenas_clear(void)
{
    jp_arenas_keep(0, &(struct jp_frames){.size = UINT64_MAX});
    jp_ranges_free(&arenas);
}
