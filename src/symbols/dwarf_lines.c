#include "symbols/dwarf_lines.h"

#include "base/must.h"
#include "base/ranges.h"
#include "base/strings.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

struct jp_dwarf_lines {
    Dwarf *dwarf;
    JP_ARRAY(Dwarf_Die) units;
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
        JP_PUSH(&lines->units, die);
    JP_EACH (unit, &lines->units) {
        Dwarf_Addr base, start, end;
        for (ptrdiff_t at = 0; (at = dwarf_ranges(unit, at, &base, &start, &end)) > 0;) {
            /* Linkers move discarded code to address 0, where it must not hide real code. */
            bool may_be_discarded = start == 0 && jp_ranges_overlap(&lines->ranges, start, end);
            if (start < end && !may_be_discarded)
                jp_must(jp_ranges_cover(&lines->ranges, (struct jp_range){start, end, unit}));
        }
    }
    lines->indexed = true;
}

static struct unit_rows rows_around(struct jp_dwarf_lines *lines, uint64_t address)
{
    if (!lines)
        return (struct unit_rows){0};
    if (!lines->indexed)
        index_units(lines);
    const struct jp_range *range = jp_ranges_find(&lines->ranges, address);
    struct unit_rows rows = {0};
    if (!range || dwarf_getsrclines(range->value, &rows.rows, &rows.count) != 0)
        return (struct unit_rows){0};
    rows.unit = range->value;
    rows.end = range->end;
    return rows;
}

static uint64_t address_of(const struct unit_rows *rows, size_t index)
{
    Dwarf_Addr address = 0;
    dwarf_lineaddr(dwarf_onesrcline(rows->rows, index), &address);
    return address;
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
    bool ends = true;
    int line = 0;
    int column = 0;
    dwarf_lineendsequence(row, &ends);
    dwarf_lineno(row, &line);
    dwarf_linecol(row, &column);
    if (ends || !file || line <= 0)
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
