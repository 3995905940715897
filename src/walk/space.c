#include "walk/space.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/pages.h"
#include "events/frames.h"
#include "walk/binaries.h"

/* Code may change without an announcement, so a copy of it is trusted this long. */
#define WINDOW_LIFE (100 * JP_MILLISECOND)
#define PROLOGUE_REACH (8 * JP_KIB)
#define MEASURED_FUNCTION_LIMIT JP_MIB

static const struct jp_mapping *mapping_at(struct jp_space *space, uint64_t address)
{
    if (address - space->mapped.start >= space->mapped.end - space->mapped.start) {
        const struct jp_range *range = jp_ranges_find(&space->process->mappings, address);
        if (!range)
            return NULL;
        space->mapped = *range;
    }
    return space->mapped.value;
}

bool jp_space_has_code(struct jp_space *space, uint64_t address)
{
    return mapping_at(space, address) || jp_space_block(space, address) ||
           (space->code && jp_ranges_find(&space->code->arenas, address));
}

static struct jp_unwind_table *table_of(struct jp_space_cache *cache,
                                        const struct jp_binary *binary)
{
    uint32_t index = jp_table_get(&cache->tables_by_binary, (uintptr_t)binary, 0);
    if (index != JP_NONE)
        return cache->tables.items[index];
    index = (uint32_t)cache->tables.count;
    struct jp_unwind_table *table = jp_unwind_table_open(binary->fd, cache->machine);
    if (!table || !JP_TRY_PUSH(&cache->tables, table)) {
        jp_unwind_table_close(table);
        return NULL;
    }
    jp_table_set(&cache->tables_by_binary, (uintptr_t)binary, 0, index);
    return table;
}

static size_t slot_of(uint64_t address, uint32_t index, size_t slots)
{
    return ((address + index) * 0x9e3779b97f4a7c15U >> 32) % slots;
}

struct jp_site *jp_space_site(struct jp_space *space, uint64_t address)
{
    const struct jp_mapping *mapping = mapping_at(space, address);
    if (!mapping || !mapping->binary)
        return NULL;
    struct jp_space_cache *cache = space->cache;
    struct jp_site *site = &cache->sites[slot_of(address, mapping->index, JP_LENGTH(cache->sites))];
    if (site->address != address || site->mapping != mapping) {
        struct jp_unwind_table *table = table_of(cache, mapping->binary);
        *site = (struct jp_site){.mapping = mapping, .address = address};
        site->has_rule =
            table && jp_unwind_table_find(table, address - mapping->bias, &site->native);
    }
    return site->has_rule ? site : NULL;
}

static bool rule_in(const struct jp_range *range, uint64_t address, struct jitprof_frame_rule *rule)
{
    struct jp_span frames = range ? jp_shape_frames(range->value) : (struct jp_span){0};
    if (frames.size)
        *rule = jp_frames_at(frames, address - range->start);
    return frames.size;
}

bool jp_space_declared(const struct jp_space *space, uint64_t address,
                       struct jitprof_frame_rule *rule)
{
    return space->code && (rule_in(jp_space_block(space, address), address, rule) ||
                           rule_in(jp_ranges_find(&space->code->arenas, address), address, rule));
}

static size_t read_from_file(const struct jp_mapping *mapping, uint64_t address, void *bytes,
                             size_t size)
{
    ssize_t got = jp_read_at(mapping->binary->fd, bytes, size, address - mapping->bias);
    return got < 0 ? 0 : (size_t)got;
}

static bool copy_with(struct jp_space *space, struct jp_window_copy *copy, size_t behind)
{
    size_t size = space->cache->read(space->process->pid, copy->address - behind,
                                     copy->bytes + JP_CODE_BEHIND - behind, behind + JP_CODE_AHEAD);
    if (size <= behind)
        return false;
    copy->is_measured = false;
    copy->behind = (uint8_t)behind;
    copy->ahead = (uint8_t)(size - behind);
    return true;
}

/* The page before may not be mapped. */
static void copy_window(struct jp_space *space, struct jp_window_copy *copy)
{
    size_t in_page = copy->address % JP_SMALLEST_PAGE;
    if (space->cache->read && !copy_with(space, copy, JP_CODE_BEHIND) && in_page < JP_CODE_BEHIND)
        copy_with(space, copy, in_page);
}

static struct jp_window_copy *window_at(struct jp_space *space, uint64_t address)
{
    struct jp_space_cache *cache = space->cache;
    uint32_t process = space->process->index;
    uint32_t replacements =
        space->process->replacements + (space->code ? space->code->replacements : 0);
    struct jp_window_copy *copy =
        &cache->windows[slot_of(address, process, JP_LENGTH(cache->windows))];
    bool is_same =
        copy->address == address && copy->process == process && copy->replacements == replacements;
    if (!is_same)
        *copy = (struct jp_window_copy){address, .process = process, .replacements = replacements};
    /* A failed read keeps the old copy, which serves the last samples of a process that is gone. */
    if (!is_same || space->time - copy->time > WINDOW_LIFE) {
        copy->time = space->time;
        copy_window(space, copy);
    }
    return copy;
}

struct jp_code_window jp_space_window(struct jp_space *space, uint64_t address)
{
    const struct jp_window_copy *copy = window_at(space, address);
    const char *middle = copy->bytes + JP_CODE_BEHIND;
    return (struct jp_code_window){{middle - copy->behind, copy->behind}, {middle, copy->ahead}};
}

int64_t jp_space_last_frame_size(struct jp_space *space, uint64_t address)
{
    struct jp_window_copy *copy = window_at(space, address);
    if (copy->is_measured)
        return copy->frame_size;
    if (!copy->ahead || space->cache->machine != EM_X86_64 || !mapping_at(space, address))
        return -1;
    char code[PROLOGUE_REACH];
    const struct jp_range *block = jp_space_block(space, address);
    size_t size = JP_MIN(sizeof code, address - (block ? block->start : space->mapped.start));
    int64_t found = -1;
    if (space->cache->read(space->process->pid, address - size, code, size) == size)
        found = jp_x86_64_last_frame_size((struct jp_span){code, size});
    copy->is_measured = true;
    return copy->frame_size = found <= INT32_MAX ? (int32_t)found : -1;
}

bool jp_space_is_framed(struct jp_space *space, uint64_t address)
{
    const struct jp_range *block = jp_space_block(space, address);
    if (!block)
        return false;
    size_t size = ((const struct jp_shape *)block->value)->entry_size;
    if (size == JP_ENTRY_UNSEEN)
        size = jp_instructions_of(space->cache->machine)
                   ->entry_size(jp_space_window(space, block->start).ahead);
    return size && address - block->start >= size;
}

int64_t jp_space_frame_size(const struct jp_space *space, struct jp_site *site)
{
    if (site->is_measured)
        return site->frame_size;
    site->is_measured = true;
    size_t size = site->native.function_size;
    bool can_measure = space->cache->machine == EM_X86_64 && size <= MEASURED_FUNCTION_LIMIT;
    char *bytes = can_measure ? malloc(size) : NULL;
    int64_t found = -1;
    if (bytes && read_from_file(site->mapping, site->address - site->native.function_offset, bytes,
                                size) == size)
        found = jp_x86_64_frame_size((struct jp_span){bytes, size}, site->native.deepest_slot);
    free(bytes);
    return site->frame_size = found <= INT32_MAX ? (int32_t)found : -1;
}

void jp_space_cache_free(struct jp_space_cache *cache)
{
    JP_EACH (table, &cache->tables)
        jp_unwind_table_close(*table);
    free(cache->tables.items);
    jp_table_free(&cache->tables_by_binary);
}
