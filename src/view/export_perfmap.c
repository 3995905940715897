/* A perf map as of one time. A profile keeps only the blocks that were sampled, so this replays the
 * input's code events, by the rules with which profile/claims.h names one address. */
#include "view/export.h"

#include "base/radix.h"
#include "base/ranges.h"
#include "events/processes.h"
#include "view/text.h"

#include <inttypes.h>

/* perf drops a line with a shorter name. */
#define SHORTEST_NAME 3

/* One code event. Those of type CODE and MOVE are also the blocks that they made. */
struct change {
    uint64_t earliest; /* when it may first have happened */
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
    uint64_t *cutoffs; /* by process: its events count until then; 0 if they never do */
    uint64_t removals_until;
    JP_ARRAY(struct change) changes;
    struct jp_strings names;
    struct jp_ranges live; /* of struct change */
    size_t late;
};

static void accept_process(struct jp_sink *sink, const struct jp_event *event)
{
    struct replay *replay = JP_CONTAINER(sink, struct replay, process_sink);
    bool has_process = event->type == JP_EVENT_FORK || event->type == JP_EVENT_EXEC ||
                       JP_TYPE(event->type) & JP_CODE_TYPES;
    if (has_process)
        jp_must(jp_processes_apply(&replay->processes, event));
}

static struct change change_of(struct replay *replay, const struct jp_event *event)
{
    struct change change = {
        .earliest = event->time, .removed = UINT64_MAX, .type = (uint8_t)event->type};
    if (event->type == JP_EVENT_REMOVE) {
        change.start = event->remove.start;
        change.size = event->remove.size;
        change.owner = event->remove.owner;
    } else if (event->type == JP_EVENT_MOVE) {
        change.start = event->move.to;
        change.origin = event->move.from;
    } else {
        const struct jp_code *code = &event->code;
        change.earliest -= JP_MIN(code->lateness, event->time);
        change.start = code->start;
        change.size = code->size;
        change.owner = code->owner;
        change.source = (uint8_t)JP_MIN(code->source, (uint32_t)JP_SOURCE_PERFMAP);
        change.name = jp_strings_intern(&replay->names, code->name);
        jp_must(change.name != JP_NONE);
    }
    return change;
}

static void accept_code(struct jp_sink *sink, const struct jp_event *event)
{
    struct replay *replay = JP_CONTAINER(sink, struct replay, code_sink);
    if (!(JP_TYPE(event->type) & JP_CODE_TYPES) ||
        (event->type == JP_EVENT_REMOVE && event->time > replay->removals_until))
        return;
    const struct jp_process *process =
        jp_processes_find(&replay->processes, event->pid, event->time);
    uint64_t cutoff = process ? replay->cutoffs[process->index] : 0;
    if (!cutoff)
        return;
    struct change change = change_of(replay, event);
    change.is_uncertain = event->time > cutoff;
    if (change.earliest <= cutoff)
        JP_PUSH(&replay->changes, change);
    else if (event->type == JP_EVENT_CODE && change.source == JP_SOURCE_PERFMAP)
        replay->late++;
}

static struct change *block_at(const struct replay *replay, uint64_t address)
{
    const struct jp_range *range = jp_ranges_find(&replay->live, address);
    return range ? range->value : NULL;
}

/* Removed blocks keep their ranges, so that a line about one in a perf map does not revive it. */
static void remove_blocks(struct replay *replay, const struct change *change, uint32_t owner)
{
    uint64_t end = jp_range_end(change->start, change->size);
    for (const struct jp_range *range = jp_ranges_overlap(&replay->live, change->start, end); range;
         range = jp_ranges_overlap(&replay->live, range->end, end)) {
        struct change *block = range->value;
        if (block->source != JP_SOURCE_PERFMAP && (owner == JP_NONE || owner == block->owner))
            block->removed = JP_MIN(block->removed, change->earliest);
    }
}

/* Whether a lesser source merely tells of a block that is known already. */
static bool is_outranked(const struct change *block, const struct change *known)
{
    if (!known || known->source >= block->source || block->earliest >= known->removed)
        return false;
    return block->earliest <= known->earliest ||
           (block->start == known->start && block->size == known->size);
}

static bool has_rival(const struct replay *replay, const struct change *block, uint64_t end)
{
    for (const struct jp_range *range = jp_ranges_overlap(&replay->live, block->start, end); range;
         range = jp_ranges_overlap(&replay->live, range->end, end)) {
        const struct change *old = range->value;
        if (old->removed == UINT64_MAX && (old->is_ambiguous || old->name != block->name))
            return true;
    }
    return false;
}

static void add_block(struct replay *replay, struct change *block)
{
    uint64_t end = jp_range_end(block->start, block->size);
    if (end == block->start || is_outranked(block, block_at(replay, block->start)))
        return;
    /* These sources promise that a new block ends the whole of each that it overlaps. */
    if (block->source == JP_SOURCE_LIBRARY || block->source == JP_SOURCE_VTUNE)
        remove_blocks(replay, block, JP_NONE);
    block->is_ambiguous = block->is_uncertain && has_rival(replay, block, end);
    jp_must(jp_ranges_cover(&replay->live, (struct jp_range){block->start, end, block}));
}

static void move_block(struct replay *replay, struct change *move)
{
    struct change *old = block_at(replay, move->origin);
    if (!old || old->start != move->origin || old->removed != UINT64_MAX)
        return;
    struct change moved = *old;
    moved.start = move->start;
    moved.earliest = old->removed = move->earliest;
    *move = moved;
    add_block(replay, move);
}

static void apply_changes(struct replay *replay)
{
    jp_must(JP_RADIX_SORT(&replay->changes, earliest));
    JP_EACH (change, &replay->changes) {
        if (change->type == JP_EVENT_CODE)
            add_block(replay, change);
        else if (change->type == JP_EVENT_MOVE)
            move_block(replay, change);
        else
            remove_blocks(replay, change, change->owner);
    }
}

static void put_lines(const struct replay *replay, struct jp_buffer *out,
                      struct jp_map_outcome *outcome)
{
    for (const struct jp_range *range = jp_ranges_next(&replay->live, 0); range;
         range = jp_ranges_next(&replay->live, range->end)) {
        const struct change *block = range->value;
        if (block->removed != UINT64_MAX)
            continue;
        struct jp_span name = block->is_ambiguous ? jp_span_of("[ambiguous]")
                                                  : jp_strings_get(&replay->names, block->name);
        jp_put_format(out, "%" PRIx64 " %" PRIx64 " ", range->start, range->end - range->start);
        jp_put_printable(out, name);
        for (size_t size = name.size; size < SHORTEST_NAME; size++)
            jp_put_text(out, "_");
        jp_put_text(out, "\n");
        outcome->lines++;
        outcome->ambiguous += block->is_ambiguous;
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

/* A child has its parent's code as of the fork. */
static void choose_family(struct replay *replay, const struct jp_process *process, uint64_t time)
{
    replay->cutoffs = jp_alloc(replay->processes.all.count, sizeof *replay->cutoffs);
    for (; process; process = process->parent) {
        replay->cutoffs[process->index] = time;
        time = JP_MIN(time, process->born);
    }
}

static int replay_input(struct replay *replay, const struct jp_profile *profile,
                        struct jp_input *input, struct jp_map_request *request,
                        struct jp_error *error)
{
    const struct jp_run *run = profile->runs.items;
    if (request->time != UINT64_MAX && request->time > run->duration)
        return jp_fail(error, JITPROF_EINVAL, "%s ends after %s", input->path,
                       jp_duration(run->duration).text);
    uint32_t types = JP_TYPE(JP_EVENT_FORK) | JP_TYPE(JP_EVENT_EXEC) | JP_CODE_TYPES;
    int status = jp_input_read(input, types, &replay->process_sink, error);
    if (status)
        return status;
    struct usage usage = find_usage(profile, request->pid);
    if (!usage.pid && replay->processes.all.count)
        usage.pid = JP_LAST(&replay->processes.all)->pid;
    request->pid = usage.pid;

    uint64_t time = jp_range_end(run->origin, request->time);
    uint64_t last_use = usage.samples ? run->origin + usage.last_time : UINT64_MAX;
    replay->removals_until = time == UINT64_MAX ? last_use : time;
    const struct jp_process *process =
        jp_processes_find(&replay->processes, usage.pid, replay->removals_until);
    if (!process)
        return jp_fail(error, JITPROF_ENOENT, "%s has no process %u", input->path, usage.pid);
    choose_family(replay, process, time);
    return jp_input_read(input, JP_CODE_TYPES, &replay->code_sink, error);
}

int jp_export_perfmap(const struct jp_profile *profile, struct jp_input *input,
                      struct jp_map_request request, struct jp_buffer *out,
                      struct jp_map_outcome *outcome, struct jp_error *error)
{
    struct replay replay = {.process_sink = {accept_process}, .code_sink = {accept_code}};
    int status = replay_input(&replay, profile, input, &request, error);
    if (status == 0) {
        *outcome = (struct jp_map_outcome){.pid = request.pid, .late = replay.late};
        apply_changes(&replay);
        put_lines(&replay, out, outcome);
    }
    jp_ranges_free(&replay.live);
    jp_strings_free(&replay.names);
    jp_processes_free(&replay.processes);
    free(replay.changes.items);
    free(replay.cutoffs);
    return status;
}
