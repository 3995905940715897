#include "view/diff_view.h"

#include "view/caveats.h"
#include "view/grid.h"

#include <inttypes.h>
#include <math.h>

#define NOISY_ROWS_SHOWN 5

static const char *const side_names[JP_SIDES] = {"old", "new"};

static bool counts_time(const struct jp_diff *diff)
{
    return diff->counters[JP_OLD]->flags & JP_COUNTER_TIME;
}

static struct jp_span counter_name(const struct jp_diff *diff)
{
    return jp_profile_text(diff->profiles[JP_OLD], diff->counters[JP_OLD]->name);
}

static const char *unit_name(const struct jp_diff *diff)
{
    if (diff->options.measure == JP_MEASURE_SHARE)
        return "percent";
    return counts_time(diff) ? "nanoseconds" : "events";
}

static const char *measure_name(const struct jp_diff *diff)
{
    static const char *const names[] = {"cost", "frame", "share"};
    return names[diff->options.measure];
}

static const char *verdict_of(const struct jp_diff_row *row)
{
    return !row->significant ? "noise" : row->change > 0 ? "grew" : "shrank";
}

/* Without its sign. */
static struct jp_label amount(const struct jp_diff *diff, double value)
{
    struct jp_label label;
    value = fmin(fabs(value), 1e19);
    if (diff->options.measure == JP_MEASURE_SHARE)
        snprintf(label.text, sizeof label.text, "%.1f%%", value);
    else if (value == 0 || (!counts_time(diff) && value < 100))
        snprintf(label.text, sizeof label.text, "%.3g", value);
    else if (counts_time(diff))
        label = jp_duration((uint64_t)round(value));
    else
        label = jp_grouped((uint64_t)round(value));
    return label;
}

static void add_text_row(struct jp_grid *grid, const struct jp_diff *diff,
                         const struct jp_diff_row *row)
{
    enum jp_style plain = row->significant ? JP_STYLE_PLAIN : JP_STYLE_DIM;
    enum jp_style marked = !row->significant ? plain
                           : row->change > 0 ? JP_STYLE_RED
                                             : JP_STYLE_GREEN;
    for (int side = 0; side < JP_SIDES; side++)
        jp_grid_format(grid, plain, "%s", amount(diff, row->value[side]).text);
    const char *sign = row->change > 0 ? "+" : row->change < 0 ? "-" : "";
    jp_grid_format(grid, marked, "%s%s", sign, amount(diff, row->change).text);
    jp_grid_format(grid, JP_STYLE_DIM, "%s", amount(diff, row->margin).text);
    if (!row->significant)
        jp_grid_format(grid, marked, "noise");
    else if (!row->samples[JP_OLD] || !row->samples[JP_NEW])
        jp_grid_format(grid, marked, "%s", row->samples[JP_NEW] ? "new" : "gone");
    else
        jp_grid_format(grid, marked, "%+.0f%%", 100 * row->change / row->value[JP_OLD]);
    jp_grid_add(grid, JP_STYLE_DIM, row->tier);
    jp_grid_add(grid, JP_STYLE_DIM, row->module);
    jp_grid_add(grid, plain, row->name);
}

static void print_heading(const struct jp_diff *diff, FILE *out)
{
    for (int side = 0; side < JP_SIDES; side++) {
        fprintf(out, "%s: ", side_names[side]);
        jp_print_text(out, jp_diff_file(diff, side));
        fprintf(out, ", %s samples", jp_grouped(diff->whole.samples[side]).text);
        if (diff->frames[side])
            fprintf(out, ", %s frames", jp_grouped(diff->frames[side]).text);
        fputc('\n', out);
    }
    static const char *const measures[] = {"", " per frame", ", as a share of the run"};
    fprintf(out, "\n%s ", diff->options.inclusive ? "Total" : "Self");
    jp_print_text(out, counter_name(diff));
    fprintf(out, "%s:\n", measures[diff->options.measure]);
}

void jp_diff_print_text(const struct jp_diff *diff, size_t limit, FILE *out)
{
    size_t significant = 0;
    while (significant < diff->rows.count && diff->rows.items[significant].significant)
        significant++;
    size_t shown = limit ? JP_MIN(limit, significant + NOISY_ROWS_SHOWN) : SIZE_MAX;
    shown = JP_MIN(shown, diff->rows.count);

    print_heading(diff, out);
    struct jp_grid grid = {0};
    const char *const numbers[] = {"old", "new", "change", "margin", "verdict"};
    for (size_t i = 0; i < JP_LENGTH(numbers); i++)
        jp_grid_number_column(&grid, numbers[i]);
    jp_grid_text_column(&grid, "tier");
    jp_grid_text_column(&grid, "module");
    char *grouping = jp_copy(jp_grouping_name(diff->options.grouping));
    jp_grid_text_column(&grid, grouping);
    free(grouping);
    if (diff->options.measure != JP_MEASURE_SHARE)
        add_text_row(&grid, diff, &diff->whole);
    for (size_t i = 0; i < shown; i++)
        add_text_row(&grid, diff, &diff->rows.items[i]);
    jp_grid_print(&grid, out);

    fprintf(out, "\n%s of %s rows changed by more than sampling noise.",
            significant ? jp_grouped(significant).text : "None", jp_grouped(diff->rows.count).text);
    fputs(shown < diff->rows.count ? " --top 0 shows every row.\n" : "\n", out);
}

void jp_diff_print_csv(const struct jp_diff *diff, FILE *out)
{
    struct jp_grid grid = {0};
    const char *const texts[] = {"name", "module", "tier", "kind", "verdict", "unit"};
    const char *const numbers[] = {"old", "new",         "change",     "margin",
                                   "p",   "old_samples", "new_samples"};
    for (size_t i = 0; i < JP_LENGTH(texts); i++)
        jp_grid_text_column(&grid, texts[i]);
    for (size_t i = 0; i < JP_LENGTH(numbers); i++)
        jp_grid_number_column(&grid, numbers[i]);
    for (size_t i = 0; i < diff->rows.count; i++) {
        const struct jp_diff_row *row = &diff->rows.items[i];
        jp_grid_add(&grid, JP_STYLE_PLAIN, row->name);
        jp_grid_add(&grid, JP_STYLE_PLAIN, row->module);
        jp_grid_add(&grid, JP_STYLE_PLAIN, row->tier);
        jp_grid_add(&grid, JP_STYLE_PLAIN, jp_span_of(jp_kind_name(row->kind)));
        jp_grid_add(&grid, JP_STYLE_PLAIN, jp_span_of(verdict_of(row)));
        jp_grid_add(&grid, JP_STYLE_PLAIN, jp_span_of(unit_name(diff)));
        const double values[] = {row->value[JP_OLD], row->value[JP_NEW], row->change, row->margin};
        for (size_t j = 0; j < JP_LENGTH(values); j++)
            jp_grid_format(&grid, JP_STYLE_PLAIN, "%.3f", values[j]);
        jp_grid_format(&grid, JP_STYLE_PLAIN, "%.3g", row->p);
        for (int side = 0; side < JP_SIDES; side++)
            jp_grid_format(&grid, JP_STYLE_PLAIN, "%" PRIu64, row->samples[side]);
    }
    jp_grid_print_csv(&grid, out);
}

static json_t *numbers_json(const struct jp_diff_row *row)
{
    json_t *object = json_object();
    jp_json_set_text(object, "name", row->name);
    jp_json_set(object, "verdict", json_string(verdict_of(row)));
    jp_json_set(object, "old", json_real(row->value[JP_OLD]));
    jp_json_set(object, "new", json_real(row->value[JP_NEW]));
    jp_json_set(object, "change", json_real(row->change));
    jp_json_set(object, "margin", json_real(row->margin));
    jp_json_set(object, "p", json_real(row->p));
    jp_json_set_count(object, "old_samples", row->samples[JP_OLD]);
    jp_json_set_count(object, "new_samples", row->samples[JP_NEW]);
    return object;
}

static json_t *notes_json(char *const *notes, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        jp_json_append(array, jp_json_text(jp_span_of(notes[i])));
    return array;
}

static json_t *side_json(const struct jp_diff *diff, int side)
{
    const struct jp_profile *profile = diff->profiles[side];
    json_t *object = json_object();
    jp_json_set_text(object, "file", jp_diff_file(diff, side));
    jp_json_set_count(object, "samples", diff->whole.samples[side]);
    jp_json_set_count(object, "frames", diff->frames[side]);
    struct jp_quality quality = jp_quality_of(profile);
    struct jp_caveats caveats;
    jp_caveats_make(&caveats, profile, &quality);
    jp_json_set(object, "notes", notes_json(caveats.list.items, caveats.list.count));
    jp_caveats_free(&caveats);
    return object;
}

json_t *jp_diff_json(const struct jp_diff *diff)
{
    json_t *document = json_object();
    for (int side = 0; side < JP_SIDES; side++)
        jp_json_set(document, side_names[side], side_json(diff, side));
    jp_json_set_text(document, "counter", counter_name(diff));
    jp_json_set_text(document, "by", jp_grouping_name(diff->options.grouping));
    jp_json_set(document, "measure", json_string(measure_name(diff)));
    jp_json_set(document, "unit", json_string(unit_name(diff)));
    jp_json_set(document, "total", json_boolean(diff->options.inclusive));
    jp_json_set(document, "notes", notes_json(diff->notes.items, diff->notes.count));
    jp_json_set(document, "whole", numbers_json(&diff->whole));
    json_t *rows = json_array();
    for (size_t i = 0; i < diff->rows.count; i++) {
        const struct jp_diff_row *row = &diff->rows.items[i];
        json_t *object = numbers_json(row);
        jp_json_set_text(object, "module", row->module);
        jp_json_set_text(object, "tier", row->tier);
        jp_json_set(object, "kind", json_string(jp_kind_name(row->kind)));
        jp_json_append(rows, object);
    }
    jp_json_set(document, "rows", rows);
    return document;
}
