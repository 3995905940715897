#include "cli/analysis.h"
#include "view/caveats.h"
#include "view/json.h"
#include "view/report.h"

static const struct jp_option report_options[] = {
    {"by", 'b', JP_GROUPINGS, "what a row is (default: function)"},
    {"tree", 0, "callees|callers", "show calls, from the top down or from the hot code up"},
    {"focus", 0, "NAME", "start the tree at functions with this in their name"},
    {"top", 'n', "N", "rows of text to show (default: 25; 0 for all)"},
    {"min-percent", 0, "P", "smallest branch of the tree (default: 0.5 in text, else 0)"},
    {"format", 'f', "text|json|csv", "JSON and CSV have every row, with counts of samples"},
    {0},
};

static int run(const struct jp_arguments *arguments)
{
    bool is_text = jp_option_choice(arguments, "format") == JP_FORMAT_TEXT;
    struct jp_report_options options = {
        .grouping = jp_option_choice(arguments, "by"),
        .top = jp_option_integer(arguments, "top", 0, SIZE_MAX, 25),
        .as_tree = jp_option(arguments, "tree") || jp_option(arguments, "focus"),
        .tree = {jp_option_choice(arguments, "tree"), jp_option(arguments, "focus"),
                 jp_option_real(arguments, "min-percent", 0, 100, is_text ? 0.5 : 0)},
    };
    if (options.top == 0)
        options.top = SIZE_MAX;
    if (options.as_tree && options.grouping != JP_BY_FUNCTION)
        jp_usage_error(arguments, "the tree is by function only");

    struct jp_profile profile = {0};
    struct jp_error error;
    if (jp_load_profile(&profile, arguments, arguments->operands, arguments->operand_count,
                        options.grouping == JP_BY_LINE, &error) != 0)
        return jp_failure(&error);
    switch (jp_option_choice(arguments, "format")) {
    case JP_FORMAT_JSON:
        jp_json_print(jp_report_json(&profile, &options), stdout);
        break;
    case JP_FORMAT_CSV:
        jp_report_csv(&profile, &options, stdout);
        jp_print_caveats(&profile, stderr);
        break;
    default:
        jp_report_text(&profile, &options, stdout);
    }
    jp_profile_free(&profile);
    return 0;
}

const struct jp_command jp_report_command = {
    .name = "report",
    .summary = "Show where the time went",
    .usage = "[OPTION...] [FILE...]",
    .description =
        "Reads " JP_DEFAULT_FILE " unless files are named; several add up by name.\n"
        "\"self\" is time in a row's own code, \"+helpers\" is time in stubs and native code\n"
        "that guest code called, and \"total\" is time with the row anywhere on the stack.",
    .examples = "jitprof report\n"
                "jitprof report --by block --top 10\n"
                "jitprof report --guest --tree callees\n"
                "jitprof report --from 0.1 --to 0.5 --format json",
    .options = report_options,
    .shared_options = jp_analysis_options,
    .run = run,
};
