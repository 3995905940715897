/* Turns symbols as files list them, unsorted, with aliases and without sizes, into functions. */
#include "symbols/guest_table.h"

#include "base/radix.h"

/* A symbol larger than this marks a region, so the labels in it are not a function's own. */
#define LARGEST_FUNCTION (16 * JP_MIB)
/* A label reaches to the next symbol. If that is so far away that other memory must lie between
 * them, or if there is none, the label gets the size of a very large function. */
#define LARGEST_GAP JP_MIB
#define LAST_LABEL_SIZE (64 * JP_KIB)

uint32_t jp_guest_table_id(struct jp_guest_symbols *symbols, struct jp_span text)
{
    uint32_t id = jp_strings_intern(&symbols->strings, text);
    jp_must(id != JP_NONE);
    return id;
}

struct jp_span jp_guest_table_keep(struct jp_guest_symbols *symbols, struct jp_span text)
{
    return jp_strings_get(&symbols->strings, jp_guest_table_id(symbols, text));
}

/* $a, $d, $t and $x, alone or before a dot, mark the kind of bytes on ARM and RISC-V. */
static bool is_mapping_symbol(struct jp_span name)
{
    return name.size >= 2 && name.data[0] == '$' && strchr("adtx", name.data[1]) &&
           (name.size == 2 || name.data[2] == '.' || jp_span_starts(name, "$xrv"));
}

static bool is_local_label(struct jp_span name)
{
    return jp_span_starts(name, ".L") || jp_span_starts(name, "$L") || jp_span_starts(name, "@@") ||
           is_mapping_symbol(name);
}

void jp_guest_table_add(struct jp_guest_symbols *symbols, struct jp_guest_entry entry)
{
    if (entry.extent == JP_EXTENT_EXACT && entry.size == 0)
        entry.extent = JP_EXTENT_UNKNOWN;
    if (entry.rank != JP_RANK_DATA &&
        (entry.name.size == 0 || (entry.extent != JP_EXTENT_EXACT && is_local_label(entry.name))))
        return;
    entry.size = jp_range_end(entry.start, entry.size) - entry.start;
    JP_PUSH(&symbols->entries, entry);
    symbols->settled = symbols->indexed = false;
}

static size_t leading_underscores(struct jp_span name)
{
    size_t count = 0;
    while (count < name.size && name.data[count] == '_')
        count++;
    return count;
}

/* Of two symbols at one address. The result does not depend on their order in the file. */
static bool is_better(const struct jp_guest_entry *a, const struct jp_guest_entry *b)
{
    if ((a->rank == JP_RANK_DATA) != (b->rank == JP_RANK_DATA))
        return b->rank == JP_RANK_DATA;
    if (a->extent != b->extent)
        return a->extent < b->extent;
    if (a->size != b->size)
        return a->size > b->size;
    if (a->rank != b->rank)
        return a->rank < b->rank;
    if (a->rank == JP_RANK_DATA)
        return false;
    if (leading_underscores(a->name) != leading_underscores(b->name))
        return leading_underscores(a->name) < leading_underscores(b->name);
    if (a->name.size != b->name.size)
        return a->name.size < b->name.size;
    int order = memcmp(a->name.data, b->name.data, a->name.size);
    return order ? order < 0 : a->lines > b->lines;
}

/* `next` is NULL for the last symbol of a bank. */
static uint64_t size_of_label(const struct jp_guest_entry *label, const struct jp_guest_entry *next)
{
    uint64_t gap = (next ? next->start : UINT64_MAX) - label->start;
    if (label->extent == JP_EXTENT_AT_MOST)
        return JP_MIN(gap, label->size);
    return gap <= LARGEST_GAP ? gap : LAST_LABEL_SIZE;
}

void jp_guest_table_settle(struct jp_guest_symbols *symbols)
{
    jp_must(JP_RADIX_SORT(&symbols->entries, start) && JP_RADIX_SORT(&symbols->entries, bank));
    struct jp_guest_entry *entries = symbols->entries.items;
    size_t count = symbols->entries.count;

    size_t kept = 0;
    uint64_t covered = 0; /* where the functions of known size in this bank end */
    for (size_t i = 0; i < count;) {
        struct jp_guest_entry best = entries[i];
        while (++i < count && entries[i].start == best.start && entries[i].bank == best.bank) {
            if (is_better(&entries[i], &best))
                best = entries[i];
        }
        const struct jp_guest_entry *next =
            i < count && entries[i].bank == best.bank ? &entries[i] : NULL;
        if (best.rank == JP_RANK_DATA)
            best.size = 0;
        else if (best.extent != JP_EXTENT_EXACT)
            best.size = best.start < covered ? 0 : size_of_label(&best, next);
        else if (best.size <= LARGEST_FUNCTION)
            covered = JP_MAX(covered, best.start + best.size);
        if (best.size)
            entries[kept++] = best;
        if (!next)
            covered = 0;
    }
    symbols->entries.count = kept;
    symbols->settled = true;
}

struct hashed_name {
    uint64_t hash;
    uint32_t entry;
};

void jp_guest_table_number_namesakes(struct jp_guest_symbols *symbols)
{
    struct jp_guest_entry *entries = symbols->entries.items;
    JP_ARRAY(struct hashed_name) names = {0};
    for (uint32_t i = 0; i < symbols->entries.count; i++)
        JP_PUSH(&names, (struct hashed_name){jp_hash(entries[i].name), i});
    jp_must(JP_RADIX_SORT(&names, hash));
    for (size_t i = 1; i < names.count; i++) {
        const struct hashed_name *name = &names.items[i];
        struct jp_guest_entry *earlier = &entries[name[-1].entry], *entry = &entries[name->entry];
        if (name->hash == name[-1].hash && jp_span_equal(earlier->name, entry->name)) {
            earlier->namesake = JP_MAX(earlier->namesake, 1);
            entry->namesake = earlier->namesake + 1;
        }
    }
    JP_ARRAY_FREE(&names);
}

void jp_guest_table_index(struct jp_guest_symbols *symbols)
{
    if (symbols->indexed)
        return;
    if (!symbols->settled)
        jp_guest_table_settle(symbols);
    size_t count = symbols->entries.count;
    JP_RESERVE(&symbols->slots, count);
    struct jp_guest_slot *slots = symbols->slots.items;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t start = symbols->entries.items[i].start & symbols->mask;
        slots[i] = (struct jp_guest_slot){start, start + symbols->entries.items[i].size, i, 0};
    }
    symbols->slots.count = count;
    jp_must(JP_RADIX_SORT(&symbols->slots, start));
    for (uint32_t i = 0; i < count; i++) {
        uint32_t outer = i ? i - 1 : JP_NONE;
        while (outer != JP_NONE && slots[outer].end <= slots[i].end)
            outer = slots[outer].outer;
        slots[i].outer = outer;
    }
    symbols->indexed = true;
}
