#include "base/progress.h"
#include "cli/command.h"
#include "cli/help.h"
#include "cli/output.h"
#include "commands.h"
#include "view/text.h"

#define DECLARE(command) extern const struct jp_command command;
#define LIST(command) &(command),
JP_COMMANDS(DECLARE)
const struct jp_command *const jp_commands[] = {JP_COMMANDS(LIST) NULL};

static const struct jp_command *find_command(const char *name)
{
    for (const struct jp_command *const *command = jp_commands; *command; command++)
        if (strcmp((*command)->name, name) == 0)
            return *command;
    return NULL;
}

static int run(int count, char **words)
{
    if (count < 2) {
        jp_print_help(stderr);
        return JP_EXIT_USAGE;
    }
    struct jp_span first = jp_span_of(words[1]);
    if (jp_span_is(first, "--version")) {
        puts("jitprof " JITPROF_VERSION);
        return 0;
    }
    bool wants_help =
        jp_span_is(first, "--help") || jp_span_is(first, "-h") || jp_span_is(first, "help");
    if (wants_help && count == 2) {
        jp_print_help(stdout);
        return 0;
    }
    const char *name = words[wants_help ? 2 : 1];
    const struct jp_command *command = find_command(name);
    if (!command) {
        jp_say("unknown command \"%s\" (see jitprof --help)", name);
        return JP_EXIT_USAGE;
    }
    if (wants_help) {
        jp_print_command_help(command, stdout);
        return 0;
    }
    static struct jp_arguments arguments;
    jp_arguments_parse(&arguments, command, count - 1, words + 1);
    return command->run(&arguments);
}

int main(int count, char **words)
{
    jp_progress_enable();
    int status = run(count, words);
    jp_progress_end();
    return jp_exit_status(status);
}
