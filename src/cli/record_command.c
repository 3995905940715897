#include "cli/analysis.h"

#include "base/clock.h"
#include "cli/counters.h"
#include "cli/output.h"
#include "profile/counters.h"
#include "profile/guest_names.h"
#include "recorder/recorder.h"
#include "view/caveats.h"
#include "view/report.h"

static const struct jp_option record_options[] = {
    {"output", 'o', "FILE", "where to write (default: " JP_DEFAULT_FILE ")"},
    {"frequency", 'F', "HZ", "samples per second of CPU time (default: 1000; at most 50000)"},
    {"event", 'e', "EVENT", "sample this, from `jitprof events`, not CPU time; repeatable"},
    {"period", 'c', "N", "events per sample; once for all events, or once for each"},
    {"stacks", 0, "auto|all|none", "auto leaves them out for events that can come in bursts"},
    {"wall", 0, NULL, "sample wall-clock time, which also shows where threads wait"},
    {"duration", 'd', "SECONDS", "stop after this time, and end a launched command"},
    {"pid", 'p', "PID", "attach to a running process"},
    {"no-runtime-setup", 0, NULL, "do not ask runtimes for names through the environment"},
    {"quiet", 'q', NULL, "print no summary"},
    {0},
};

static struct jp_record_options options_of(const struct jp_arguments *arguments)
{
    struct jp_record_options options = {
        .output = jp_option(arguments, "output") ? jp_option(arguments, "output") : JP_DEFAULT_FILE,
        .command = arguments->operand_count ? arguments->operands : NULL,
        .pid = (uint32_t)jp_option_integer(arguments, "pid", 1, INT32_MAX, 0),
        .duration =
            (uint64_t)(jp_option_real(arguments, "duration", 0.001, 1e9, 0) * (double)JP_SECOND),
        .ask_runtimes = !jp_option(arguments, "no-runtime-setup"),
    };
    if (!options.command == !options.pid)
        jp_usage_error(arguments, options.pid ? "give a command or -p PID, not both"
                                              : "give a command to run, or -p PID");
    jp_protect_inputs(arguments, options.output);
    return options;
}

static void summarise(struct jp_profile *profile, const char *output, struct jp_ending ending)
{
    if (ending.signal && !ending.was_interrupted)
        jp_say("the command was ended by signal %d (%s)", ending.signal, strsignal(ending.signal));
    jp_say("wrote %s (%s); `jitprof report%s%s` shows more", output,
           jp_duration(profile->runs.items->duration).text,
           strcmp(output, JP_DEFAULT_FILE) == 0 ? "" : " ",
           strcmp(output, JP_DEFAULT_FILE) == 0 ? "" : output);
    jp_guest_names_advise(profile);
    jp_profile_lead_with(profile, NULL, NULL);
    jp_report_summary(profile, stderr);
}

static void say_what_never_fired(const struct jp_profile *profile)
{
    JP_EACH (counter, &profile->counters) {
        char *silence = jp_describe_silence(profile, counter);
        if (silence)
            jp_say("%s", silence);
        free(silence);
    }
}

/* A shell stops its script or loop only if its child died of the Ctrl-C. */
static void die_of_interrupt(void)
{
    sigset_t none;
    sigemptyset(&none);
    signal(SIGINT, SIG_DFL);
    raise(SIGINT);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static int run(const struct jp_arguments *arguments)
{
    struct jp_record_options options = options_of(arguments);
    struct jp_profile profile = {0};
    struct jp_ending ending = {0};
    struct jp_error error;
    int status = jp_choose_sampling(arguments, &options.sampling, &error);
    if (status == 0)
        status = jp_apply_symbol_options(arguments, &profile, &options.symbols, &error);
    if (status == 0)
        status = jp_record(&options, &profile, &ending, &error);
    if (status)
        jp_failure(&error);
    else if (!jp_option(arguments, "quiet"))
        summarise(&profile, options.output, ending);
    else
        say_what_never_fired(&profile);
    jp_profile_free(&profile);
    if (ending.was_interrupted)
        die_of_interrupt();
    return status && ending.status == 0 ? JP_EXIT_FAILURE : ending.status;
}

const struct jp_command jp_record_command = {
    .name = "record",
    .summary = "Sample a command or a running process",
    .usage = "[OPTION...] -- COMMAND...\n[OPTION...] -p PID",
    .description =
        "Follows threads, children, and the perf maps and jitdumps that they write. It asks\n"
        "node, CPython, Java, Erlang, Mono, PHP, .NET, Dolphin and dynarmic for those, and\n"
        "needs no root. It exits with the command's status, and prints to standard error.",
    .examples = "jitprof record -- node app.js\n"
                "jitprof record -d 10 --guest-symbols game.map -- ./emulator game.iso\n"
                "jitprof record -e task-clock -e page-faults -c 1 -- node app.js\n"
                "jitprof record -d 5 -p 1234",
    .options = record_options,
    .shared_options = JP_SYMBOL_OPTIONS,
    .takes_command = true,
    .run = run,
};
