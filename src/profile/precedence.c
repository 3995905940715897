#include "profile/precedence.h"

/* Whether two sources tell of the same block. Erlang puts "$" before the names in its map. */
static bool are_twins(const struct jp_telling *a, const struct jp_telling *b)
{
    size_t common = JP_MIN(a->name.size, b->name.size);
    return a->start == b->start && a->size == b->size &&
           jp_span_equal(jp_span_after(a->name, a->name.size - common),
                         jp_span_after(b->name, b->name.size - common));
}

bool jp_supersedes(struct jp_telling lesser, struct jp_telling better)
{
    bool came_after_removal = lesser.earliest >= better.end;
    return came_after_removal || (lesser.earliest > better.time && !are_twins(&lesser, &better));
}

const struct jp_process *jp_holder_of(const struct jp_processes *processes,
                                      const struct jp_event *event)
{
    const struct jp_process *process = jp_processes_find(processes, event->pid, event->time);
    /* All three events start with their address. */
    while (process && process->parent &&
           jp_shares_with_parent(process, jp_process_mapping(process, event->code.start)))
        process = process->parent;
    return process;
}
