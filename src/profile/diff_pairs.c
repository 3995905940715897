#include "profile/diff_pairs.h"

static int compare_text(struct jp_span a, struct jp_span b)
{
    int order = memcmp(a.data, b.data, JP_MIN(a.size, b.size));
    return order ? order : JP_ORDER(a.size, b.size);
}

static int by_name_and_tier(const struct jp_diff_row *a, const struct jp_diff_row *b)
{
    int order = compare_text(a->name, b->name);
    return order ? order : compare_text(a->tier, b->tier);
}

int jp_diff_row_order(const void *left, const void *right)
{
    const struct jp_diff_row *a = left;
    const struct jp_diff_row *b = right;
    int order = by_name_and_tier(a, b);
    return order ? order : compare_text(a->module, b->module);
}

/* Builds that are compared often have different file names. So if a name has just two rows, one
 * from each side, they are the same row whatever their modules. */
static bool is_lone_pair(const struct jp_diff_row *rows, size_t count, size_t at)
{
    return at + 1 < count && by_name_and_tier(&rows[at], &rows[at + 1]) == 0 &&
           (at + 2 == count || by_name_and_tier(&rows[at], &rows[at + 2]) != 0) &&
           !rows[at].samples[JP_OLD] != !rows[at + 1].samples[JP_OLD];
}

static void pair_equal_rows(struct jp_diff *diff)
{
    JP_SORT(&diff->rows, jp_diff_row_order);
    struct jp_diff_row *rows = diff->rows.items;
    size_t count = diff->rows.count;
    size_t kept = 0;
    for (size_t at = 0; at < count;) {
        struct jp_diff_row row = rows[at];
        bool first_of_name = kept == 0 || by_name_and_tier(&rows[kept - 1], &row) != 0;
        size_t end = first_of_name && is_lone_pair(rows, count, at) ? at + 2 : at + 1;
        while (end < count && jp_diff_row_order(&row, &rows[end]) == 0)
            end++;
        while (++at < end) {
            row.samples[JP_OLD] += rows[at].samples[JP_OLD];
            row.samples[JP_NEW] += rows[at].samples[JP_NEW];
            row.module = rows[at].samples[JP_NEW] ? rows[at].module : row.module;
        }
        rows[kept++] = row;
    }
    diff->rows.count = kept;
}

/* A row that only one side has, and that says where its source is. */
struct stray {
    struct jp_span name, file; /* without directories and position */
    struct jp_diff_row row;
};

/* A script's function ends in its module, and perhaps in a line and a column. */
static bool find_stray_names(struct stray *stray, enum jp_grouping grouping)
{
    struct jp_span name = stray->row.name, module = stray->row.module;
    if ((grouping == JP_BY_MODULE || grouping == JP_BY_LINE) &&
        (jp_span_starts(name, "/") || jp_span_starts(name, "file:"))) {
        stray->name = jp_span_head(name, 0);
        stray->file = jp_span_basename(name);
        return true;
    }
    const char *path = module.size ? memmem(name.data, name.size, module.data, module.size) : NULL;
    if (!path || stray->row.kind != JP_KIND_GUEST)
        return false;
    stray->name = jp_span_head(name, (size_t)(path - name.data));
    stray->file = jp_span_basename(module);
    struct jp_span position = jp_span_after(name, stray->name.size + module.size);
    for (uint64_t number; jp_take_prefix(&position, ":");)
        if (!jp_take_decimal(&position, &number))
            return false;
    return position.size == 0;
}

static int compare_strays(const void *left, const void *right)
{
    const struct stray *a = left, *b = right;
    int order = compare_text(a->name, b->name);
    order = order ? order : compare_text(a->file, b->file);
    return order ? order : compare_text(a->row.tier, b->row.tier);
}

/* The strays have the same names. If a side has several, none says which it was on the other. */
static void add_strays(struct jp_diff *diff, struct jp_profile *names, const struct stray *strays,
                       size_t count)
{
    struct jp_diff_row merged = strays->row;
    uint64_t samples[JP_SIDES] = {0};
    size_t rows[JP_SIDES] = {0};
    for (size_t i = 0; i < count; i++) {
        int side = strays[i].row.samples[JP_NEW] ? JP_NEW : JP_OLD;
        samples[side] += strays[i].row.samples[side];
        rows[side]++;
        merged = side == JP_NEW ? strays[i].row : merged;
    }
    if (!rows[JP_OLD] || !rows[JP_NEW]) {
        for (size_t i = 0; i < count; i++)
            JP_PUSH(&diff->rows, strays[i].row);
        return;
    }
    memcpy(merged.samples, samples, sizeof samples);
    if (count > 2) {
        uint32_t name =
            jp_profile_format(names, "%.*s%.*s (%zu that moved)", JP_SPAN_ARGS(strays->name),
                              JP_SPAN_ARGS(strays->file), JP_MAX(rows[JP_OLD], rows[JP_NEW]));
        merged.name = jp_profile_text(names, name);
    }
    JP_PUSH(&diff->rows, merged);
}

/* An edit moves a function to another line, and a second checkout moves it to another path. */
static void pair_moved_rows(struct jp_diff *diff, struct jp_profile *names)
{
    JP_ARRAY(struct stray) strays = {0};
    size_t kept = 0;
    JP_EACH (row, &diff->rows) {
        struct stray stray = {.row = *row};
        if (!(row->samples[JP_OLD] && row->samples[JP_NEW]) &&
            find_stray_names(&stray, diff->options.grouping))
            JP_PUSH(&strays, stray);
        else
            diff->rows.items[kept++] = *row;
    }
    diff->rows.count = kept;
    JP_SORT(&strays, compare_strays);
    for (size_t first = 0, end = 0; first < strays.count; first = end) {
        while (end < strays.count && compare_strays(&strays.items[first], &strays.items[end]) == 0)
            end++;
        add_strays(diff, names, &strays.items[first], end - first);
    }
    free(strays.items);
}

void jp_diff_pair_rows(struct jp_diff *diff, struct jp_profile *names)
{
    pair_equal_rows(diff);
    pair_moved_rows(diff, names);
}
