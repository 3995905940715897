/* PPSSPP's own map:
 *
 *     .text
 *     .module INDEX BASE SIZE NAME
 *     OFFSET SIZE MODULE TYPE NAME
 *
 * Module 0 stands for absolute addresses. In files from before modules, MODULE is the address. */
#include "base/table.h"
#include "symbols/guest_formats.h"

enum {
    TYPE_FUNCTION = 1,
    TYPE_DATA = 2,
};

struct modules {
    JP_ARRAY(uint64_t) bases;
    struct jp_table by_index;
};

static bool parse_module(struct jp_span line, uint64_t *index, uint64_t *base)
{
    return jp_guest_is(jp_take_word(&line), ".module") && jp_guest_take_hex(&line, 1, index) &&
           jp_guest_take_hex(&line, 8, base);
}

static bool parse_row(struct jp_span line, struct jp_guest_entry *entry, uint64_t *module)
{
    uint64_t type;
    if (!jp_guest_take_hex(&line, 8, &entry->start) || !jp_guest_take_hex(&line, 8, &entry->size) ||
        !jp_guest_take_hex(&line, 1, module) || !jp_guest_take_hex(&line, 1, &type))
        return false;
    entry->name = line;
    entry->rank = type == TYPE_DATA ? JP_RANK_DATA : JP_RANK_GLOBAL;
    return type == TYPE_FUNCTION || type == TYPE_DATA;
}

/* False if the row's module was never declared. */
static bool locate(const struct modules *modules, uint64_t module, struct jp_guest_entry *entry)
{
    if (module == 0)
        return true;
    if (modules->bases.count == 0) {
        entry->start = module;
        return true;
    }
    uint32_t found = jp_table_get(&modules->by_index, module, 0);
    if (found == JP_NONE)
        return false;
    entry->start += modules->bases.items[found];
    entry->bank = found + 1;
    return true;
}

static void read_map(struct jp_guest_text *text)
{
    struct modules modules = {0};
    for (struct jp_span line; jp_guest_next_line(text, &line);) {
        struct jp_guest_entry entry = {0};
        uint64_t module;
        uint64_t base;
        if (parse_row(line, &entry, &module) && locate(&modules, module, &entry)) {
            jp_guest_table_add(text->symbols, entry);
        } else if (parse_module(line, &module, &base)) {
            jp_must(jp_table_set(&modules.by_index, module, 0, (uint32_t)modules.bases.count));
            JP_PUSH(&modules.bases, base);
        } else {
            jp_guest_reject_line(text);
        }
    }
    JP_ARRAY_FREE(&modules.bases);
    jp_table_free(&modules.by_index);
}

/* Where PPSSPP has a type, Dolphin has an alignment of 0 or 4. */
static enum jp_guest_claim claim(struct jp_span line)
{
    struct jp_guest_entry entry;
    uint64_t module;
    uint64_t base;
    if (parse_module(line, &module, &base))
        return JP_CLAIM_HEADING;
    return parse_row(line, &entry, &module) ? JP_CLAIM_ROW : JP_CLAIM_NONE;
}

const struct jp_guest_format jp_guest_ppsspp_map = {.claim = claim, .read = read_map};
