#include "base/file.h"
#include "base/must.h"
#include "base/replacement.h"
#include "cli/warm_from.h"
#include "view/warm_list.h"
#include "warmstart/commit.h"
#include "warmstart/ryujinx.h"

#include <inttypes.h>
#include <unistd.h>

static const struct jp_option warm_options[] = {
    {"output", 'o', "FILE", "the file to write; all but show need it"},
    {"format", 'f', "text|json|csv", "show: JSON and CSV have every entry"},
    {"top", 'n', "N", "show: entries in text (default: 25; 0 for all)"},
    {"module", 0, "NAME", "from, import: put every entry in this module"},
    {"base", 0, "MODULE=HEX", "from, import, export: where it lies; repeatable"},
    {"mode", 0, "[ARCH=]N", "from: the CPU mode (default: 0); repeatable"},
    {"ryujinx", 0, "1866|5518|7007|7010|7031", "export: the version (default: as imported)"},
    {0},
};

struct job {
    const struct jp_arguments *arguments;
    char *const *files;
    size_t file_count;
    const char *output;
    struct jp_warm_profile profile;
    struct jp_error error;
};

static void suggest_another_way(struct jp_span file, const char *path, struct jp_error *error)
{
    char *backup = jp_format("%s.bak", path);
    struct jp_buffer bytes = {0};
    if (jp_ryujinx_has_magic(file))
        jp_error_set(error, error->status, "%s is Ryujinx's; use `jitprof warm import`", path);
    else if (jp_warm_fetch(backup, &bytes, NULL) == 0)
        jp_error_set(error, error->status, "%s; the backup %s is whole", error->message, backup);
    jp_buffer_free(&bytes);
    free(backup);
}

static int read_profiles(struct job *job)
{
    int status = 0;
    for (size_t i = 0; !status && i < job->file_count; i++) {
        struct jp_buffer bytes = {0};
        status = jp_read_file(job->files[i], JP_WARM_FILE_LIMIT, &bytes, &job->error);
        if (!status)
            status =
                jp_warm_decode(jp_buffer_span(&bytes), job->files[i], &job->profile, &job->error);
        if (status)
            suggest_another_way(jp_buffer_span(&bytes), job->files[i], &job->error);
        jp_buffer_free(&bytes);
    }
    return status;
}

/* Applies --base, and returns whether each module got one; for free(). */
static bool *set_bases(struct job *job)
{
    size_t count, modules = job->profile.bases.count;
    const char *const *values = jp_option_values(job->arguments, "base", &count);
    bool *given = jp_alloc(modules, sizeof *given);
    for (size_t i = 0; i < count; i++) {
        const char *sign = strrchr(values[i], '=');
        struct jp_span name = {values[i], sign ? (size_t)(sign - values[i]) : 0};
        struct jp_span number = jp_span_of(sign ? sign + 1 : NULL);
        uint64_t base;
        if (!name.size || !jp_take_hex(&number, &base) || number.size)
            jp_usage_error(job->arguments, "--base wants MODULE=HEX, not \"%s\"", values[i]);
        uint32_t id = jp_warm_intern_module(&job->profile, name, 0);
        if (id >= modules)
            jp_usage_error(job->arguments, "no entry is in the module \"%.*s\"",
                           JP_SPAN_ARGS(name));
        job->profile.bases.items[id] = base;
        given[id] = true;
    }
    return given;
}

/* Turns the addresses of new entries into offsets, where --base allows it. */
static void anchor_entries(struct job *job)
{
    bool *given = set_bases(job);
    size_t fixed = 0;
    JP_EACH (entry, &job->profile.entries) {
        uint64_t base = job->profile.bases.items[entry->module];
        if (given[entry->module] && entry->offset >= base) {
            entry->offset -= base;
            entry->flags &= (uint8_t)~JP_WARM_ABSOLUTE;
        } else {
            fixed++;
        }
    }
    free(given);
    if (fixed)
        jp_say("entries at a fixed address, which only hold if the next run loads the code there: "
               "%s (see --base)",
               jp_grouped(fixed).text);
}

static int refuse_output(struct job *job, const struct jp_error *why)
{
    return jp_fail(&job->error, why->status, "%s; it is left as it is", why->message);
}

/* Calls `make` under the output's lock, since a running host may save to it, and it may be one of
 * the inputs. */
static int write_profile(struct job *job, int (*make)(struct job *))
{
    struct jp_warm_files files;
    struct jp_warm_commit commit = {0};
    struct jp_warm_load old = {0};
    int status = jp_warm_files_init(&files, job->output, &job->error);
    if (!status)
        status = jp_warm_commit_begin(&commit, &files, false, &job->error);
    if (!status && jp_warm_fetch(files.main, &old.bytes, &old.main) &&
        old.main.status != JITPROF_ENOENT)
        status = refuse_output(job, &old.main);
    if (!status)
        status = make(job);
    if (!status)
        status = jp_warm_commit(&commit, &old, &job->profile, &job->error);
    if (!status)
        jp_say("entries in %s: %s", job->output, jp_grouped(job->profile.entries.count).text);
    jp_warm_commit_end(&commit);
    jp_warm_load_free(&old);
    jp_warm_files_free(&files);
    return status;
}

static int show(struct job *job)
{
    size_t top = jp_option_integer(job->arguments, "top", 0, SIZE_MAX, 25);
    int status = read_profiles(job);
    if (!status)
        jp_warm_list(&job->profile, jp_option_choice(job->arguments, "format"),
                     top ? top : SIZE_MAX, stdout);
    return status;
}

static int merge(struct job *job)
{
    int status = read_profiles(job);
    jp_must(status || jp_warm_combine(&job->profile, false));
    if (!status && job->profile.entries.count > JP_WARM_ENTRY_LIMIT)
        jp_say("a profile holds the best %s entries only", jp_grouped(JP_WARM_ENTRY_LIMIT).text);
    return status;
}

static int from(struct job *job)
{
    int status = jp_warm_from_recordings(job->arguments, job->files, job->file_count, &job->profile,
                                         &job->error);
    if (!status)
        anchor_entries(job);
    return status;
}

static int read_ryujinx(const char *path, const char *module, struct jp_warm_profile *profile,
                        struct jp_error *error)
{
    struct jp_buffer bytes = {0};
    int status = jp_read_file(path, JP_WARM_FILE_LIMIT, &bytes, error);
    if (!status)
        status =
            jp_ryujinx_decode(jp_buffer_span(&bytes), path, jp_span_of(module), profile, error);
    jp_buffer_free(&bytes);
    return status;
}

static int import(struct job *job)
{
    int status = read_ryujinx(job->files[0], jp_option(job->arguments, "module"), &job->profile,
                              &job->error);
    if (status)
        return status;
    uint32_t version = job->profile.ryujinx_version;
    if (!jp_ryujinx_is_known(version))
        jp_say("version %" PRIu32
               " is unknown; its layout fits, and its addresses are taken as they are",
               version);
    if (version == JP_RYUJINX_OLD_VERSION)
        jp_say("addresses of version %" PRIu32 " move up by %#x, as they do in Ryujinx", version,
               JP_RYUJINX_SHIFT);
    size_t count = job->profile.entries.count;
    jp_must(jp_warm_combine(&job->profile, false));
    if (job->profile.entries.count < count)
        jp_say("repeated entries, joined to the first: %s",
               jp_grouped(count - job->profile.entries.count).text);
    anchor_entries(job);
    return 0;
}

/* Only a whole Ryujinx profile of a known version is replaced. */
static int check_export_target(struct job *job)
{
    struct stat about;
    if (stat(job->output, &about) != 0 || !S_ISREG(about.st_mode) || about.st_size == 0)
        return 0;
    struct jp_warm_profile old = {0};
    struct jp_error why;
    int status = read_ryujinx(job->output, NULL, &old, &why);
    if (!status && !jp_ryujinx_is_known(old.ryujinx_version))
        status = jp_fail(&why, JITPROF_ENEWER, "%s has the unknown version %" PRIu32, job->output,
                         old.ryujinx_version);
    jp_warm_profile_free(&old);
    return status ? refuse_output(job, &why) : 0;
}

static void tell_bases(struct job *job)
{
    bool *told = set_bases(job);
    JP_EACH (entry, &job->profile.entries) {
        if (entry->flags & JP_WARM_ABSOLUTE || told[entry->module])
            continue;
        told[entry->module] = true;
        jp_say("%s is placed at 0x%" PRIx64 ", where it last lay (see --base)",
               jp_strings_get(&job->profile.names, entry->module).data,
               job->profile.bases.items[entry->module]);
    }
    free(told);
}

static int write_bytes(struct job *job, struct jp_span bytes)
{
    struct jp_replacement file;
    int status = jp_replacement_open(&file, job->output, 0666, &job->error);
    if (status)
        return status;
    if (jp_write_all(file.fd, bytes) && (!file.temporary || fsync(file.fd) == 0))
        status = jp_replacement_commit(&file, &job->error);
    else
        status = jp_fail_errno(&job->error, "cannot write %s", job->output);
    jp_replacement_close(&file);
    return status;
}

static int export(struct job *job)
{
    int status = read_profiles(job);
    if (status || (status = check_export_target(job)))
        return status;
    const char *chosen = jp_option(job->arguments, "ryujinx");
    uint32_t version =
        chosen ? (uint32_t)strtoul(chosen, NULL, 10) : jp_ryujinx_best_version(&job->profile);
    tell_bases(job);
    struct jp_buffer bytes = {0};
    struct jp_ryujinx_losses losses = jp_ryujinx_encode(&job->profile, version, &bytes);
    jp_must(!bytes.failed);
    status = write_bytes(job, jp_buffer_span(&bytes));
    jp_buffer_free(&bytes);
    if (status)
        return status;
    if (losses.repeated)
        jp_say("left out, since a better entry has the same address: %s",
               jp_grouped(losses.repeated).text);
    if (losses.crashed)
        jp_say("left out, since they crashed and this version has no blacklist: %s",
               jp_grouped(losses.crashed).text);
    jp_say("entries in %s, of version %" PRIu32 ": %s", job->output, version,
           jp_grouped(job->profile.entries.count - losses.repeated - losses.crashed).text);
    return 0;
}

static const struct action {
    const char *name;
    const char *options[5];
    bool takes_many_files;
    bool makes_profile; /* `run` fills in the job's, which then goes to the output */
    int (*run)(struct job *job);
} actions[] = {
    {"show", {"format", "top"}, false, false, show},
    {"merge", {"output"}, true, true, merge},
    {"from", {"output", "module", "base", "mode"}, true, true, from},
    {"import", {"output", "module", "base"}, false, true, import},
    {"export", {"output", "base", "ryujinx"}, false, false, export},
};

static bool takes_option(const struct action *action, const char *name)
{
    for (const char *const *option = action->options; *option; option++)
        if (strcmp(*option, name) == 0)
            return true;
    return false;
}

static const struct action *action_of(const struct jp_arguments *arguments)
{
    for (size_t i = 0; arguments->operand_count && i < JP_LENGTH(actions); i++)
        if (strcmp(actions[i].name, arguments->operands[0]) == 0)
            return &actions[i];
    jp_usage_error(arguments, "the first word must be show, merge, from, import or export");
}

static void check_usage(const struct jp_arguments *arguments, const struct action *action)
{
    for (const struct jp_option *option = warm_options; option->name; option++)
        if (jp_option(arguments, option->name) && !takes_option(action, option->name))
            jp_usage_error(arguments, "%s does not take --%s", action->name, option->name);
    if (arguments->operand_count < 2)
        jp_usage_error(arguments, "%s needs a file to read", action->name);
    if (arguments->operand_count > 2 && !action->takes_many_files)
        jp_usage_error(arguments, "%s reads one file only", action->name);
    if (takes_option(action, "output") && !jp_option(arguments, "output"))
        jp_usage_error(arguments, "%s needs -o FILE", action->name);
    if (jp_span_is(jp_span_of(jp_option(arguments, "output")), "-"))
        jp_usage_error(arguments, "%s writes a file, not standard output", action->name);
    if (jp_span_of(jp_option(arguments, "module")).size > JP_WARM_NAME_LIMIT)
        jp_usage_error(arguments, "a module's name has at most %d bytes", JP_WARM_NAME_LIMIT);
}

static int run(const struct jp_arguments *arguments)
{
    const struct action *action = action_of(arguments);
    check_usage(arguments, action);
    struct job job = {.arguments = arguments,
                      .files = arguments->operands + 1,
                      .file_count = arguments->operand_count - 1,
                      .output = jp_option(arguments, "output")};
    int status = action->makes_profile ? write_profile(&job, action->run) : action->run(&job);
    jp_warm_profile_free(&job.profile);
    return status ? jp_failure(&job.error) : 0;
}

const struct jp_command jp_warm_command = {
    .name = "warm",
    .summary = "Show, merge and convert warm-start profiles",
    .usage = "show [OPTION...] FILE\n"
             "merge -o OUT FILE...\n"
             "from [OPTION...] RECORDING... -o OUT\n"
             "import [OPTION...] RYUJINX.info -o OUT\n"
             "export [OPTION...] FILE -o RYUJINX.info",
    .description =
        "A warm-start profile lists the guest functions to translate at the next start.\n"
        "\"from\" ranks blocks by the time sampled in them. A profile at OUT is replaced,\n"
        "and kept as OUT.bak; a damaged, newer or unrelated file there is left alone.",
    .examples = "jitprof warm from profile.jitprof -o game.warm\n"
                "jitprof warm show game.warm --top 10\n"
                "jitprof warm export game.warm -o game.info\n"
                "jitprof warm import game.info -o ryujinx.warm\n"
                "jitprof warm merge -o all.warm game.warm ryujinx.warm",
    .options = warm_options,
    .run = run,
};
