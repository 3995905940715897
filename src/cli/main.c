#include "base/progress.h"
#include "cli/command.h"
#include "cli/help.h"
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
    if (jp_span_is(first, "--help") || jp_span_is(first, "-h") || jp_span_is(first, "help")) {
        const struct jp_command *topic = count > 2 ? find_command(words[2]) : NULL;
        if (topic)
            jp_print_command_help(topic, stdout);
        else
            jp_print_help(stdout);
        return 0;
    }
    const struct jp_command *command = find_command(words[1]);
    if (!command) {
        jp_say("unknown command \"%s\" (see jitprof --help)", words[1]);
        return JP_EXIT_USAGE;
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
    if (fflush(stdout) != 0 || ferror(stdout)) {
        jp_say("cannot write to standard output: %s", strerror(errno));
        return JP_EXIT_FAILURE;
    }
    return status;
}
