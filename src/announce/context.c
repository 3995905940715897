/* The calls that put code in its context: frames, landmarks, guest symbols and markers. */
#include "announce/arenas.h"
#include "announce/describe.h"
#include "announce/landmarks.h"
#include "announce/outputs.h"
#include "announce/paths.h"
#include "announce/text.h"
#include "base/clock.h"

#include <unistd.h>

static char name_room[JITPROF_TEXT_LIMIT], module_room[JITPROF_TEXT_LIMIT];

static bool keep(struct jitprof *handle, const struct jp_event *event)
{
    if (event->type == JP_EVENT_FRAMES)
        return jp_arenas_keep(handle->owner, &event->frames);
    if (event->type == JP_EVENT_LANDMARK)
        return jp_landmarks_keep(handle->owner, event->tid, event->landmark);
    return jp_guest_facts_keep(&handle->guest_facts, event);
}

static void keep_or_report(const struct jp_event *event)
{
    if (!keep(jp_state.caller, event))
        jp_report(jp_fail_memory(&jp_state.error));
}

static void declare(struct jp_event *event)
{
    jp_outputs_tell(event);
    keep_or_report(event);
}

int jitprof_set_frames(struct jitprof *jp, const void *start, size_t size,
                       const struct jitprof_frame_rule *rules, size_t count)
{
    if (!jitprof_active(jp))
        return 0;
    jp_enter(jp, JP_RECORDINGS);
    struct jp_buffer packed = {0};
    if (!start || !size || size > UINTPTR_MAX - (uintptr_t)start || (count && !rules))
        jp_refuse("%zu bytes at %p cannot be an arena, or its rules are NULL", size, start);
    else if (!count || !jp_report(jp_frames_pack(&packed, rules, count, size, &jp_state.error)))
        declare(&(struct jp_event){.type = JP_EVENT_FRAMES,
                                   .frames = {(uintptr_t)start, size, jp_buffer_span(&packed)}});
    jp_buffer_free(&packed);
    return jp_leave();
}

static int set_landmark(struct jitprof *jp, enum jp_landmark_kind kind, const void *address,
                        size_t size, const char *module)
{
    if (!jitprof_active(jp))
        return 0;
    jp_enter(jp, JP_RECORDINGS);
    struct jp_landmark place = {(uintptr_t)address, size, kind,
                                jp_module_of(jp, module, module_room)};
    declare(&(struct jp_event){.type = JP_EVENT_LANDMARK, .landmark = place});
    return jp_leave();
}

int jitprof_set_anchor(struct jitprof *jp, const struct jitprof_anchor *anchor)
{
    return set_landmark(jp, JP_LANDMARK_ANCHOR, anchor, sizeof *anchor, "");
}

int jitprof_set_guest_stack(struct jitprof *jp, const struct jitprof_guest_stack *stack,
                            const char *module)
{
    return set_landmark(jp, JP_LANDMARK_GUEST_STACK, stack, sizeof *stack, module);
}

static void declare_symbols(struct jp_span module, const struct jitprof_guest_symbol *symbols,
                            size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!symbols || !symbols[i].name || !*symbols[i].name) {
            jp_refuse("guest symbol %zu has no name", i);
            return;
        }
    }
    struct jp_event event = {.type = JP_EVENT_GUEST_SYMBOL, .symbol.module = module};
    /* With one time, they do not replace each other. */
    jp_stamp(&event, jp_now());
    for (size_t i = 0; i < count; i++) {
        event.symbol.start = symbols[i].address;
        event.symbol.size = symbols[i].size;
        event.symbol.name = jp_clean(symbols[i].name, name_room, sizeof name_room);
        jp_outputs_accept(JP_ALL_OUTPUTS, &event, 0);
        keep_or_report(&event);
    }
}

int jitprof_add_guest_symbols(struct jitprof *jp, const char *module,
                              const struct jitprof_guest_symbol *symbols, size_t count)
{
    if (!jitprof_active(jp))
        return 0;
    jp_enter(jp, JP_RECORDINGS);
    declare_symbols(jp_module_of(jp, module, module_room), symbols, count);
    return jp_leave();
}

int jitprof_add_guest_symbol(struct jitprof *jp, const char *module, uint64_t address,
                             uint64_t size, const char *name)
{
    struct jitprof_guest_symbol symbol = {address, size, name};
    return jitprof_add_guest_symbols(jp, module, &symbol, 1);
}

int jitprof_add_guest_file(struct jitprof *jp, const char *module, const char *path, uint64_t base,
                           uint64_t mask)
{
    static char absolute[PATH_MAX];
    if (!jitprof_active(jp))
        return 0;
    jp_enter(jp, JP_RECORDINGS);
    if (!path || !*path)
        jp_refuse("the guest symbol file has no name");
    else if (access(path, R_OK) != 0)
        jp_report(jp_fail_errno(&jp_state.error, "cannot read %s", path));
    else if (!jp_report(jp_path_absolute(absolute, path)))
        declare(
            &(struct jp_event){.type = JP_EVENT_GUEST_FILE,
                               .guest_file = {jp_span_of(absolute),
                                              jp_module_of(jp, module, module_room), base, mask}});
    return jp_leave();
}

/* `begin` is 0 for a marker without a duration. */
static int mark(struct jitprof *jp, struct jp_mark what, uint64_t begin, const char *reason)
{
    if (!jitprof_active(jp))
        return 0;
    jp_enter(jp, JP_RECORDINGS);
    uint64_t now = jp_now();
    struct jp_event event;
    event.type = JP_EVENT_MARK;
    event.mark = what;
    event.mark.duration = begin ? now - begin : 0;
    event.mark.reason = jp_clean(reason, name_room, sizeof name_room);
    jp_stamp(&event, begin ? begin : now);
    if (begin > now)
        jp_refuse("a compile span's start is not from jitprof_compile_begin");
    else
        jp_outputs_accept(JP_RECORDINGS, &event, 0);
    return jp_leave();
}

int jitprof_mark_frame(struct jitprof *jp)
{
    return mark(jp, (struct jp_mark){.kind = JP_MARK_FRAME}, 0, NULL);
}

uint64_t jitprof_compile_begin(struct jitprof *jp)
{
    return jitprof_active(jp) ? jp_now() : 0;
}

int jitprof_compile_end(struct jitprof *jp, uint64_t begin, uint64_t guest_pc)
{
    struct jp_mark span = {.kind = JP_MARK_COMPILE, .guest_pc = guest_pc};
    return begin ? mark(jp, span, begin, NULL) : 0;
}

int jitprof_mark_invalidate(struct jitprof *jp, uint64_t guest_pc, uint64_t guest_size,
                            const char *reason)
{
    struct jp_mark range = {
        .kind = JP_MARK_INVALIDATE, .guest_pc = guest_pc, .guest_size = guest_size};
    return mark(jp, range, 0, reason);
}

int jitprof_mark_flush(struct jitprof *jp, const char *reason)
{
    return mark(jp, (struct jp_mark){.kind = JP_MARK_FLUSH}, 0, reason);
}
