#include "cli/analysis.h"
#include "cli/output.h"
#include "view/html.h"
#include "view/text.h"

static const struct jp_option html_options[] = {
    {"output", 'o', "FILE", "the page to write"},
    {"blocks", 0, "N", "list the code of the N hottest blocks (default: 500; 0 for none)"},
    {"source-dir", 0, "DIR", "put the text of source lines in the page; look here first"},
    {0},
};

static int run(const struct jp_arguments *arguments)
{
    const char *output = jp_output_path(arguments, "output");
    size_t blocks = jp_option_integer(arguments, "blocks", 0, 1000000, JP_HTML_BLOCKS);
    struct jp_profile profile = {0};
    struct jp_error error;
    if (jp_load_profile(&profile, arguments, arguments->operands, arguments->operand_count, true,
                        &error) != 0)
        return jp_failure(&error);
    const struct jp_run *first = profile.runs.items;
    struct jp_sources sources = {.folder = jp_option(arguments, "source-dir"),
                                 .recorded_at =
                                     first->wall_time ? first->wall_time + first->duration : 0};
    struct jp_buffer page = {0};
    jp_html_page(&profile, &(struct jp_html_options){blocks, sources.folder ? &sources : NULL},
                 &page);
    JP_EACH (path, &sources.changed)
        jp_say("%s is newer than the profile, so its lines may have moved", path->data);
    int status = jp_write_output(output, &page, &error) ? jp_failure(&error) : 0;
    jp_buffer_free(&page);
    jp_sources_free(&sources);
    jp_profile_free(&profile);
    return status;
}

const struct jp_command jp_html_command = {
    .name = "html",
    .summary = "Write an interactive page that works offline",
    .usage = "[OPTION...] [FILE...] -o OUT",
    .description = "One file with a timeline, a flame graph, a table and annotated code. It holds\n"
                   "the command line, names, and the host and guest code of the listed blocks.",
    .examples = "jitprof html -o profile.html\n"
                "jitprof html " JP_DEFAULT_FILE " --blocks 0 -o profile.html",
    .options = html_options,
    .shared_options = JP_FILTER_OPTIONS,
    .run = run,
};
