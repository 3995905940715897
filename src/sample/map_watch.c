#include "sample/map_watch.h"

#include "base/clock.h"
#include "base/table.h"
#include "sample/proc.h"

static bool is_new(struct jp_map_watch *watch, const struct jp_map *map)
{
    uint64_t hash = jp_hash_mix(jp_hash(map->path), map->inode);
    hash = jp_hash_mix(hash, map->inode ? map->start - map->file_offset : 0);
    struct jp_range range = {map->start, map->start + map->size, (void *)(uintptr_t)(hash | 1)};
    const struct jp_range *old = jp_ranges_find(&watch->known, range.start);
    if (old && old->value == range.value && old->end >= range.end)
        return false;
    jp_ranges_cover(&watch->known, range); /* without memory, it is merely reported again */
    return true;
}

void jp_map_watch_update(struct jp_map_watch *watch, uint32_t pid, uint64_t time, uint32_t rest,
                         struct jp_sink *sink)
{
    uint64_t now = jp_now();
    if (now - watch->last_time < rest * watch->last_cost)
        return;
    uint64_t before = jp_clock(CLOCK_THREAD_CPUTIME_ID);
    struct jp_span lines = jp_proc_maps(pid, &watch->text);
    watch->last_cost = jp_clock(CLOCK_THREAD_CPUTIME_ID) - before;
    watch->last_time = now;
    struct jp_event event = {JP_EVENT_MAP, pid, pid, time, .map = {0}};
    while (jp_proc_next_mapping(&lines, &event.map))
        if (is_new(watch, &event.map))
            jp_emit(sink, &event);
}

void jp_map_watch_free(struct jp_map_watch *watch)
{
    jp_ranges_free(&watch->known);
    jp_buffer_free(&watch->text);
}
