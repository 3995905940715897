#include "view/report.h"

#include "view/caveats.h"

#define SUMMARY_ROWS 5
#define INDENT_LIMIT 100

static void add_share(struct jp_grid *grid, enum jp_style style, uint64_t part, uint64_t whole)
{
    jp_grid_add(grid, style, jp_span_of(part ? jp_percent(part, whole).text : NULL));
}

static void add_columns(struct jp_grid *grid, const struct jp_profile *profile,
                        enum jp_grouping grouping)
{
    const char *const numbers[] = {"self", "+helpers", "total"};
    for (size_t i = 0; i < JP_LENGTH(numbers); i++)
        jp_grid_number_column(grid, numbers[i]);
    if (profile->counters.count == 1)
        jp_grid_number_column(grid, "samples");
    for (size_t i = 0; profile->counters.count > 1 && i < profile->counters.count; i++)
        jp_grid_number_column(grid, jp_profile_text(profile, profile->counters.items[i].name).data);
    jp_grid_number_column(grid, "B/insn");
    jp_grid_number_column(grid, "compiled");
    jp_grid_text_column(grid, "tier");
    jp_grid_text_column(grid, "module");
    char *heading = jp_copy(jp_grouping_name(grouping));
    jp_grid_text_column(grid, heading);
    free(heading);
}

static void add_row(struct jp_grid *grid, const struct jp_profile *profile,
                    const struct jp_row *row, enum jp_grouping grouping)
{
    uint64_t samples = profile->counters.items->samples;
    add_share(grid, JP_STYLE_BOLD, row->counts->self, samples);
    add_share(grid, JP_STYLE_PLAIN, row->counts->helpers, samples);
    add_share(grid, JP_STYLE_PLAIN, grouping == JP_BY_THREAD ? 0 : row->counts->total, samples);
    for (size_t i = 0; i < profile->counters.count; i++)
        jp_grid_add(grid, JP_STYLE_DIM, jp_span_of(jp_grouped(row->counts[i].self).text));
    bool has_size = row->expansion > 0 && grouping != JP_BY_LINE && grouping != JP_BY_OPCODE;
    if (has_size)
        jp_grid_format(grid, JP_STYLE_DIM, "%.1f", row->expansion);
    else
        jp_grid_add(grid, JP_STYLE_DIM, (struct jp_span){0});
    uint32_t compiles = grouping == JP_BY_BLOCK && row->block != JP_NONE
                            ? profile->blocks.items[row->block]->compiles
                            : 0;
    jp_grid_add(grid, JP_STYLE_DIM, jp_span_of(compiles ? jp_grouped(compiles).text : NULL));
    jp_grid_add(grid, JP_STYLE_DIM, jp_profile_text(profile, row->tier));
    jp_grid_add(grid, JP_STYLE_DIM, jp_span_basename(jp_profile_text(profile, row->module)));
    jp_grid_add(grid, jp_kind_style(row->kind), jp_profile_text(profile, row->name));
}

/* Returns how many rows it printed. */
static size_t print_rows(const struct jp_profile *profile, const struct jp_rows *rows, size_t top,
                         FILE *out)
{
    size_t shown = JP_MIN(top, rows->list.count);
    struct jp_grid grid = {0};
    add_columns(&grid, profile, rows->grouping);
    for (size_t i = 0; i < shown; i++)
        add_row(&grid, profile, &rows->list.items[i], rows->grouping);
    jp_grid_print(&grid, out);
    return shown;
}

static void print_table(const struct jp_profile *profile, const struct jp_rows *rows, size_t top,
                        FILE *out)
{
    size_t shown = print_rows(profile, rows, top, out);
    uint64_t rest = 0;
    for (size_t i = shown; i < rows->list.count; i++)
        rest += rows->list.items[i].counts->self;
    if (shown < rows->list.count)
        fprintf(out, "  and %s more, with %s of the samples (--top 0 shows all)\n",
                jp_grouped(rows->list.count - shown).text,
                jp_percent(rest, profile->counters.items->samples).text);
}

static void print_tree(const struct jp_profile *profile, const struct jp_report_options *options,
                       FILE *out)
{
    struct jp_tree tree;
    jp_tree_make(&tree, profile, options->direction, options->focus);
    if (tree.branches.count == 0 && options->focus) {
        fputs("  No sampled function has \"", out);
        jp_print_text(out, jp_span_of(options->focus));
        fputs("\" in its name.\n", out);
    }
    struct jp_grid grid = {0};
    jp_grid_number_column(&grid, "total");
    jp_grid_number_column(&grid, "self");
    jp_grid_text_column(&grid, options->direction == JP_CALLERS ? "function, and its callers"
                                                                : "function, and what it calls");
    size_t hidden = 0;
    JP_EACH (branch, &tree.branches) {
        uint64_t samples = profile->counters.items->samples;
        if (100 * (double)branch->total < options->least_share * (double)samples) {
            hidden++;
            continue;
        }
        const struct jp_function *function = &profile->functions.items[branch->function];
        add_share(&grid, JP_STYLE_BOLD, branch->total, samples);
        add_share(&grid, JP_STYLE_PLAIN, branch->self, samples);
        jp_grid_format(&grid, jp_kind_style(function->kind), "%*s%s",
                       (int)JP_MIN(branch->depth, INDENT_LIMIT), "",
                       jp_profile_text(profile, function->name).data);
    }
    jp_grid_print(&grid, out);
    if (hidden)
        fprintf(out, "  and %s branches below %g%% (--min-percent 0 shows all)\n",
                jp_grouped(hidden).text, options->least_share);
    free(tree.branches.items);
}

void jp_report_text(struct jp_profile *profile, const struct jp_report_options *options, FILE *out)
{
    struct jp_rows rows;
    jp_rows_make(&rows, profile, options->grouping);
    jp_print_heading(profile, out);
    jp_print_overview(profile, out);
    if (options->as_tree)
        print_tree(profile, options, out);
    else
        print_table(profile, &rows, options->top, out);
    if (rows.list.count)
        fputc('\n', out);
    jp_print_code_totals(profile, rows.expansion, out);
    jp_print_frames(profile, out);
    jp_print_caveats(profile, out);
    jp_rows_free(&rows);
}

void jp_report_summary(struct jp_profile *profile, FILE *out)
{
    struct jp_rows rows;
    jp_rows_make(&rows, profile, JP_BY_FUNCTION);
    size_t hot = 0;
    while (hot < JP_MIN(rows.list.count, SUMMARY_ROWS) &&
           rows.list.items[hot].counts->self + rows.list.items[hot].counts->helpers)
        hot++;
    print_rows(profile, &rows, hot, out);
    jp_print_caveats(profile, out);
    jp_rows_free(&rows);
}
