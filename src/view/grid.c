#include "view/grid.h"

#include "base/must.h"

#include <stdarg.h>

/* One long cell must not push every row to the right. */
#define WIDEST_PADDED 60

struct jp_grid_cell {
    size_t start, size;
    enum jp_style style;
};

static void add_column(struct jp_grid *grid, const char *heading, bool is_number)
{
    JP_PUSH(&grid->is_number, is_number);
    jp_grid_add(grid, JP_STYLE_DIM, jp_span_of(heading));
}

void jp_grid_number_column(struct jp_grid *grid, const char *heading)
{
    add_column(grid, heading, true);
}

void jp_grid_text_column(struct jp_grid *grid, const char *heading)
{
    add_column(grid, heading, false);
}

void jp_grid_add(struct jp_grid *grid, enum jp_style style, struct jp_span text)
{
    JP_PUSH(&grid->cells, (struct jp_grid_cell){grid->text.size, text.size, style});
    jp_put_span(&grid->text, text);
    jp_must(!grid->text.failed);
}

void jp_grid_format(struct jp_grid *grid, enum jp_style style, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    jp_must(vasprintf(&text, format, arguments) >= 0);
    va_end(arguments);
    jp_grid_add(grid, style, jp_span_of(text));
    free(text);
}

static struct jp_span text_of(const struct jp_grid *grid, size_t index)
{
    const struct jp_grid_cell *cell = &grid->cells.items[index];
    return jp_span_head(jp_span_after(jp_buffer_span(&grid->text), cell->start), cell->size);
}

/* Puts the cell's printable form in `safe`, and returns its width. */
static size_t prepare_cell(const struct jp_grid *grid, size_t index, struct jp_buffer *safe)
{
    jp_buffer_clear(safe);
    jp_put_printable(safe, text_of(grid, index));
    size_t width = 0;
    for (size_t i = 0; i < safe->size; i++)
        width += (safe->data[i] & 0xc0) != 0x80;
    return width;
}

static void free_grid(struct jp_grid *grid)
{
    JP_ARRAY_FREE(&grid->cells);
    JP_ARRAY_FREE(&grid->is_number);
    jp_buffer_free(&grid->text);
}

static void print_row(const struct jp_grid *grid, size_t first, const size_t *widths, bool colour,
                      FILE *out)
{
    struct jp_buffer safe = {0};
    size_t blanks = 0; /* held back, so that no line ends in them */
    for (size_t column = 0; column < grid->is_number.count; column++) {
        if (widths[column] == 0)
            continue;
        size_t width = prepare_cell(grid, first + column, &safe);
        size_t padding = widths[column] - JP_MIN(width, widths[column]);
        bool on_right = grid->is_number.items[column];
        blanks += 2 + (on_right ? padding : 0);
        if (safe.size) {
            fprintf(out, "%*s%s%s%s", (int)blanks, "",
                    jp_style_code(colour, grid->cells.items[first + column].style),
                    jp_buffer_text(&safe), jp_style_code(colour, JP_STYLE_PLAIN));
            blanks = 0;
        }
        blanks += on_right ? 0 : padding;
    }
    fputc('\n', out);
    jp_buffer_free(&safe);
}

void jp_grid_print(struct jp_grid *grid, FILE *out)
{
    size_t columns = grid->is_number.count;
    size_t *widths = jp_alloc(columns, sizeof *widths);
    struct jp_buffer safe = {0};
    bool has_headings = false;
    for (size_t index = grid->cells.count; columns && index-- > 0;) {
        size_t width = prepare_cell(grid, index, &safe), *widest = &widths[index % columns];
        if (index >= columns || *widest)
            *widest = JP_MAX(*widest, JP_MIN(width, WIDEST_PADDED));
        has_headings |= index < columns && width && *widest;
    }
    bool colour = jp_wants_colour(out);
    for (size_t first = has_headings ? 0 : columns; columns && first + columns <= grid->cells.count;
         first += columns)
        print_row(grid, first, widths, colour, out);
    jp_buffer_free(&safe);
    free(widths);
    free_grid(grid);
}

static void print_csv_field(struct jp_span text, bool is_number, struct jp_buffer *safe, FILE *out)
{
    jp_buffer_clear(safe);
    /* A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first. */
    struct jp_span visible = jp_span_trim(text);
    if (!is_number && visible.size && visible.data[0] && strchr("=+-@", visible.data[0]))
        jp_put_text(safe, "'");
    jp_put_printable(safe, text);
    const char *field = jp_buffer_text(safe);
    if (!strpbrk(field, ",;\"")) {
        fputs(field, out);
        return;
    }
    fputc('"', out);
    for (; *field; field++) {
        if (*field == '"')
            fputc('"', out);
        fputc(*field, out);
    }
    fputc('"', out);
}

void jp_grid_print_csv(struct jp_grid *grid, FILE *out)
{
    size_t columns = grid->is_number.count;
    struct jp_buffer safe = {0};
    for (size_t index = 0; columns && index < grid->cells.count; index++) {
        bool is_number = index >= columns && grid->is_number.items[index % columns];
        print_csv_field(text_of(grid, index), is_number, &safe, out);
        fputc(index % columns == columns - 1 ? '\n' : ',', out);
    }
    jp_buffer_free(&safe);
    free_grid(grid);
}
