#include "view/report.h"

#include <inttypes.h>

static void add_text(struct jp_grid *grid, const struct jp_profile *profile, uint32_t string)
{
    jp_grid_add(grid, JP_STYLE_PLAIN, jp_profile_text(profile, string));
}

static void add_count(struct jp_grid *grid, uint64_t count)
{
    jp_grid_format(grid, JP_STYLE_PLAIN, "%" PRIu64, count);
}

static void add_identity(struct jp_grid *grid, const struct jp_profile *profile,
                         struct jp_function function)
{
    add_text(grid, profile, function.name);
    jp_grid_add(grid, JP_STYLE_PLAIN, jp_span_of(jp_kind_name(function.kind)));
    add_text(grid, profile, function.module);
}

static void add_rows(struct jp_grid *grid, struct jp_profile *profile, enum jp_grouping grouping)
{
    jp_grid_text_column(grid, "tier");
    static const char *const counts[] = {"self", "helpers", "total"};
    for (size_t i = 0; i < JP_MAX(profile->counters.count, 1) * JP_LENGTH(counts); i++) {
        size_t counter = i / JP_LENGTH(counts);
        char *heading = jp_format(
            "%s%s%s", counts[i % JP_LENGTH(counts)], counter ? " " : "",
            counter ? jp_profile_text(profile, profile->counters.items[counter].name).data : "");
        jp_grid_number_column(grid, heading);
        free(heading);
    }
    struct jp_rows rows;
    jp_rows_make(&rows, profile, grouping);
    JP_EACH (row, &rows.list) {
        add_identity(grid, profile, (struct jp_function){row->name, row->module, row->kind});
        add_text(grid, profile, row->tier);
        for (size_t i = 0; i < profile->counters.count; i++) {
            add_count(grid, row->counts[i].self);
            add_count(grid, row->counts[i].helpers);
            add_count(grid, row->counts[i].total);
        }
    }
    jp_rows_free(&rows);
}

static void add_branches(struct jp_grid *grid, const struct jp_profile *profile,
                         const struct jp_report_options *options)
{
    jp_grid_number_column(grid, "depth");
    jp_grid_number_column(grid, "self");
    jp_grid_number_column(grid, "total");
    struct jp_tree tree;
    jp_tree_make(&tree, profile, &options->tree);
    JP_EACH (branch, &tree.branches) {
        add_identity(grid, profile, profile->functions.items[branch->function]);
        add_count(grid, branch->depth);
        add_count(grid, branch->self);
        add_count(grid, branch->total);
    }
    free(tree.branches.items);
}

void jp_report_csv(struct jp_profile *profile, const struct jp_report_options *options, FILE *out)
{
    struct jp_grid grid = {0};
    jp_grid_text_column(&grid, "name");
    jp_grid_text_column(&grid, "kind");
    jp_grid_text_column(&grid, "module");
    if (options->as_tree)
        add_branches(&grid, profile, options);
    else
        add_rows(&grid, profile, options->grouping);
    jp_grid_print_csv(&grid, out);
}
