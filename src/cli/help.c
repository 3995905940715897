#include "cli/help.h"

#include "base/span.h"

enum {
    HELP_COLUMN = 28
};

const struct jp_option jp_help_options[] = {{"help", 'h', NULL, "show this help"}, {0}};

const struct jp_option *jp_command_option(const struct jp_command *command, size_t index)
{
    const struct jp_option *lists[] = {command->options, command->shared_options};
    for (size_t i = 0; i < JP_LENGTH(lists); i++)
        for (const struct jp_option *option = lists[i]; option && option->name; option++)
            if (index-- == 0)
                return option;
    return NULL;
}

void jp_print_help(FILE *out)
{
    fputs("jitprof shows where an emulator or JIT spends its time, in terms of the guest program.\n"
          "\n"
          "Usage: jitprof COMMAND [OPTION...]\n"
          "       jitprof COMMAND --help\n"
          "       jitprof --version\n"
          "\n"
          "Commands:\n",
          out);
    for (const struct jp_command *const *command = jp_commands; *command; command++)
        fprintf(out, "  %-11s %s\n", (*command)->name, (*command)->summary);
    fputs("\nExample:\n  jitprof record -- node app.js && jitprof report\n", out);
}

static void print_options(const struct jp_option *option, FILE *out)
{
    for (; option && option->name; option++) {
        int width =
            option->letter ? fprintf(out, "  -%c, ", option->letter) : fprintf(out, "      ");
        width += fprintf(out, "--%s%s%s", option->name, option->value ? " " : "",
                         option->value ? option->value : "");
        if (width > HELP_COLUMN - 2) {
            fputc('\n', out);
            width = 0;
        }
        fprintf(out, "%*s%s\n", HELP_COLUMN - width, "", option->help);
    }
}

void jp_print_command_help(const struct jp_command *command, FILE *out)
{
    fprintf(out, "%s\n\n", command->summary);
    const char *lead = "Usage:";
    for (struct jp_span rest = jp_span_of(command->usage); rest.size; lead = "") {
        struct jp_span form = jp_take_until(&rest, '\n');
        fprintf(out, "%-6s jitprof %s %.*s\n", lead, command->name, JP_SPAN_ARGS(form));
    }
    if (command->description) {
        struct jp_span description = jp_span_trim(jp_span_of(command->description));
        fprintf(out, "\n%.*s\n", JP_SPAN_ARGS(description));
    }
    fputs("\nOptions:\n", out);
    print_options(command->options, out);
    print_options(command->shared_options, out);
    print_options(jp_help_options, out);
    fputs("\nExamples:\n", out);
    for (struct jp_span rest = jp_span_of(command->examples); rest.size;) {
        struct jp_span example = jp_take_until(&rest, '\n');
        fprintf(out, "  %.*s\n", JP_SPAN_ARGS(example));
    }
}
