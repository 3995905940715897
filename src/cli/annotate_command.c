#include "cli/analysis.h"
#include "cli/output.h"
#include "view/annotation_view.h"
#include "view/caveats.h"
#include "view/grid.h"

#include <unistd.h>

static const struct jp_option annotate_options[] = {
    {"top", 'n', "N", "blocks to show (default: 5 in text, all in JSON; 0 for all)"},
    {"all", 'a', NULL, "list long blocks whole, not only their hot parts"},
    {"bytes", 0, NULL, "show the bytes of each instruction"},
    {"source-dir", 0, "DIR", "look for source files here first"},
    {"format", 'f', "text|json", "how to print the listing"},
    {0},
};

static int print(const struct jp_arguments *arguments, const struct jp_annotator *annotator,
                 struct jp_annotation_view view, const char *name)
{
    struct jp_selection selection;
    struct jp_error error;
    if (jp_select_name(annotator, name, view.counter, &selection, &error) != 0)
        return jp_failure(&error);
    const struct jp_run *run = annotator->profile->runs.items;
    struct jp_sources sources = {.folder = jp_option(arguments, "source-dir"),
                                 .recorded_at =
                                     run->wall_time ? run->wall_time + run->duration : 0};
    view.annotator = annotator;
    view.sources = &sources;
    if (jp_option_choice(arguments, "format") == JP_FORMAT_JSON)
        jp_json_print(jp_annotation_json(&view, &selection), stdout);
    else
        jp_annotation_print(&view, &selection, stdout);
    jp_flush_output();
    fputc('\n', stderr);
    jp_print_caveats(annotator->profile, stderr);
    JP_EACH (path, &sources.changed)
        jp_say("%s is newer than the profile, so its lines may have moved", path->data);
    jp_sources_free(&sources);
    JP_ARRAY_FREE(&selection.blocks);
    return 0;
}

/* A lone operand is the name if it is no file and is not named as one, and the default is there. */
static size_t count_files(const struct jp_arguments *arguments)
{
    const char *lone = arguments->operand_count == 1 ? arguments->operands[0] : NULL;
    if (lone && access(lone, F_OK) != 0 && strcmp(lone, "-") != 0 &&
        !jp_span_ends(jp_span_of(lone), ".jitprof") && access(JP_DEFAULT_FILE, F_OK) == 0)
        return 0;
    return JP_MIN(arguments->operand_count, 1);
}

static int run(const struct jp_arguments *arguments)
{
    if (arguments->operand_count > 2)
        jp_usage_error(arguments, "give one file and one name");
    bool as_json = jp_option_choice(arguments, "format") == JP_FORMAT_JSON;
    struct jp_annotation_view view = {
        .limit = jp_option_integer(arguments, "top", 0, SIZE_MAX, as_json ? 0 : 5),
        .unfolded = jp_option(arguments, "all"),
        .with_bytes = jp_option(arguments, "bytes"),
    };
    struct jp_profile profile = {0};
    struct jp_error error;
    size_t files = count_files(arguments);
    if (jp_load_profile(&profile, arguments, arguments->operands, files, true, &error) != 0)
        return jp_failure(&error);
    struct jp_annotator annotator;
    jp_annotator_init(&annotator, &profile);
    int status = print(arguments, &annotator, view,
                       arguments->operand_count > files ? arguments->operands[files] : NULL);
    jp_annotator_free(&annotator);
    jp_profile_free(&profile);
    return status;
}

const struct jp_command jp_annotate_command = {
    .name = "annotate",
    .summary = "Show guest instructions beside their host code, with samples",
    .usage = "[OPTION...] [FILE] [NAME]",
    .description = "NAME is a function, a block, a guest or host address in hex, or a part of one\n"
                   "function's name. The default is the hottest function in " JP_DEFAULT_FILE ".\n"
                   "The samples of a slow instruction usually land on the one after it.",
    .examples = "jitprof annotate\n"
                "jitprof annotate " JP_DEFAULT_FILE " --top 1 --bytes",
    .options = annotate_options,
    .shared_options = JP_FILTER_OPTIONS,
    .run = run,
};
