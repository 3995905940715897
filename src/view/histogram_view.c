#include "view/histogram_view.h"

#include "view/caveats.h"
#include "view/cells.h"
#include "view/json.h"
#include "view/report.h"

#include <inttypes.h>
#include <math.h>

#define BARS_WIDTH 24 /* of all together */
#define BAR_WIDTH_LEAST 6

/* What a row says of its code. Addresses are 0 where there are none. */
struct label {
    uint64_t address, guest_pc, offset;
    bool has_guest_pc, has_offset;
    struct jp_span symbol, function, module;
    enum jp_kind kind;
};

static struct label label_of(const struct jp_profile *profile, const struct jp_address_row *row)
{
    const struct jp_place *place = &profile->places.items[row->place];
    const struct jp_function *function = &profile->functions.items[place->function];
    struct label label = {
        .address = row->is_guest ? 0 : row->address,
        .guest_pc = row->is_guest ? row->address : place->guest_pc,
        .has_guest_pc = place->has_guest_pc,
        /* A wide bucket may start before its symbol does. */
        .has_offset = !row->is_guest && place->block != JP_NONE &&
                      place->address - row->address <= place->offset,
        .function = jp_profile_text(profile, function->name),
        .module = jp_profile_text(profile, function->module),
        .kind = function->kind,
    };
    label.symbol = row->is_guest ? label.function : jp_place_symbol(profile, place);
    label.offset = place->offset - (place->address - label.address);
    return label;
}

static void add_hex(struct jp_grid *grid, bool is_known, const char *prefix, uint64_t number)
{
    if (is_known)
        jp_grid_format(grid, JP_STYLE_DIM, "%s%" PRIx64, prefix, number);
    else
        jp_grid_add(grid, JP_STYLE_DIM, (struct jp_span){0});
}

static void add_text_label(struct jp_grid *grid, const struct jp_profile *profile,
                           const struct jp_address_row *row)
{
    struct label label = label_of(profile, row);
    add_hex(grid, label.address, "", label.address);
    add_hex(grid, label.has_guest_pc, "", label.guest_pc);
    struct jp_buffer symbol = {0};
    jp_put_span(&symbol, label.symbol);
    if (label.has_offset)
        jp_put_format(&symbol, "+0x%" PRIx64, label.offset);
    if (!jp_span_equal(label.symbol, label.function))
        jp_put_format(&symbol, " in %.*s", JP_SPAN_ARGS(label.function));
    jp_put_text(&symbol, row->in_kernel ? " [in the kernel]" : "");
    jp_grid_add(grid, jp_kind_style(label.kind), jp_buffer_span(&symbol));
    jp_buffer_free(&symbol);
}

static double largest_share(const struct jp_profile *profile, const struct jp_address_row *row)
{
    double share = 0;
    for (size_t i = 0; i < profile->counters.count; i++)
        if (row->samples[i])
            share =
                fmax(share, (double)row->samples[i] / (double)profile->counters.items[i].samples);
    return share;
}

struct rank {
    double share;
    size_t row;
};

static int compare_ranks(const void *a, const void *b)
{
    const struct rank *first = a, *second = b;
    return first->share != second->share ? JP_ORDER(second->share, first->share)
                                         : JP_ORDER(first->row, second->row);
}

/* Whether each row is shown; for free(). */
static bool *choose_rows(const struct jp_profile *profile, const struct jp_address_rows *rows,
                         size_t count)
{
    struct rank *ranks = jp_alloc(rows->list.count, sizeof *ranks);
    for (size_t i = 0; i < rows->list.count; i++)
        ranks[i] = (struct rank){largest_share(profile, &rows->list.items[i]), i};
    qsort(ranks, rows->list.count, sizeof *ranks, compare_ranks);
    bool *is_shown = jp_alloc(rows->list.count, sizeof *is_shown);
    for (size_t i = 0; i < count; i++)
        is_shown[ranks[i].row] = true;
    free(ranks);
    return is_shown;
}

static void print_table(const struct jp_profile *profile, const struct jp_address_rows *rows,
                        const bool *is_shown, FILE *out)
{
    size_t counters = profile->counters.count;
    uint64_t most[JP_COUNTER_LIMIT] = {0};
    struct jp_grid grid = {0};
    for (size_t i = 0; i < counters; i++) {
        jp_grid_number_column(&grid,
                              jp_profile_text(profile, profile->counters.items[i].name).data);
        jp_grid_number_column(&grid, "");
        jp_grid_text_column(&grid, "");
        JP_EACH (row, &rows->list)
            most[i] = JP_MAX(most[i], row->samples[i]);
    }
    jp_grid_number_column(&grid, "address");
    jp_grid_number_column(&grid, "guest PC");
    jp_grid_text_column(&grid, "symbol");
    JP_EACH (row, &rows->list) {
        if (!is_shown[row - rows->list.items])
            continue;
        for (size_t i = 0; i < counters; i++) {
            const struct jp_profile_counter *counter = &profile->counters.items[i];
            jp_grid_add_amount(&grid, JP_STYLE_BOLD, counter, row->samples[i]);
            jp_grid_add_share(&grid, JP_STYLE_PLAIN, row->samples[i], counter->samples);
            jp_grid_add_bar(&grid, i % 2 ? JP_STYLE_BLUE : JP_STYLE_CYAN, row->samples[i], most[i],
                            JP_MAX(BARS_WIDTH / counters, BAR_WIDTH_LEAST));
        }
        add_text_label(&grid, profile, row);
    }
    jp_grid_print(&grid, out);
}

void jp_histogram_text(const struct jp_profile *profile, const struct jp_address_rows *rows,
                       size_t top, FILE *out)
{
    size_t shown = JP_MIN(top, rows->list.count);
    jp_print_heading(profile, out);
    bool *is_shown = choose_rows(profile, rows, shown);
    print_table(profile, rows, is_shown, out);
    free(is_shown);
    if (shown < rows->list.count)
        fprintf(out, "  and %s more (--top 0 shows all)\n",
                jp_grouped(rows->list.count - shown).text);
    if (shown)
        fputc('\n', out);
    jp_print_caveats(profile, out);
}

void jp_histogram_csv(const struct jp_profile *profile, const struct jp_address_rows *rows,
                      FILE *out)
{
    static const char *const headings[] = {"address",  "guest_pc", "symbol", "offset",
                                           "function", "module",   "mode"};
    struct jp_grid grid = {0};
    for (size_t i = 0; i < JP_LENGTH(headings); i++)
        jp_grid_text_column(&grid, headings[i]);
    JP_EACH (counter, &profile->counters)
        jp_grid_number_column(&grid, jp_profile_text(profile, counter->name).data);
    JP_EACH (row, &rows->list) {
        struct label label = label_of(profile, row);
        add_hex(&grid, label.address, "0x", label.address);
        add_hex(&grid, label.has_guest_pc, "0x", label.guest_pc);
        jp_grid_add(&grid, JP_STYLE_PLAIN, label.symbol);
        add_hex(&grid, label.has_offset, "0x", label.offset);
        jp_grid_add(&grid, JP_STYLE_PLAIN, label.function);
        jp_grid_add(&grid, JP_STYLE_PLAIN, label.module);
        bool in_kernel = row->in_kernel || label.kind == JP_KIND_KERNEL;
        jp_grid_add(&grid, JP_STYLE_PLAIN, jp_span_of(in_kernel ? "kernel" : "user"));
        for (size_t i = 0; i < profile->counters.count; i++)
            jp_grid_format(&grid, JP_STYLE_PLAIN, "%" PRIu64, row->samples[i]);
    }
    jp_grid_print_csv(&grid, out);
}

json_t *jp_histogram_json(const struct jp_profile *profile, const struct jp_address_rows *rows)
{
    json_t *document = jp_profile_json(profile);
    json_t *list = jp_json_add_array(document, "rows");
    JP_EACH (row, &rows->list) {
        struct label label = label_of(profile, row);
        json_t *entry = jp_json_append_object(list);
        if (label.address)
            jp_json_set(entry, "address", jp_json_address(label.address));
        if (label.has_guest_pc)
            jp_json_set(entry, "guest_pc", jp_json_address(label.guest_pc));
        jp_json_set_text(entry, "symbol", label.symbol);
        if (label.has_offset)
            jp_json_set_count(entry, "offset", label.offset);
        jp_json_set_text(entry, "function", label.function);
        jp_json_set_text(entry, "module", label.module);
        jp_json_set_text(entry, "kind", jp_span_of(jp_kind_name(label.kind)));
        jp_json_set(entry, "in_kernel",
                    json_boolean(row->in_kernel || label.kind == JP_KIND_KERNEL));
        json_t *samples = jp_json_add_array(entry, "samples");
        for (size_t i = 0; i < profile->counters.count; i++)
            jp_json_append(samples, json_integer((json_int_t)row->samples[i]));
    }
    return document;
}
