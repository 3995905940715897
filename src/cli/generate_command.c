#include "cli/command.h"
#include "cli/manual.h"

#include <string.h>

static int run(const struct jp_arguments *arguments)
{
    static const struct {
        const char *name;
        void (*print)(FILE *out);
    } kinds[] = {{"man", jp_print_man_page},
                 {"markdown", jp_print_markdown_manual},
                 {"bash", jp_print_bash_completion},
                 {"zsh", jp_print_zsh_completion},
                 {"fish", jp_print_fish_completion}};
    for (size_t i = 0; arguments->operand_count == 1 && i < JP_LENGTH(kinds); i++) {
        if (strcmp(arguments->operands[0], kinds[i].name) == 0) {
            kinds[i].print(stdout);
            return 0;
        }
    }
    jp_usage_error(arguments, "give one of %s", arguments->command->usage);
}

const struct jp_command jp_generate_command = {
    .name = "generate",
    .summary = "Print the manual, or completion for a shell",
    .usage = "man|markdown|bash|zsh|fish",
    .examples = "jitprof generate bash > jitprof.bash",
    .run = run,
};
