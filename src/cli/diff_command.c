#include "cli/analysis.h"
#include "cli/output.h"
#include "view/caveats.h"
#include "view/diff_view.h"
#include "view/grid.h"
#include "view/html.h"

static const struct jp_option diff_options[] = {
    {"by", 'b', JP_GROUPINGS, "what a row is (default: function)"},
    {"measure", 'm', JP_MEASURES, "for the whole run, per frame, or in percent"},
    {"total", 0, NULL, "count a row's callees too"},
    {"threshold", 0, "PERCENT", "fail if a row grew by more than this of the old run"},
    {"top", 'n', "N", "rows of text to show (default: 25; 0 for all)"},
    {"format", 'f', "text|json|csv", "JSON and CSV have every row"},
    {"html", 0, "FILE", "also write an interactive page with both runs"},
    {0},
};

static void print(const struct jp_diff *diff, enum jp_format format, size_t limit)
{
    if (format == JP_FORMAT_JSON) {
        jp_json_print(jp_diff_json(diff), stdout);
        return;
    }
    if (format == JP_FORMAT_CSV)
        jp_diff_print_csv(diff, stdout);
    else
        jp_diff_print_text(diff, limit, stdout);
    jp_flush_output();
    for (int side = 0; side < JP_SIDES; side++) {
        fputs(side == JP_OLD ? "\nold: " : "new: ", stderr);
        jp_print_caveats(diff->profiles[side], stderr);
    }
    for (size_t i = 0; i < diff->notes.count; i++)
        jp_say("%s", diff->notes.items[i]);
}

static int apply_threshold(const struct jp_diff *diff, double threshold)
{
    int status = 0;
    double widest = 0;
    for (size_t i = 0; i <= diff->rows.count; i++) {
        const struct jp_diff_row *row = i < diff->rows.count ? &diff->rows.items[i] : &diff->whole;
        widest = JP_MAX(widest, jp_diff_percent(diff, row->margin));
        double growth = jp_diff_percent(diff, row->change);
        if (row->significant && growth > threshold) {
            jp_say("%.*s grew by %.1f%% of the old run, above the threshold of %g%%",
                   JP_SPAN_ARGS(row->name), growth, threshold);
            status = JP_EXIT_FAILURE;
        }
    }
    if (status == 0 && threshold > 0 && widest > threshold)
        jp_say("there are too few samples to see every change of %g%%: the noise reaches %.1f%%; "
               "record for longer, or at a higher rate",
               threshold, widest);
    return status;
}

static int write_page(const char *path, const struct jp_diff *diff, struct jp_profile *profiles)
{
    struct jp_buffer page = {0};
    struct jp_error error;
    jp_html_diff_page(diff, profiles, &(struct jp_html_options){.blocks = JP_HTML_BLOCKS}, &page);
    int status = jp_write_output(path, &page, &error) ? jp_failure(&error) : 0;
    jp_buffer_free(&page);
    return status;
}

static int run(const struct jp_arguments *arguments)
{
    if (arguments->operand_count != JP_SIDES)
        jp_usage_error(arguments, "give two files, the old and the new");
    struct jp_diff_options options = {.grouping = jp_option_choice(arguments, "by"),
                                      .measure = jp_option_choice(arguments, "measure"),
                                      .inclusive = jp_option(arguments, "total"),
                                      .counter = jp_option(arguments, "event")};
    double threshold = jp_option_real(arguments, "threshold", 0, 1e6, 0);
    size_t limit = jp_option_integer(arguments, "top", 0, SIZE_MAX, 25);
    const char *page = jp_option(arguments, "html") ? jp_output_path(arguments, "html") : NULL;
    if (page && strcmp(page, "-") == 0)
        jp_usage_error(arguments, "--html needs a file, since the comparison is printed too");

    struct jp_profile profiles[JP_SIDES] = {0};
    struct jp_diff diff;
    struct jp_error error;
    int loaded = 0;
    while (loaded < JP_SIDES &&
           jp_load_profile(&profiles[loaded], arguments, &arguments->operands[loaded], 1,
                           page || options.grouping == JP_BY_LINE, &error) == 0)
        loaded++;
    int status;
    if (loaded < JP_SIDES ||
        jp_diff_make(&diff, &profiles[JP_OLD], &profiles[JP_NEW], &options, &error) != 0) {
        status = jp_failure(&error);
    } else {
        /* First, since a reader that closes the pipe ends us. */
        status = page ? write_page(page, &diff, profiles) : 0;
        print(&diff, jp_option_choice(arguments, "format"), limit);
        if (jp_option(arguments, "threshold") && apply_threshold(&diff, threshold) != 0)
            status = JP_EXIT_FAILURE;
        jp_diff_free(&diff);
    }
    while (loaded-- > 0)
        jp_profile_free(&profiles[loaded]);
    return status;
}

const struct jp_command jp_diff_command = {
    .name = "diff",
    .summary = "Show what changed between two runs",
    .usage = "[OPTION...] OLD NEW",
    .description =
        "A change that sampling alone could explain is marked as noise, and never passes\n"
        "the threshold. A change that passes it makes the exit status 1.",
    .examples = "jitprof diff old.jitprof new.jitprof\n"
                "jitprof diff old.jitprof new.jitprof --html diff.html\n"
                "jitprof diff old.jitprof new.jitprof --measure share --threshold 5",
    .options = diff_options,
    .shared_options = jp_analysis_options,
    .run = run,
};
