/* A table of text, printed aligned or as CSV. Start from {0}, add the columns, then add the cells
 * row by row. Cells may hold any bytes: each way of printing makes them safe. */
#ifndef JP_VIEW_GRID_H
#define JP_VIEW_GRID_H

#include "base/array.h"
#include "view/text.h"

/* The order of `--format text|json|csv`. */
enum jp_format {
    JP_FORMAT_TEXT,
    JP_FORMAT_JSON,
    JP_FORMAT_CSV
};

struct jp_grid {
    JP_ARRAY(struct jp_grid_cell) cells; /* the headings come first */
    JP_ARRAY(bool) is_number;            /* by column */
    struct jp_buffer text;
};

/* Numbers are aligned on the right; in CSV they alone may start with a sign. */
void jp_grid_number_column(struct jp_grid *grid, const char *heading);
void jp_grid_text_column(struct jp_grid *grid, const char *heading);

void jp_grid_add(struct jp_grid *grid, enum jp_style style, struct jp_span text);
void jp_grid_format(struct jp_grid *grid, enum jp_style style, const char *format, ...)
    JP_PRINTF(3, 4);

/* Both free the grid. Aligned text leaves out columns whose cells are all empty, and the line of
 * headings if those are. */
void jp_grid_print(struct jp_grid *grid, FILE *out);
void jp_grid_print_csv(struct jp_grid *grid, FILE *out);

#endif
