#include "cli/analysis.h"
#include "cli/output.h"
#include "profile/guest_names.h"
#include "profile/standalone.h"
#include "view/caveats.h"
#include "view/text.h"

#include <unistd.h>

static const struct jp_option import_options[] = {
    {"output", 'o', "FILE", "write the recording here (default: " JP_DEFAULT_FILE ")"},
    {0},
};

/* A recording may replace itself, since it loses nothing that a report shows. */
static bool would_replace_source(const struct jp_input *input, const char *output)
{
    struct stat source;
    return input->format != &jp_recording_format && fstat(input->fd, &source) == 0 &&
           jp_would_overwrite(&source, output);
}

static int convert(struct jp_profile *profile, struct jp_input *input,
                   const struct jp_load_options *options, const char *path, struct jp_error *error)
{
    if (would_replace_source(input, path))
        return jp_fail(error, JITPROF_EINVAL, "%s is the input; choose another name with -o", path);
    struct jp_replacement output;
    int status = jp_replacement_open(&output, path, 0600, error);
    if (status)
        return status;
    status = isatty(output.fd) ? jp_fail(error, JITPROF_EINVAL,
                                         "%s is a terminal, and a recording is not text", path)
                               : jp_write_standalone(profile, input, options, &output, error);
    jp_replacement_close(&output);
    return status;
}

static int run(const struct jp_arguments *arguments)
{
    if (arguments->operand_count != 1)
        jp_usage_error(arguments, "name one file to import");
    const char *path = jp_option(arguments, "output");
    path = !path ? JP_DEFAULT_FILE : strcmp(path, "-") == 0 ? "/dev/stdout" : path;

    jp_protect_symbol_files(arguments, path);

    struct jp_profile profile = {0};
    struct jp_load_options options = {0};
    struct jp_input input;
    struct jp_error error;
    int status = jp_apply_symbol_options(arguments, &profile, &options, &error);
    if (status == 0)
        status = jp_input_open(&input, arguments->operands[0], &error);
    if (status == 0) {
        status = convert(&profile, &input, &options, path, &error);
        jp_input_close(&input);
    }
    if (status == 0) {
        jp_guest_names_advise(&profile);
        jp_say("wrote %s", path);
        jp_print_caveats(&profile, stderr);
    }
    jp_profile_free(&profile);
    return status ? jp_failure(&error) : 0;
}

const struct jp_command jp_import_command = {
    .name = "import",
    .summary = "Make a recording that stands alone, from perf.data or another input",
    .usage = "[OPTION...] FILE",
    .description =
        "FILE is a perf.data file, a reicast profile, or a recording that a program made\n"
        "of itself; - is standard input. The result holds all the names that its samples\n"
        "need, so it reads the same without the binaries, jitdumps and perf maps.",
    .examples = "jitprof import perf.data -o game.jitprof",
    .options = import_options,
    .shared_options = JP_SYMBOL_OPTIONS,
    .run = run,
};
