#include "warmstart/modules.h"

#include <xxhash.h>

enum {
    HASH_PIECE = 1024 /* bytes; part of the file format */
};

bool jp_warm_modules_remove(struct jp_warm_modules *modules, uint32_t id)
{
    if (id >= modules->by_id.count || !modules->by_id.items[id].present)
        return false;
    modules->by_id.items[id].present = false;
    jp_ranges_erase(&modules->ranges, modules->by_id.items[id].declared.base);
    return true;
}

bool jp_warm_modules_add(struct jp_warm_modules *modules, uint32_t id,
                         const struct jitprof_warm_module *declared)
{
    while (modules->by_id.count <= id)
        if (!JP_TRY_PUSH(&modules->by_id, (struct jp_warm_module){0}))
            return false;
    struct jp_range range = {declared->base, jp_range_end(declared->base, declared->size),
                             (void *)(uintptr_t)id};
    jp_warm_modules_remove(modules, id);
    for (const struct jp_range *old;
         (old = jp_ranges_overlap(&modules->ranges, range.start, range.end));)
        jp_warm_modules_remove(modules, (uint32_t)(uintptr_t)old->value);
    if (!jp_ranges_insert(&modules->ranges, range))
        return false;
    struct jp_warm_module *module = &modules->by_id.items[id];
    *module = (struct jp_warm_module){*declared, ++modules->loads, true};
    module->declared.name = NULL;
    module->declared.size = range.end - range.start;
    return true;
}

void jp_warm_modules_free(struct jp_warm_modules *modules)
{
    JP_ARRAY_FREE(&modules->by_id);
    jp_ranges_free(&modules->ranges);
}

bool jp_warm_anchor(const struct jp_warm_modules *modules, struct jp_warm_entry *entry)
{
    uint32_t id = entry->module ? entry->module : jp_warm_module_at(modules, entry->offset);
    const struct jp_warm_module *module = jp_warm_module_of(modules, id);
    if (!module || entry->offset - module->declared.base >= module->declared.size)
        return false;
    entry->module = id;
    entry->offset -= module->declared.base;
    entry->flags &= (uint8_t)~JP_WARM_ABSOLUTE;
    return true;
}

bool jp_warm_hash_code(const struct jp_warm_module *module, uint64_t offset, uint32_t size,
                       uint32_t *hash)
{
    const struct jitprof_warm_module *declared = &module->declared;
    uint64_t state = 0;
    for (uint64_t end = offset + size, piece; offset < end; offset += piece) {
        char copy[HASH_PIECE];
        piece = JP_MIN(end - offset, sizeof copy);
        if (!declared->code &&
            declared->read(declared->read_context, declared->base + offset, copy, piece) != 0)
            return false;
        const char *bytes = declared->code ? (const char *)declared->code + offset : copy;
        state = XXH3_64bits_withSeed(bytes, piece, state);
    }
    *hash = (uint32_t)state;
    return true;
}
