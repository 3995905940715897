/* Linkers move the debug information of discarded code to address 0, where it overlaps a program
 * that is linked low. libdw sorts all rows of a unit into one list, so there the real ones cannot
 * be told from the others, and no line is given. */
#include "symbols/dwarf_lines.h"

#include "base/must.h"
#include "base/ranges.h"
#include "base/strings.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

struct unit {
    Dwarf_Die die;
    bool examined;
    uint64_t sound_from; /* its rows below this address include those of discarded code */
};

struct jp_dwarf_lines {
    Dwarf *dwarf;
    JP_ARRAY(struct unit) units;
    struct jp_ranges ranges; /* to items of `units`; filled on first use */
    bool indexed;
    struct jp_strings paths;
};

/* The rows of one unit, in order of address. */
struct unit_rows {
    Dwarf_Die *unit;
    Dwarf_Lines *rows;
    size_t count;
    uint64_t end; /* of the unit's range that was asked for */
};

struct jp_dwarf_lines *jp_dwarf_lines_open(Elf *elf)
{
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    if (!dwarf)
        return NULL;
    struct jp_dwarf_lines *lines = jp_alloc(1, sizeof *lines);
    lines->dwarf = dwarf;
    return lines;
}

static void index_units(struct jp_dwarf_lines *lines)
{
    Dwarf_Die die;
    for (Dwarf_CU *cu = NULL; dwarf_get_units(lines->dwarf, cu, &cu, NULL, NULL, &die, NULL) == 0;)
        JP_PUSH(&lines->units, (struct unit){.die = die});
    struct jp_range at_zero = {0};
    size_t count_at_zero = 0;
    JP_EACH (unit, &lines->units) {
        Dwarf_Addr base, start, end;
        for (ptrdiff_t at = 0; (at = dwarf_ranges(&unit->die, at, &base, &start, &end)) > 0;) {
            if (start >= end)
                continue;
            if (start > 0)
                jp_must(jp_ranges_cover(&lines->ranges, (struct jp_range){start, end, unit}));
            else if (count_at_zero++ == 0)
                at_zero = (struct jp_range){0, end, unit};
        }
    }
    if (count_at_zero == 1 && !jp_ranges_overlap(&lines->ranges, 0, at_zero.end))
        jp_must(jp_ranges_insert(&lines->ranges, at_zero));
    lines->indexed = true;
}

static uint64_t address_of(const struct unit_rows *rows, size_t index)
{
    Dwarf_Addr address = 0;
    dwarf_lineaddr(dwarf_onesrcline(rows->rows, index), &address);
    return address;
}

static bool ends_sequence(const struct unit_rows *rows, size_t index)
{
    bool ends = true;
    dwarf_lineendsequence(dwarf_onesrcline(rows->rows, index), &ends);
    return ends;
}

/* Each of a unit's real ranges accounts for the end of one sequence of rows. The others are of
 * discarded code, for which DWARF 4 has no range left at all. */
static uint64_t end_of_discarded(const struct jp_dwarf_lines *lines, const struct unit_rows *rows)
{
    if (rows->count == 0 || address_of(rows, 0) > 0)
        return 0;
    const struct jp_range *lowest = jp_ranges_find(&lines->ranges, 0);
    bool starts_at_zero = lowest && &((struct unit *)lowest->value)->die == rows->unit;
    struct jp_ranges last_bytes = {0};
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(rows->unit, at, &base, &start, &end)) > 0;) {
        if (start < end && (start > 0 || starts_at_zero))
            jp_must(jp_ranges_cover(&last_bytes, (struct jp_range){end - 1, end, rows->unit}));
    }
    uint64_t highest = 0;
    for (size_t i = 0; i < rows->count; i++) {
        uint64_t address = address_of(rows, i);
        if (address == 0 || !ends_sequence(rows, i))
            continue;
        if (jp_ranges_find(&last_bytes, address - 1))
            jp_ranges_erase(&last_bytes, address - 1);
        else
            highest = address;
    }
    jp_ranges_free(&last_bytes);
    return highest;
}

static struct unit_rows rows_around(struct jp_dwarf_lines *lines, uint64_t address)
{
    if (!lines)
        return (struct unit_rows){0};
    if (!lines->indexed)
        index_units(lines);
    const struct jp_range *range = jp_ranges_find(&lines->ranges, address);
    if (!range)
        return (struct unit_rows){0};
    struct unit *unit = range->value;
    struct unit_rows rows = {.unit = &unit->die, .end = range->end};
    if (dwarf_getsrclines(rows.unit, &rows.rows, &rows.count) != 0)
        return (struct unit_rows){0};
    if (!unit->examined)
        unit->sound_from = end_of_discarded(lines, &rows);
    unit->examined = true;
    if (address < unit->sound_from)
        return (struct unit_rows){.unit = rows.unit, .end = JP_MIN(rows.end, unit->sound_from)};
    return rows;
}

/* How many rows start at or below `address`. */
static size_t count_up_to(const struct unit_rows *rows, uint64_t address)
{
    size_t low = 0;
    for (size_t high = rows->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (address_of(rows, middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct jp_span full_path(struct jp_dwarf_lines *lines, Dwarf_Die *unit, const char *file)
{
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    if (file[0] == '/' || !folder || folder[0] != '/')
        return jp_span_of(file);
    char *path = jp_format("%s/%s", folder, file);
    uint32_t id = jp_strings_intern(&lines->paths, jp_span_of(path));
    jp_must(id != JP_NONE);
    free(path);
    return jp_strings_get(&lines->paths, id);
}

static struct jp_line line_of(struct jp_dwarf_lines *lines, const struct unit_rows *rows,
                              size_t index)
{
    Dwarf_Line *row = dwarf_onesrcline(rows->rows, index);
    const char *file = dwarf_linesrc(row, NULL, NULL);
    int line = 0;
    int column = 0;
    dwarf_lineno(row, &line);
    dwarf_linecol(row, &column);
    if (ends_sequence(rows, index) || !file || line <= 0)
        return (struct jp_line){0};
    return (struct jp_line){.line = (uint32_t)line,
                            .column = (uint32_t)column,
                            .file = full_path(lines, rows->unit, file)};
}

struct jp_line jp_dwarf_line_at(struct jp_dwarf_lines *lines, uint64_t address)
{
    struct unit_rows rows = rows_around(lines, address);
    size_t count = count_up_to(&rows, address);
    return count ? line_of(lines, &rows, count - 1) : (struct jp_line){0};
}

void jp_dwarf_lines_put(struct jp_dwarf_lines *lines, uint64_t start, uint64_t size,
                        struct jp_buffer *table)
{
    struct jp_line previous = {0};
    uint64_t end = jp_range_end(start, size);
    for (uint64_t address = start; lines && address < end;) {
        struct unit_rows rows = rows_around(lines, address);
        size_t count = count_up_to(&rows, address);
        struct jp_line row = count ? line_of(lines, &rows, count - 1) : (struct jp_line){0};
        row.offset = address - start;
        if (row.line != previous.line || row.column != previous.column ||
            !jp_span_equal(row.file, previous.file))
            jp_line_put(table, &previous, row);

        if (rows.unit) {
            address = count < rows.count ? JP_MIN(address_of(&rows, count), rows.end) : rows.end;
        } else {
            const struct jp_range *next = jp_ranges_next(&lines->ranges, address);
            address = !next ? end : next->start > address ? next->start : next->end;
        }
    }
    jp_must(!table->failed);
}

void jp_dwarf_lines_close(struct jp_dwarf_lines *lines)
{
    if (!lines)
        return;
    dwarf_end(lines->dwarf);
    JP_ARRAY_FREE(&lines->units);
    jp_ranges_free(&lines->ranges);
    jp_strings_free(&lines->paths);
    free(lines);
}
