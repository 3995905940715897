#include "announce/facts.h"

#include "announce/outputs.h"
#include "base/clock.h"
#include "base/machine.h"

#include <sys/syscall.h>
#include <unistd.h>

/* ---- Arenas ---- */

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

static bool keep_arena(uint32_t owner, const struct jp_frames *declared)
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

bool jp_facts_frames_of(const struct jp_code *code, struct jp_framed_code *framed)
{
    *framed = (struct jp_framed_code){code->start, code->size, code->frames, code->start,
                                      JP_HOST_MACHINE};
    if (!code->frames.size && jp_facts_in_arena(code->start, code->start + code->size)) {
        const struct jp_range *arena = jp_ranges_find(&arenas, code->start);
        framed->frames = frames_in(arena);
        framed->origin = arena->start;
    }
    return framed->frames.size;
}

bool jp_facts_in_arena(uint64_t start, uint64_t end)
{
    const struct jp_range *arena = jp_ranges_find(&arenas, start);
    return arena && end <= arena->end;
}

/* ---- Landmarks ---- */

struct landmark {
    uint32_t owner, tid;
    struct jp_landmark place; /* owns its module */
};

static JP_ARRAY(struct landmark) landmarks;

static void drop_landmark(size_t index)
{
    free((char *)landmarks.items[index].place.module.data);
    landmarks.items[index] = landmarks.items[--landmarks.count];
}

/* A thread may end without withdrawing its landmarks. */
static void drop_ended_threads(void)
{
    for (size_t i = landmarks.count; i-- > 0;)
        if (syscall(SYS_tgkill, jp_state.pid, landmarks.items[i].tid, 0) != 0 && errno == ESRCH)
            drop_landmark(i);
}

static bool keep_landmark(uint32_t owner, uint32_t tid, struct jp_landmark place)
{
    for (size_t i = landmarks.count; i-- > 0;)
        if (landmarks.items[i].tid == tid && landmarks.items[i].place.kind == place.kind)
            drop_landmark(i);
    if (!place.address)
        return true;
    if (landmarks.count == landmarks.capacity) {
        drop_ended_threads();
        if (!JP_TRY_RESERVE(&landmarks, 2 * landmarks.count + 1))
            return false;
    }
    place.module.data = jp_span_copy(place.module);
    if (place.module.data)
        landmarks.items[landmarks.count++] = (struct landmark){owner, tid, place};
    return place.module.data;
}

void jp_facts_keep_thread(uint32_t old_tid, uint32_t new_tid)
{
    for (size_t i = landmarks.count; i-- > 0;) {
        if (landmarks.items[i].tid == old_tid)
            landmarks.items[i].tid = new_tid;
        else
            drop_landmark(i);
    }
}

/* ---- Guest symbols and files ---- */

struct jp_guest_fact {
    uint64_t address, size; /* of a file: its base and mask */
    uint16_t name_size, module_size;
    bool is_file;
    char text[];
};

static bool keep_guest_fact(struct jp_guest_facts *facts, struct jp_symbol given, bool is_file)
{
    struct jp_guest_fact *fact = malloc(sizeof *fact + given.name.size + given.module.size);
    uint64_t key = jp_hash_mix(jp_hash(given.module), given.start);
    uint32_t subkey = is_file ? (uint32_t)jp_hash(given.name) | 1 : 0;
    uint32_t place = fact && JP_TRY_RESERVE(&facts->list, facts->list.count + 1)
                         ? jp_table_intern(&facts->places, key, subkey, (uint32_t)facts->list.count)
                         : JP_NONE;
    if (place == JP_NONE) {
        free(fact);
        return false;
    }
    *fact = (struct jp_guest_fact){given.start, given.size, (uint16_t)given.name.size,
                                   (uint16_t)given.module.size, is_file};
    memcpy(fact->text, given.name.data, given.name.size);
    if (given.module.size)
        memcpy(fact->text + given.name.size, given.module.data, given.module.size);
    if (place == facts->list.count)
        facts->list.count++;
    else
        free(facts->list.items[place]);
    facts->list.items[place] = fact;
    return true;
}

static void read_guest_fact(const struct jp_guest_fact *fact, struct jp_event *event)
{
    struct jp_span name = {fact->text, fact->name_size};
    struct jp_span module = {fact->text + fact->name_size, fact->module_size};
    event->type = fact->is_file ? JP_EVENT_GUEST_FILE : JP_EVENT_GUEST_SYMBOL;
    if (fact->is_file)
        event->guest_file = (struct jp_guest_file){name, module, fact->address, fact->size};
    else
        event->symbol = (struct jp_symbol){
            .start = fact->address, .size = fact->size, .name = name, .module = module};
}

static void free_guest_facts(struct jp_guest_facts *facts)
{
    JP_EACH (fact, &facts->list)
        free(*fact);
    JP_ARRAY_FREE(&facts->list);
    jp_table_free(&facts->places);
}

/* ---- All of them ---- */

bool jp_facts_keep(struct jitprof *handle, const struct jp_event *event)
{
    if (event->type == JP_EVENT_FRAMES)
        return keep_arena(handle->owner, &event->frames);
    if (event->type == JP_EVENT_LANDMARK)
        return keep_landmark(handle->owner, event->tid, event->landmark);
    if (event->type == JP_EVENT_GUEST_SYMBOL)
        return keep_guest_fact(&handle->guest_facts, event->symbol, false);
    const struct jp_guest_file *file = &event->guest_file;
    struct jp_symbol as_symbol = {
        .start = file->base, .size = file->mask, .name = file->path, .module = file->module};
    return keep_guest_fact(&handle->guest_facts, as_symbol, true);
}

void jp_facts_replay(uint32_t set, uint64_t time)
{
    struct jp_event event = {.type = JP_EVENT_FRAMES};
    jp_stamp(&event, time);
    for (const struct jp_range *arena = jp_ranges_next(&arenas, 0); arena;
         arena = jp_ranges_next(&arenas, arena->end)) {
        event.frames =
            (struct jp_frames){arena->start, arena->end - arena->start, frames_in(arena)};
        jp_outputs_accept(set, &event, 0);
    }
    for (struct jitprof *handle = jp_state.handles; handle; handle = handle->next) {
        JP_EACH (fact, &handle->guest_facts.list) {
            read_guest_fact(*fact, &event);
            jp_outputs_accept(set, &event, 0);
        }
    }
    drop_ended_threads();
    event.type = JP_EVENT_LANDMARK;
    JP_EACH (landmark, &landmarks) {
        event.tid = landmark->tid;
        event.landmark = landmark->place;
        jp_outputs_accept(set, &event, 0);
    }
}

void jp_facts_withdraw(struct jitprof *handle)
{
    struct jp_event event = {.type = JP_EVENT_FRAMES};
    uint64_t after = 0;
    for (const struct jp_range *arena; (arena = jp_ranges_next(&arenas, after));) {
        after = arena->end;
        if (((struct arena *)arena->value)->owner != handle->owner)
            continue;
        event.frames = (struct jp_frames){.start = arena->start, .size = after - arena->start};
        keep_arena(0, &event.frames);
        jp_outputs_tell(&event);
    }
    event.type = JP_EVENT_LANDMARK;
    jp_stamp(&event, jp_now());
    for (size_t i = landmarks.count; i-- > 0;) {
        if (landmarks.items[i].owner != handle->owner)
            continue;
        event.tid = landmarks.items[i].tid;
        event.landmark = (struct jp_landmark){.kind = landmarks.items[i].place.kind};
        drop_landmark(i);
        jp_outputs_accept(JP_ALL_OUTPUTS, &event, 0);
    }
    free_guest_facts(&handle->guest_facts);
}

void jp_facts_clear(void)
{
    keep_arena(0, &(struct jp_frames){.size = UINT64_MAX});
    jp_ranges_free(&arenas);
    while (landmarks.count)
        drop_landmark(0);
    JP_ARRAY_FREE(&landmarks);
    for (struct jitprof *handle = jp_state.handles; handle; handle = handle->next)
        free_guest_facts(&handle->guest_facts);
}
