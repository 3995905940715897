#include "events/processes.h"

bool jp_is_anonymous(struct jp_span path)
{
    static const char *const prefixes[] = {"//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
                                           "[anon",  "[heap]",    "[stack"};
    for (size_t i = 0; i < JP_LENGTH(prefixes); i++)
        if (jp_span_starts(path, prefixes[i]))
            return true;
    return path.size == 0;
}

struct jp_process *jp_processes_find(const struct jp_processes *processes, uint32_t pid,
                                     uint64_t time)
{
    uint32_t index = jp_table_get(&processes->by_pid, pid, 0);
    if (index == JP_NONE)
        return NULL;
    struct jp_process *process = processes->all.items[index];
    while (process->born > time && process->previous)
        process = process->shortcut->born > time ? process->shortcut : process->previous;
    return process;
}

static bool add_thread(struct jp_processes *processes, struct jp_process *process, uint32_t tid)
{
    size_t before = processes->live_threads.count;
    if (!jp_table_set(&processes->live_threads, tid, process->index, 0))
        return false;
    process->threads += (uint32_t)(processes->live_threads.count - before);
    return true;
}

static void remove_thread(struct jp_processes *processes, struct jp_process *process, uint32_t tid)
{
    size_t before = processes->live_threads.count;
    jp_table_remove(&processes->live_threads, tid, process->index);
    process->threads -= (uint32_t)(before - processes->live_threads.count);
}

/* The shortcuts of a skew-binary list, which is searched in logarithmic time. */
static void succeed(struct jp_process *process, struct jp_process *previous)
{
    const struct jp_process *far = previous->shortcut, *farther = far->shortcut;
    bool are_equal =
        previous->predecessors - far->predecessors == far->predecessors - farther->predecessors;
    process->shortcut = are_equal ? far->shortcut : previous;
    process->predecessors = previous->predecessors + 1;
    previous->threads = 0;
}

static struct jp_process *add_process(struct jp_processes *processes, uint32_t pid, uint64_t born)
{
    struct jp_process *process = malloc(sizeof *process);
    if (!process || !JP_TRY_PUSH(&processes->all, process)) {
        free(process);
        return NULL;
    }
    *process = (struct jp_process){.index = (uint32_t)processes->all.count - 1,
                                   .pid = pid,
                                   .born = born,
                                   .shortcut = process,
                                   .previous = jp_processes_find(processes, pid, UINT64_MAX)};
    if (process->previous)
        succeed(process, process->previous);
    bool added = jp_table_set(&processes->by_pid, pid, 0, process->index);
    return added && add_thread(processes, process, pid) ? process : NULL;
}

static struct jp_process *fork_process(struct jp_processes *processes, const struct jp_event *event)
{
    struct jp_process *parent = jp_processes_find(processes, event->task.parent_pid, UINT64_MAX);
    struct jp_process *child = add_process(processes, event->pid, event->time);
    if (!child || !parent)
        return child;
    child->parent = parent;
    for (const struct jp_range *range = jp_ranges_next(&parent->mappings, 0); range;
         range = jp_ranges_next(&parent->mappings, range->end))
        if (!jp_ranges_insert(&child->mappings, *range))
            return NULL;
    return child;
}

static bool shows_the_same(const struct jp_mapping *a, const struct jp_mapping *b)
{
    return a->path.data == b->path.data && a->build_id.data == b->build_id.data &&
           a->bias == b->bias && a->flags == b->flags;
}

static bool intern_text(struct jp_processes *processes, struct jp_span text, struct jp_span *kept)
{
    uint32_t id = jp_strings_intern(&processes->strings, text);
    if (id != JP_NONE)
        *kept = id ? jp_strings_get(&processes->strings, id) : (struct jp_span){0};
    return id != JP_NONE;
}

/* Equal mappings are one object, so that a loop of dlopen or mprotect costs no memory. */
static struct jp_mapping *intern_mapping(struct jp_processes *processes,
                                         const struct jp_process *process,
                                         const struct jp_event *event)
{
    const struct jp_map *map = &event->map;
    struct jp_mapping wanted = {
        .index = (uint32_t)processes->mappings.count,
        .bias = jp_is_anonymous(map->path) ? 0 : map->start - map->file_offset,
        .flags = map->flags,
        .binary = map->binary,
        .creator = process,
        .time = event->time,
    };
    if (!intern_text(processes, map->path, &wanted.path) ||
        !intern_text(processes, map->build_id, &wanted.build_id))
        return NULL;

    const struct jp_range *old = jp_ranges_find(&process->mappings, map->start);
    if (old && shows_the_same(old->value, &wanted))
        return old->value;
    uint64_t key = jp_hash_mix((uintptr_t)wanted.path.data, wanted.bias);
    uint32_t index = jp_table_get(&processes->known_mappings, key, process->index);
    if (index != JP_NONE && shows_the_same(processes->mappings.items[index], &wanted))
        return processes->mappings.items[index];

    struct jp_mapping *mapping = malloc(sizeof *mapping);
    if (!mapping || !JP_TRY_PUSH(&processes->mappings, mapping)) {
        free(mapping);
        return NULL;
    }
    *mapping = wanted;
    return jp_table_set(&processes->known_mappings, key, process->index, wanted.index) ? mapping
                                                                                       : NULL;
}

static bool add_mapping(struct jp_processes *processes, struct jp_process *process,
                        const struct jp_event *event)
{
    struct jp_range range = {event->map.start, jp_range_end(event->map.start, event->map.size),
                             intern_mapping(processes, process, event)};
    if (!range.value)
        return false;
    const struct jp_range *old = jp_ranges_overlap(&process->mappings, range.start, range.end);
    if (old && old->value == range.value && old->start <= range.start && old->end >= range.end)
        return true;
    while (old && old->value == range.value)
        old = old->end < range.end ? jp_ranges_overlap(&process->mappings, old->end, range.end)
                                   : NULL;
    process->replacements += old != NULL;
    return jp_ranges_cover(&process->mappings, range);
}

struct jp_process *jp_processes_apply(struct jp_processes *processes, const struct jp_event *event)
{
    if (event->type == JP_EVENT_FORK)
        return fork_process(processes, event);
    if (event->type == JP_EVENT_EXEC)
        return add_process(processes, event->pid, event->time);

    struct jp_process *process = jp_processes_find(processes, event->pid, UINT64_MAX);
    if (!process && !(process = add_process(processes, event->pid, 0)))
        return NULL;
    if (event->type == JP_EVENT_EXIT)
        remove_thread(processes, process, event->tid);
    if (event->type == JP_EVENT_THREAD && !add_thread(processes, process, event->tid))
        return NULL;
    if (event->type == JP_EVENT_MAP && !add_mapping(processes, process, event))
        return NULL;
    return process;
}

void jp_processes_free(struct jp_processes *processes)
{
    JP_EACH (process, &processes->all) {
        jp_ranges_free(&(*process)->mappings);
        free(*process);
    }
    JP_EACH (mapping, &processes->mappings)
        free(*mapping);
    free(processes->all.items);
    free(processes->mappings.items);
    jp_table_free(&processes->by_pid);
    jp_table_free(&processes->live_threads);
    jp_table_free(&processes->known_mappings);
    jp_strings_free(&processes->strings);
    *processes = (struct jp_processes){0};
}
