#include "cli/analysis.h"
#include "view/caveats.h"
#include "view/grid.h"
#include "view/histogram_view.h"
#include "view/json.h"

static const struct jp_option histogram_options[] = {
    {"by", 'b', "host|guest", "which address a row stands for (default: host)"},
    {"bucket", 0, "BYTES", "bytes of code in a row (default: 1)"},
    {"sort", 0, "count|address", "the order of the rows (default: count)"},
    {"focus", 0, "NAME", "keep functions and blocks with this in their name"},
    {"top", 'n', "N", "rows of text (default: 25, or all by address; 0 for all)"},
    {"format", 'f', "text|json|csv", "JSON and CSV have every row, with counts of samples"},
    {0},
};

static void print(const struct jp_profile *profile, const struct jp_address_rows *rows,
                  enum jp_format format, size_t top)
{
    if (format == JP_FORMAT_TEXT) {
        jp_histogram_text(profile, rows, top ? top : SIZE_MAX, stdout);
    } else if (format == JP_FORMAT_JSON) {
        jp_json_print(jp_histogram_json(profile, rows), stdout);
    } else {
        jp_histogram_csv(profile, rows, stdout);
        jp_print_caveats(profile, stderr);
    }
}

static int run(const struct jp_arguments *arguments)
{
    if (arguments->operand_count > 1)
        jp_usage_error(arguments, "give one file: addresses differ from run to run");
    struct jp_address_options options = {
        .bucket_size = jp_option_integer(arguments, "bucket", 1, UINT32_MAX, 1),
        .by_guest = jp_option_choice(arguments, "by"),
        .in_order = jp_option_choice(arguments, "sort"),
        .focus = jp_option(arguments, "focus"),
    };
    size_t top = jp_option_integer(arguments, "top", 0, SIZE_MAX, options.in_order ? 0 : 25);
    struct jp_profile profile = {0};
    struct jp_error error;
    if (jp_load_profile(&profile, arguments, arguments->operands, arguments->operand_count, false,
                        &error) != 0)
        return jp_failure(&error);
    struct jp_address_rows rows;
    jp_address_rows_make(&rows, &profile, &options);
    bool is_empty = options.focus && rows.list.count == 0;
    if (is_empty)
        jp_say("no sampled function or block has \"%s\" in its name", options.focus);
    else
        print(&profile, &rows, jp_option_choice(arguments, "format"), top);
    free(rows.list.items);
    jp_profile_free(&profile);
    return is_empty ? JP_EXIT_FAILURE : 0;
}

const struct jp_command jp_histogram_command = {
    .name = "histogram",
    .summary = "Show the addresses at which each event happened",
    .usage = "[OPTION...] [FILE]",
    .description = "A row is an address, with its symbol and guest PC, and a column is an event.\n"
                   "An address that several blocks had in turn is a row for each. A \"~\" marks\n"
                   "the scaled count of a counter that ran for only part of the time.",
    .examples = "jitprof histogram\n"
                "jitprof histogram --by guest --top 10\n"
                "jitprof histogram --bucket 16 --sort address --format csv",
    .options = histogram_options,
    .shared_options = JP_FILTER_OPTIONS,
    .run = run,
};
