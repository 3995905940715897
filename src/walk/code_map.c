#include "walk/code_map.h"

#include "base/table.h"
#include "events/frames.h"
#include "walk/cfi.h"
#include "walk/instructions.h"

/* As far as a declaration can say the same. */
static struct jitprof_frame_rule declaration_of(const struct jp_rule *rule, int32_t call_size)
{
    if (rule->pc.origin == JP_FROM_UNDEFINED)
        return (struct jitprof_frame_rule){0}; /* our own jitdumps say this of an anchor */
    int64_t pushed = (int64_t)rule->top.offset - call_size;
    int64_t fp_slot = jp_place_is_saved(rule->fp) ? -(int64_t)rule->fp.offset - call_size : 0;
    int64_t link_slot = jp_place_is_saved(rule->pc) ? -(int64_t)rule->pc.offset - call_size : 0;
    int64_t all = pushed | fp_slot | link_slot;
    bool from_sp = rule->top.origin == JP_FROM_SP;
    if ((!from_sp && rule->top.origin != JP_FROM_FP) || rule->top.loaded || rule->interrupted ||
        all < 0 || all % 8 || (!fp_slot && rule->fp.origin != JP_FROM_SAME) ||
        (!jp_place_is_saved(rule->pc) && (call_size || rule->pc.origin != JP_FROM_SAME)))
        return (struct jitprof_frame_rule){0};
    return (struct jitprof_frame_rule){0, from_sp ? JITPROF_FRAME_SP : JITPROF_FRAME_FP,
                                       (uint32_t)pushed, (uint32_t)fp_slot, (uint32_t)link_slot};
}

/* A jitdump's unwind record, in the smaller form of declared rules. */
static struct jp_span convert_eh_frame(struct jp_shapes *shapes, const struct jp_code *code)
{
    struct jp_buffer *packed = &shapes->converted;
    jp_buffer_clear(packed);
    struct jp_cfi_bytes section = {code->eh_frame, code->start + ((code->size + 7) & ~UINT64_C(7))};
    struct jp_cfi_function function;
    uint32_t previous = 0;
    for (size_t at = 0; jp_cfi_next_function(section, &at, &function);) {
        if (function.start - code->start >= code->size || function.start < code->start + previous)
            continue;
        struct jp_cfi_rows rows;
        jp_cfi_rows_begin(&rows, &function, shapes->machine, function.start);
        for (bool more = true; more;) {
            more = jp_cfi_rows_next(&rows);
            if (rows.start - code->start >= JP_MIN(code->size, UINT32_MAX))
                break;
            struct jitprof_frame_rule rule = {0};
            if (more)
                rule = declaration_of(&rows.state.rule, rows.cpu.call_size);
            rule.offset = (uint32_t)(rows.start - code->start);
            jp_frames_put(packed, previous, rule);
            previous = rule.offset;
        }
    }
    return packed->failed ? (struct jp_span){0} : jp_buffer_span(packed);
}

static void release_shape(struct jp_shape *shape)
{
    if (shape && --shape->references == 0)
        free(shape);
}

/* A reference to a shape with these fields and rules, or NULL. */
static struct jp_shape *get_shape(struct jp_shapes *shapes, const struct jp_shape *wanted,
                                  struct jp_span frames)
{
    uint64_t fields =
        (uint64_t)wanted->owner << 32 | (uint64_t)wanted->source << 16 | wanted->entry_size;
    struct jp_shape **recent =
        &shapes->recent[jp_hash_mix(jp_hash(frames), fields) % JP_LENGTH(shapes->recent)];
    struct jp_shape *shape = *recent;
    if (!shape || shape->owner != wanted->owner || shape->source != wanted->source ||
        shape->entry_size != wanted->entry_size || !jp_span_equal(jp_shape_frames(shape), frames)) {
        if (!(shape = malloc(sizeof *shape + frames.size)))
            return NULL;
        *shape = *wanted;
        shape->references = 1;
        shape->size = (uint32_t)frames.size;
        if (frames.size)
            memcpy(shape->frames, frames.data, frames.size);
        release_shape(*recent);
        *recent = shape;
    }
    shape->references++;
    return shape;
}

static void erase(struct jp_code_map *map, struct jp_ranges *ranges, const struct jp_range *range)
{
    release_shape(range->value);
    jp_ranges_erase(ranges, range->start);
    map->replacements++;
}

/* Takes over the reference to `shape`, which replaces all that it overlaps. */
static bool place(struct jp_code_map *map, struct jp_ranges *ranges, uint64_t start, uint64_t size,
                  struct jp_shape *shape)
{
    uint64_t end = jp_range_end(start, size);
    for (const struct jp_range *old; (old = jp_ranges_overlap(ranges, start, end));)
        erase(map, ranges, old);
    if (shape && start < end && jp_ranges_insert(ranges, (struct jp_range){start, end, shape}))
        return true;
    release_shape(shape);
    return start == end;
}

/* A perf map repeats what better sources say, and out of step with them. */
static bool is_known_better(const struct jp_code_map *map, const struct jp_code *code)
{
    uint64_t end = jp_range_end(code->start, code->size);
    const struct jp_range *old = jp_ranges_overlap(&map->blocks, code->start, end);
    if (!old || code->source != JP_SOURCE_PERFMAP)
        return false;
    uint32_t source = ((const struct jp_shape *)old->value)->source;
    return source == JP_SOURCE_LIBRARY ||
           (source != JP_SOURCE_PERFMAP && old->start == code->start && old->end == end);
}

static bool add_block(struct jp_code_map *map, struct jp_shapes *shapes, const struct jp_code *code)
{
    if (is_known_better(map, code))
        return true;
    struct jp_span frames =
        code->frames.size || !code->eh_frame.size ? code->frames : convert_eh_frame(shapes, code);
    struct jp_shape wanted = {
        .owner = code->owner, .source = (uint16_t)code->source, .entry_size = JP_ENTRY_UNSEEN};
    if (code->bytes.size && !frames.size)
        wanted.entry_size = (uint16_t)jp_instructions_of(shapes->machine)->entry_size(code->bytes);
    return place(map, &map->blocks, code->start, code->size, get_shape(shapes, &wanted, frames));
}

static bool move_block(struct jp_code_map *map, const struct jp_move *move)
{
    const struct jp_range *old = jp_ranges_find(&map->blocks, move->from);
    if (!old || old->start != move->from)
        return true;
    struct jp_shape *shape = old->value;
    uint64_t size = old->end - old->start;
    jp_ranges_erase(&map->blocks, move->from);
    map->replacements++;
    return place(map, &map->blocks, move->to, size, shape);
}

static void remove_blocks(struct jp_code_map *map, const struct jp_remove *remove)
{
    uint64_t at = remove->start, end = jp_range_end(remove->start, remove->size);
    for (const struct jp_range *old;
         at < end && (old = jp_ranges_overlap(&map->blocks, at, end));) {
        at = old->end;
        if (((const struct jp_shape *)old->value)->owner == remove->owner)
            erase(map, &map->blocks, old);
    }
}

static bool copy_ranges(struct jp_ranges *to, const struct jp_ranges *from)
{
    for (const struct jp_range *range = jp_ranges_next(from, 0); range;
         range = jp_ranges_next(from, range->end)) {
        if (!jp_ranges_insert(to, *range))
            return false;
        ((struct jp_shape *)range->value)->references++;
    }
    return true;
}

static bool make_private(struct jp_code_map **map)
{
    struct jp_code_map *shared = *map;
    if (shared && shared->references == 1)
        return true;
    struct jp_code_map *copy = *map = calloc(1, sizeof *copy);
    if (copy)
        *copy = (struct jp_code_map){1, .replacements = shared ? shared->replacements : 0};
    if (!shared)
        return copy;
    shared->references--;
    return copy && copy_ranges(&copy->blocks, &shared->blocks) &&
           copy_ranges(&copy->arenas, &shared->arenas);
}

static bool apply(struct jp_code_map *map, struct jp_shapes *shapes, const struct jp_event *event)
{
    switch (event->type) {
    case JP_EVENT_CODE:
        return add_block(map, shapes, &event->code);
    case JP_EVENT_MOVE:
        return move_block(map, &event->move);
    case JP_EVENT_REMOVE:
        remove_blocks(map, &event->remove);
        return true;
    default: /* an arena without rules is as good as none */
        return place(map, &map->arenas, event->frames.start, event->frames.size,
                     get_shape(shapes, &(struct jp_shape){0}, event->frames.frames));
    }
}

bool jp_code_map_apply(struct jp_code_map **map, struct jp_shapes *shapes,
                       const struct jp_event *event)
{
    if (make_private(map) && apply(*map, shapes, event))
        return true;
    jp_code_map_release(map);
    return false;
}

struct jp_code_map *jp_code_map_share(struct jp_code_map *map)
{
    if (map)
        map->references++;
    return map;
}

static void free_ranges(struct jp_ranges *ranges)
{
    for (const struct jp_range *range = jp_ranges_next(ranges, 0); range;
         range = jp_ranges_next(ranges, range->end))
        release_shape(range->value);
    jp_ranges_free(ranges);
}

void jp_code_map_release(struct jp_code_map **map)
{
    if (*map && --(*map)->references == 0) {
        free_ranges(&(*map)->blocks);
        free_ranges(&(*map)->arenas);
        free(*map);
    }
    *map = NULL;
}

void jp_shapes_free(struct jp_shapes *shapes)
{
    for (size_t i = 0; i < JP_LENGTH(shapes->recent); i++)
        release_shape(shapes->recent[i]);
    jp_buffer_free(&shapes->converted);
}
