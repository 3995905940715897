#include "cli/analysis.h"
#include "cli/output.h"

#include "base/clock.h"
#include "base/progress.h"
#include "view/caveats.h"
#include "view/export.h"
#include "view/text.h"

#include <unistd.h>

/* In the order of the choices. */
enum format {
    FOLDED,
    PPROF,
    FIREFOX,
    PERFMAP
};

static const struct jp_option export_options[] = {
    {"format", 'f', "folded|pprof|firefox|perfmap", "the format to write"},
    {"output", 'o', "FILE", "the file to write, or - for standard output"},
    {"at", 0, "SECONDS", "perfmap: the code at this time (default: the end)"},
    {"pid", 'p', "PID", "perfmap: the process (default: the one most in generated code)"},
    {0},
};

static void refuse_option(const struct jp_arguments *arguments, const char *name)
{
    if (jp_option(arguments, name))
        jp_usage_error(arguments, "--%s does not apply to --format %s", name,
                       jp_option(arguments, "format"));
}

static int export_samples(const struct jp_arguments *arguments, enum format format,
                          struct jp_buffer *out, struct jp_error *error)
{
    refuse_option(arguments, "at");
    refuse_option(arguments, "pid");
    struct jp_profile profile = {0};
    int status = jp_load_profile(&profile, arguments, arguments->operands, arguments->operand_count,
                                 format == PPROF, error);
    if (status)
        return status;
    jp_progress_step("exporting", 0);
    if (format == FOLDED)
        jp_export_folded(&profile, out);
    else if (format == PPROF)
        jp_export_pprof(&profile, out);
    else
        status = jp_export_firefox(&profile, out, error);
    if (status == 0)
        status = jp_write_output(jp_option(arguments, "output"), out, error);
    if (status == 0)
        jp_print_caveats(&profile, stderr);
    jp_profile_free(&profile);
    return status;
}

static void describe_map(const struct jp_occupancy *map)
{
    jp_say("process %u: %s line%s of generated code", map->pid, jp_grouped(map->list.count).text,
           map->list.count == 1 ? "" : "s");
    if (map->ambiguous)
        jp_say("%s of them are named [ambiguous]: the runtime's own map gives several names there, "
               "with no way to tell which held at that time",
               jp_grouped(map->ambiguous).text);
    if (map->late)
        jp_say(
            "%s lines of the runtime's own map arrived later and are left out; if it buffers its "
            "map, some of that code existed already",
            jp_grouped(map->late).text);
}

static struct jp_moment moment_of(const struct jp_arguments *arguments)
{
    for (const struct jp_option *option = jp_analysis_options; option->name; option++)
        refuse_option(arguments, option->name);
    if (arguments->operand_count > 1)
        jp_usage_error(arguments, "a perf map is made from one file");
    double seconds = jp_option_real(arguments, "at", 0, 1e9, 0);
    return (struct jp_moment){.pid = (uint32_t)jp_option_integer(arguments, "pid", 1, INT32_MAX, 0),
                              .time = jp_option(arguments, "at")
                                          ? (uint64_t)(seconds * (double)JP_SECOND + 0.5)
                                          : UINT64_MAX};
}

static int export_map(const struct jp_arguments *arguments, struct jp_buffer *out,
                      struct jp_error *error)
{
    struct jp_moment moment = moment_of(arguments);
    struct jp_input input;
    int status = jp_input_open(
        &input, arguments->operand_count ? arguments->operands[0] : JP_DEFAULT_FILE, error);
    if (status)
        return status;
    struct jp_profile profile = {0};
    struct jp_occupancy map = {0};
    status = jp_profile_add(&profile, &input, &(struct jp_load_options){0}, error);
    if (status == 0 && moment.time != UINT64_MAX && moment.time > profile.runs.items->duration)
        status = jp_fail(error, JITPROF_EINVAL, "%s ends after %s", input.path,
                         jp_duration(profile.runs.items->duration).text);
    if (status == 0)
        status = jp_occupancy_find(&map, &profile, &input, moment, error);
    if (status == 0) {
        jp_export_perfmap(&map, out);
        status = jp_write_output(jp_option(arguments, "output"), out, error);
    }
    if (status == 0) {
        describe_map(&map);
        JP_EACH (note, &profile.notes)
            jp_say("%s", jp_profile_text(&profile, *note).data);
    }
    jp_occupancy_free(&map);
    jp_profile_free(&profile);
    jp_input_close(&input);
    return status;
}

static int run(const struct jp_arguments *arguments)
{
    if (!jp_option(arguments, "format"))
        jp_usage_error(arguments, "choose a format with --format %s", export_options->value);
    enum format format = jp_option_choice(arguments, "format");
    if (strcmp(jp_output_path(arguments, "output"), "-") == 0 && format == PPROF &&
        isatty(STDOUT_FILENO))
        jp_usage_error(arguments, "pprof is binary, and standard output is a terminal");
    struct jp_buffer out = {0};
    struct jp_error error;
    int status = format == PERFMAP ? export_map(arguments, &out, &error)
                                   : export_samples(arguments, format, &out, &error);
    jp_buffer_free(&out);
    return status ? jp_failure(&error) : 0;
}

const struct jp_command jp_export_command = {
    .name = "export",
    .summary = "Write a profile for another tool",
    .usage = "[OPTION...] [FILE...] --format FORMAT -o OUT",
    .description = "folded   stacks for flamegraph.pl, inferno and speedscope\n"
                   "pprof    for pprof, Pyroscope, Parca and speedscope\n"
                   "firefox  for the Firefox Profiler, with categories and markers\n"
                   "perfmap  the generated code at one time, sampled or not",
    .examples = "jitprof export --format pprof -o profile.pb.gz\n"
                "jitprof export --format folded --guest -o -\n"
                "jitprof export --format perfmap --at 0.1 -o perf.map",
    .options = export_options,
    .shared_options = jp_analysis_options,
    .run = run,
};
