/* Look-ups in a table of guest symbols. */
#include "symbols/demangle.h"
#include "symbols/guest_table.h"

/* An ambiguous name spells out this many candidates, and counts the rest. */
#define NAMED_CANDIDATES 3

struct jp_guest_symbols *jp_guest_symbols_new(void)
{
    struct jp_guest_symbols *symbols = jp_alloc(1, sizeof *symbols);
    symbols->mask = UINT64_MAX;
    return symbols;
}

void jp_guest_symbols_add(struct jp_guest_symbols *symbols, const struct jp_symbol *symbol)
{
    struct jp_guest_entry entry = {.start = symbol->start,
                                   .size = symbol->size,
                                   .name = jp_guest_table_keep(symbols, symbol->name),
                                   .lines = jp_guest_table_id(symbols, symbol->lines)};
    jp_guest_table_add(symbols, entry);
}

void jp_guest_symbols_place(struct jp_guest_symbols *symbols, struct jp_guest_placement placement)
{
    uint64_t mask = placement.mask ? placement.mask : UINT64_MAX;
    symbols->indexed &= mask == symbols->mask;
    symbols->mask = mask;
    symbols->base = placement.base;
}

static uint64_t key_of(const struct jp_guest_symbols *symbols, uint64_t address)
{
    return (address - symbols->base) & symbols->mask;
}

/* The last of the first `count` slots that holds `key`. All of them start at or below it. */
static const struct jp_guest_slot *last_holder(const struct jp_guest_symbols *symbols, size_t count,
                                               uint64_t key)
{
    uint32_t index = count ? (uint32_t)count - 1 : JP_NONE;
    while (index != JP_NONE && symbols->slots.items[index].end <= key)
        index = symbols->slots.items[index].outer;
    return index == JP_NONE ? NULL : &symbols->slots.items[index];
}

const struct jp_guest_slot *jp_guest_table_slot(struct jp_guest_symbols *symbols, uint64_t address)
{
    jp_guest_table_index(symbols);
    uint64_t key = key_of(symbols, address);
    return last_holder(symbols, JP_COUNT_BELOW(&symbols->slots, start, key + 1), key);
}

/* The next function that holds `key` and does not merely enclose `slot`, or NULL. */
static const struct jp_guest_slot *next_rival(const struct jp_guest_symbols *symbols,
                                              const struct jp_guest_slot *slot, uint64_t key)
{
    const struct jp_guest_entry *own = &symbols->entries.items[slot->entry];
    while ((slot = last_holder(symbols, (size_t)(slot - symbols->slots.items), key))) {
        const struct jp_guest_entry *other = &symbols->entries.items[slot->entry];
        if (other->bank != own->bank || ((other->start ^ own->start) & ~symbols->mask))
            break;
    }
    return slot;
}

static const char *name_of(struct jp_guest_symbols *symbols, const struct jp_guest_slot *slot)
{
    struct jp_guest_entry *entry = &symbols->entries.items[slot->entry];
    if (!entry->presentable) {
        entry->name = jp_guest_table_keep(symbols, entry->name);
        char *plain = jp_demangle(entry->name.data);
        if (entry->namesake) {
            char *numbered = jp_format("%s #%u", plain ? plain : entry->name.data, entry->namesake);
            free(plain);
            plain = numbered;
        }
        if (plain)
            entry->name = jp_guest_table_keep(symbols, jp_span_of(plain));
        free(plain);
        entry->presentable = true;
    }
    return entry->name.data;
}

/* Names `slot` and its rivals, and narrows `common` to what all of them hold. */
static const char *name_of_rivals(struct jp_guest_symbols *symbols,
                                  const struct jp_guest_slot *slot, uint64_t key,
                                  struct jp_guest_slot *common)
{
    struct jp_buffer name = {0};
    size_t count = 0;
    for (; slot; slot = next_rival(symbols, slot, key)) {
        if (count++ < NAMED_CANDIDATES)
            jp_put_format(&name, "%s%s", name.size ? " or " : "", name_of(symbols, slot));
        common->end = JP_MIN(common->end, slot->end);
    }
    if (count > NAMED_CANDIDATES)
        jp_put_format(&name, " or %zu more", count - NAMED_CANDIDATES);
    jp_must(!name.failed);
    const char *kept = jp_guest_table_keep(symbols, jp_buffer_span(&name)).data;
    jp_buffer_free(&name);
    return kept;
}

bool jp_guest_symbols_find(struct jp_guest_symbols *symbols, uint64_t address,
                           struct jp_guest_function *function)
{
    const struct jp_guest_slot *slot = jp_guest_table_slot(symbols, address);
    if (!slot)
        return false;
    uint64_t key = key_of(symbols, address);
    struct jp_guest_slot range = *slot;
    function->ambiguous = next_rival(symbols, slot, key) != NULL;
    function->name =
        function->ambiguous ? name_of_rivals(symbols, slot, key, &range) : name_of(symbols, slot);
    function->start = address - (key - range.start);
    function->size = range.end - range.start;
    return true;
}

/* The only function that holds the address, and the offset in it; or NULL. */
static const struct jp_guest_entry *sole_entry(struct jp_guest_symbols *symbols, uint64_t address,
                                               uint64_t *offset)
{
    const struct jp_guest_slot *slot = jp_guest_table_slot(symbols, address);
    if (!slot || next_rival(symbols, slot, key_of(symbols, address)))
        return NULL;
    *offset = key_of(symbols, address) - slot->start;
    return &symbols->entries.items[slot->entry];
}

struct jp_line jp_guest_symbols_line(struct jp_guest_symbols *symbols, uint64_t address)
{
    uint64_t offset;
    const struct jp_guest_entry *entry = sole_entry(symbols, address, &offset);
    if (!entry)
        return (struct jp_line){0};
    return entry->lines ? jp_line_at(jp_strings_get(&symbols->strings, entry->lines), offset)
                        : jp_dwarf_line_at(symbols->dwarf, entry->start + offset);
}

void jp_guest_symbols_put_lines(struct jp_guest_symbols *symbols, uint64_t address,
                                struct jp_buffer *table)
{
    uint64_t offset;
    const struct jp_guest_entry *entry = sole_entry(symbols, address, &offset);
    if (entry && entry->lines)
        jp_put_span(table, jp_strings_get(&symbols->strings, entry->lines));
    else if (entry)
        jp_dwarf_lines_put(symbols->dwarf, entry->start, entry->size, table);
}

const char *jp_guest_symbols_caveat(const struct jp_guest_symbols *symbols)
{
    return symbols->caveat.size ? symbols->caveat.data : NULL;
}

void jp_guest_symbols_free(struct jp_guest_symbols *symbols)
{
    if (!symbols)
        return;
    jp_dwarf_lines_close(symbols->dwarf);
    elf_end(symbols->elf);
    JP_ARRAY_FREE(&symbols->entries);
    JP_ARRAY_FREE(&symbols->slots);
    jp_strings_free(&symbols->strings);
    jp_buffer_free(&symbols->contents);
    jp_buffer_free(&symbols->caveat);
    free(symbols->path);
    free(symbols);
}
