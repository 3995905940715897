#include "view/report.h"

#include "profile/counters.h"
#include "view/caveats.h"
#include "view/cells.h"

#define SUMMARY_ROWS 5
#define INDENT_LIMIT 100

/* Time alone is shown as samples; anything else as a column of amounts for each event. */
static bool shows_amounts(const struct jp_profile *profile)
{
    const struct jp_profile_counter *first = profile->counters.items;
    return profile->counters.count != 1 ||
           (!(first->flags & JP_COUNTER_TIME) && jp_counter_amount(first, 1));
}

static void add_columns(struct jp_grid *grid, const struct jp_profile *profile,
                        enum jp_grouping grouping)
{
    const char *const numbers[] = {"self", "+helpers", "total"};
    for (size_t i = 0; i < JP_LENGTH(numbers); i++)
        jp_grid_number_column(grid, numbers[i]);
    if (!shows_amounts(profile))
        jp_grid_number_column(grid, "samples");
    for (size_t i = 0; shows_amounts(profile) && i < profile->counters.count; i++)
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
    jp_grid_add_share(grid, JP_STYLE_BOLD, row->counts->self, samples);
    jp_grid_add_share(grid, JP_STYLE_PLAIN, row->counts->helpers, samples);
    jp_grid_add_share(grid, JP_STYLE_PLAIN, grouping == JP_BY_THREAD ? 0 : row->counts->total,
                      samples);
    if (!shows_amounts(profile))
        jp_grid_add(grid, JP_STYLE_DIM, jp_span_of(jp_grouped(row->counts->self).text));
    for (size_t i = 0; shows_amounts(profile) && i < profile->counters.count; i++)
        jp_grid_add_amount(grid, JP_STYLE_PLAIN, &profile->counters.items[i], row->counts[i].self);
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

/* Beyond the first `top` rows, each further event's hottest is shown, so that no column is left
 * without its peak. Sets `shown` for each row. */
static size_t choose_rows(const struct jp_profile *profile, const struct jp_rows *rows, size_t top,
                          bool *shown)
{
    size_t count = JP_MIN(top, rows->list.count);
    memset(shown, true, count);
    for (size_t counter = 1; counter < profile->counters.count && rows->list.count; counter++) {
        const struct jp_row *hottest = rows->list.items;
        JP_EACH (row, &rows->list)
            hottest = row->counts[counter].self > hottest->counts[counter].self ? row : hottest;
        bool *is_shown = &shown[hottest - rows->list.items];
        count += hottest->counts[counter].self && !*is_shown;
        *is_shown |= hottest->counts[counter].self > 0;
    }
    return count;
}

static void print_table(const struct jp_profile *profile, const struct jp_rows *rows, size_t top,
                        bool mentions_rest, FILE *out)
{
    bool *shown = jp_alloc(rows->list.count, sizeof *shown);
    size_t hidden = rows->list.count - choose_rows(profile, rows, top, shown);
    uint64_t rest = 0;
    struct jp_grid grid = {0};
    add_columns(&grid, profile, rows->grouping);
    for (size_t i = 0; i < rows->list.count; i++) {
        if (shown[i])
            add_row(&grid, profile, &rows->list.items[i], rows->grouping);
        else
            rest += rows->list.items[i].counts->self;
    }
    jp_grid_print(&grid, out);
    if (hidden && mentions_rest)
        fprintf(out, "  and %s more, with %s of the samples (--top 0 shows all)\n",
                jp_grouped(hidden).text, jp_percent(rest, profile->counters.items->samples).text);
    free(shown);
}

static void print_tree(const struct jp_profile *profile, const struct jp_report_options *options,
                       FILE *out)
{
    struct jp_tree tree;
    jp_tree_make(&tree, profile, &options->tree);
    if (tree.branches.count + tree.left_out == 0 && options->tree.focus) {
        fputs("  No sampled function has \"", out);
        jp_print_text(out, jp_span_of(options->tree.focus));
        fputs("\" in its name.\n", out);
    }
    struct jp_grid grid = {0};
    jp_grid_number_column(&grid, "total");
    jp_grid_number_column(&grid, "self");
    jp_grid_text_column(&grid, options->tree.direction == JP_CALLERS
                                   ? "function, and its callers"
                                   : "function, and what it calls");
    JP_EACH (branch, &tree.branches) {
        uint64_t samples = profile->counters.items->samples;
        const struct jp_function *function = &profile->functions.items[branch->function];
        jp_grid_add_share(&grid, JP_STYLE_BOLD, branch->total, samples);
        jp_grid_add_share(&grid, JP_STYLE_PLAIN, branch->self, samples);
        jp_grid_format(&grid, jp_kind_style(function->kind), "%*s%s",
                       (int)JP_MIN(branch->depth, INDENT_LIMIT), "",
                       jp_profile_text(profile, function->name).data);
    }
    jp_grid_print(&grid, out);
    if (tree.left_out)
        fprintf(out, "  and %s branches below %g%% (--min-percent 0 shows all)\n",
                jp_grouped(tree.left_out).text, options->tree.least_share);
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
        print_table(profile, &rows, options->top, true, out);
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
    print_table(profile, &rows, hot, false, out);
    jp_print_main_caveats(profile, out);
    jp_rows_free(&rows);
}
