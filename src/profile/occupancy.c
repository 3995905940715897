#include "profile/occupancy.h"

#include "base/radix.h"
#include "profile/precedence.h"

#define PROCESS_TYPES \
    (JP_TYPE(JP_EVENT_FORK) | JP_TYPE(JP_EVENT_EXEC) | JP_TYPE(JP_EVENT_MAP) | JP_CODE_TYPES)

/* One code event. Those of type CODE and MOVE are also the blocks that they made. */
struct change {
    uint64_t time;     /* it had happened by then */
    uint64_t earliest; /* and not before then */
    uint64_t start, size;
    uint64_t origin;  /* of a move */
    uint64_t removed; /* when; UINT64_MAX while the block lives */
    uint32_t name, owner;
    uint8_t type, source;
    bool is_uncertain; /* it may have come after the chosen time */
    bool is_ambiguous;
};

struct replay {
    struct jp_sink process_sink, code_sink;
    struct jp_processes processes;
    uint32_t last_announcer;          /* or any pid, while there is none */
    const struct jp_process *process; /* the chosen one */
    uint64_t time, removals_until;
    JP_ARRAY(struct change) changes;
    struct jp_ranges told[JP_SOURCES]; /* of struct change: the latest, removed or not */
    struct jp_occupancy *result;
};

static void accept_process(struct jp_sink *sink, const struct jp_event *event)
{
    struct replay *replay = JP_CONTAINER(sink, struct replay, process_sink);
    if (!(JP_TYPE(event->type) & PROCESS_TYPES))
        return;
    jp_must(jp_processes_apply(&replay->processes, event));
    if (event->type == JP_EVENT_CODE || !replay->last_announcer)
        replay->last_announcer = event->pid;
}

static struct change change_of(struct replay *replay, const struct jp_event *event)
{
    struct change change = {.time = event->time,
                            .earliest = event->time,
                            .removed = UINT64_MAX,
                            .type = (uint8_t)event->type};
    if (event->type == JP_EVENT_REMOVE) {
        change.start = event->remove.start;
        change.size = event->remove.size;
        change.owner = event->remove.owner;
    } else if (event->type == JP_EVENT_MOVE) {
        change.start = event->move.to;
        change.origin = event->move.from;
    } else {
        const struct jp_code *code = &event->code;
        change.earliest = jp_earliest_of(event);
        change.start = code->start;
        change.size = code->size;
        change.owner = code->owner;
        change.source = (uint8_t)jp_source_of(code);
        change.name = jp_strings_intern(&replay->result->names, code->name);
        jp_must(change.name != JP_NONE);
    }
    return change;
}

/* Until when events like this one count for the chosen process; 0 if they never do. A child has its
 * parent's code as of the fork. */
static uint64_t cutoff_for(const struct replay *replay, const struct jp_event *event)
{
    const struct jp_process *holder = jp_holder_of(&replay->processes, event);
    uint64_t time = replay->time;
    for (const struct jp_process *process = replay->process; process; process = process->parent) {
        if (process == holder)
            return time;
        if (!jp_shares_with_parent(process, jp_process_mapping(replay->process, event->code.start)))
            time = JP_MIN(time, process->born);
    }
    return 0;
}

static void accept_code(struct jp_sink *sink, const struct jp_event *event)
{
    struct replay *replay = JP_CONTAINER(sink, struct replay, code_sink);
    if (!(JP_TYPE(event->type) & JP_CODE_TYPES) ||
        (event->type == JP_EVENT_REMOVE && event->time > replay->removals_until))
        return;
    uint64_t cutoff = cutoff_for(replay, event);
    if (!cutoff)
        return;
    struct change change = change_of(replay, event);
    change.is_uncertain = event->time > cutoff;
    if (change.earliest <= cutoff)
        JP_PUSH(&replay->changes, change);
    else if (event->type == JP_EVENT_CODE && change.source == JP_SOURCE_PERFMAP)
        replay->result->late++;
}

static void end_blocks(const struct jp_ranges *told, const struct change *change)
{
    uint64_t end = jp_range_end(change->start, change->size);
    for (const struct jp_range *range = jp_ranges_overlap(told, change->start, end); range;
         range = jp_ranges_overlap(told, range->end, end)) {
        struct change *block = range->value;
        if (change->type != JP_EVENT_REMOVE || block->owner == change->owner)
            block->removed = JP_MIN(block->removed, change->time);
    }
}

static bool has_rival(const struct jp_ranges *told, const struct change *block, uint64_t end)
{
    for (const struct jp_range *range = jp_ranges_overlap(told, block->start, end); range;
         range = jp_ranges_overlap(told, range->end, end)) {
        const struct change *old = range->value;
        if (old->removed == UINT64_MAX && (old->is_ambiguous || old->name != block->name))
            return true;
    }
    return false;
}

static void add_block(struct jp_ranges *told, struct change *block)
{
    uint64_t end = jp_range_end(block->start, block->size);
    if (end == block->start)
        return;
    if (block->type == JP_EVENT_MOVE || jp_ends_overlapped(block->source))
        end_blocks(told, block);
    block->is_ambiguous = block->is_uncertain && has_rival(told, block, end);
    jp_must(jp_ranges_cover(told, (struct jp_range){block->start, end, block}));
}

/* The move becomes the block at its new address. False if no block starts at its origin. */
static bool move_block(struct jp_ranges *told, struct change *move)
{
    const struct jp_range *range = jp_ranges_find(told, move->origin);
    struct change *old = range ? range->value : NULL;
    if (!old || old->start != move->origin || old->removed != UINT64_MAX)
        return false;
    struct change moved = *old;
    moved.type = JP_EVENT_MOVE;
    moved.start = move->start;
    moved.time = moved.earliest = old->removed = move->time;
    *move = moved;
    add_block(told, move);
    return true;
}

static void apply(struct replay *replay, struct change *change)
{
    if (change->type == JP_EVENT_CODE) {
        add_block(&replay->told[change->source], change);
        return;
    }
    /* A perf map can neither move nor remove. */
    for (struct jp_ranges *told = replay->told; told < replay->told + JP_SOURCE_PERFMAP; told++) {
        if (change->type == JP_EVENT_REMOVE)
            end_blocks(told, change);
        else if (move_block(told, change))
            return;
    }
}

static struct jp_telling telling_of(const struct replay *replay, const struct change *block)
{
    return (struct jp_telling){block->time,    block->earliest,
                               block->removed, block->start,
                               block->size,    jp_strings_get(&replay->result->names, block->name)};
}

/* The block that counts at an address, if any, and how far from there every source says the same.
 */
static struct jp_range stretch_from(const struct replay *replay, uint64_t address)
{
    struct jp_range best = {address, UINT64_MAX, NULL};
    for (uint32_t source = 0; source < JP_SOURCES; source++) {
        const struct jp_range *range = jp_ranges_next(&replay->told[source], address);
        if (!range)
            continue;
        best.end = JP_MIN(best.end, range->start > address ? range->start : range->end);
        if (range->start <= address &&
            (!best.value ||
             jp_supersedes(telling_of(replay, range->value), telling_of(replay, best.value))))
            best.value = range->value;
    }
    return best;
}

static void list_occupants(const struct replay *replay)
{
    struct jp_occupancy *result = replay->result;
    for (struct jp_range stretch = {0}; stretch.end != UINT64_MAX;) {
        const struct change *previous = stretch.value;
        stretch = stretch_from(replay, stretch.end);
        const struct change *block = stretch.value;
        if (!block || block->removed != UINT64_MAX)
            continue;
        if (block != previous) {
            JP_PUSH(&result->list,
                    (struct jp_occupant){stretch.start, 0, block->name, block->is_ambiguous});
            result->ambiguous += block->is_ambiguous;
        }
        JP_LAST(&result->list).size += stretch.end - stretch.start;
    }
}

struct usage {
    uint32_t pid;
    uint64_t samples;
    uint64_t last_time; /* of those */
};

/* The samples in generated code of one process; for a `pid` of 0, of the one with the most. */
static struct usage find_usage(const struct jp_profile *profile, uint32_t pid)
{
    struct usage *usages = jp_alloc(profile->threads.count, sizeof *usages);
    struct usage best = {.pid = pid};
    struct jp_table by_pid = {0};
    JP_EACH (sample, &profile->samples) {
        uint32_t its_pid = profile->threads.items[sample->thread].pid;
        uint32_t block = jp_node_place(profile, sample->stack)->block;
        if (block == JP_NONE || profile->blocks.items[block]->is_native || (pid && its_pid != pid))
            continue;
        struct usage *usage = &usages[jp_intern(&by_pid, its_pid, 0, by_pid.count)];
        *usage = (struct usage){its_pid, usage->samples + sample->weight, sample->time};
        best = usage->samples > best.samples ? *usage : best;
    }
    jp_table_free(&by_pid);
    free(usages);
    return best;
}

static int replay_input(struct replay *replay, const struct jp_profile *profile,
                        struct jp_input *input, struct jp_moment moment, struct jp_error *error)
{
    int status = jp_input_read(input, PROCESS_TYPES, &replay->process_sink, error);
    if (status)
        return status;
    struct usage usage = find_usage(profile, moment.pid);
    replay->result->pid = usage.pid ? usage.pid : replay->last_announcer;

    uint64_t origin = profile->runs.items->origin;
    uint64_t last_use = usage.samples ? origin + usage.last_time : UINT64_MAX;
    replay->time = jp_range_end(origin, moment.time);
    replay->removals_until = replay->time == UINT64_MAX ? last_use : replay->time;
    replay->process =
        jp_processes_find(&replay->processes, replay->result->pid, replay->removals_until);
    if (!replay->process)
        return jp_fail(error, JITPROF_ENOENT, "%s has no process %u", input->path,
                       replay->result->pid);
    return jp_input_read(input, JP_CODE_TYPES, &replay->code_sink, error);
}

int jp_occupancy_find(struct jp_occupancy *occupancy, const struct jp_profile *profile,
                      struct jp_input *input, struct jp_moment moment, struct jp_error *error)
{
    *occupancy = (struct jp_occupancy){0};
    struct replay replay = {
        .process_sink = {accept_process}, .code_sink = {accept_code}, .result = occupancy};
    int status = replay_input(&replay, profile, input, moment, error);
    if (status == 0) {
        jp_must(JP_RADIX_SORT(&replay.changes, earliest));
        JP_EACH (change, &replay.changes)
            apply(&replay, change);
        list_occupants(&replay);
    }
    for (uint32_t source = 0; source < JP_SOURCES; source++)
        jp_ranges_free(&replay.told[source]);
    jp_processes_free(&replay.processes);
    free(replay.changes.items);
    return status;
}

void jp_occupancy_free(struct jp_occupancy *occupancy)
{
    JP_ARRAY_FREE(&occupancy->list);
    jp_strings_free(&occupancy->names);
}
