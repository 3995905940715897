#include "cli/manual.h"

#include "base/span.h"
#include "cli/help.h"

#include <ctype.h>

static bool has_choices(const struct jp_option *option)
{
    return option->value && strchr(option->value, '|');
}

static bool takes_path(const struct jp_option *option)
{
    return option->value && (strstr(option->value, "FILE") || strstr(option->value, "OUT") ||
                             strstr(option->value, "DIR"));
}

/* Leaves out what would end a quoted word in any of the shells. */
static void print_plain(const char *text, FILE *out)
{
    for (; *text; text++)
        if (!strchr("'\\[]:", *text))
            fputc(*text == '|' ? ' ' : *text, out);
}

/* The words, such as "show", of which the first operand must be one. They start the usage lines. */
static bool has_actions(const struct jp_command *command)
{
    return islower((unsigned char)command->usage[0]);
}

static void print_actions(const struct jp_command *command, const char *before, const char *after,
                          FILE *out)
{
    if (!has_actions(command))
        return;
    fputs(before, out);
    for (struct jp_span rest = jp_span_of(command->usage); rest.size;) {
        struct jp_span line = jp_take_until(&rest, '\n');
        for (struct jp_span words = jp_take_word(&line); words.size;) {
            struct jp_span word = jp_take_until(&words, '|');
            fprintf(out, "%.*s ", JP_SPAN_ARGS(word));
        }
    }
    fputs(after, out);
}

static void print_bash_command(const struct jp_command *command, FILE *out)
{
    fprintf(out, "    %s)\n", command->name);
    print_actions(command, "        ((COMP_CWORD != 2)) || words='", "'\n", out);
    fputs("        case $previous in\n", out);
    const struct jp_option *option;
    for (size_t i = 0; (option = jp_command_option(command, i)); i++) {
        if (!has_choices(option))
            continue;
        fprintf(out, "        --%s", option->name);
        if (option->letter)
            fprintf(out, " | -%c", option->letter);
        fputs(") words='", out);
        print_plain(option->value, out);
        fputs("' ;;\n", out);
    }
    fputs("        esac\n        options='--help", out);
    for (size_t i = 0; (option = jp_command_option(command, i)); i++)
        fprintf(out, " --%s", option->name);
    fputs("'\n        ;;\n", out);
}

void jp_print_bash_completion(FILE *out)
{
    fputs("_jitprof() {\n"
          "    local current=$2 previous=$3 words='' options=''\n"
          "    case ${COMP_WORDS[1]} in\n",
          out);
    for (const struct jp_command *const *command = jp_commands; *command; command++)
        print_bash_command(*command, out);
    fputs("    esac\n    [[ $current != -* ]] || words=$options\n    ((COMP_CWORD > 1)) || "
          "words='--help --version",
          out);
    for (const struct jp_command *const *command = jp_commands; *command; command++)
        fprintf(out, " %s", (*command)->name);
    fputs("'\n"
          "    if [[ $previous == -- ]]; then\n"
          "        mapfile -t COMPREPLY < <(compgen -c -- \"$current\")\n"
          "    else\n"
          "        mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n"
          "    fi\n"
          "}\n"
          "complete -o default -F _jitprof jitprof\n",
          out);
}

static void print_zsh_command(const struct jp_command *command, FILE *out)
{
    fprintf(out, "%s)\n    _arguments -S", command->name);
    const struct jp_option *option;
    for (size_t i = 0; (option = jp_command_option(command, i)); i++) {
        if (option->letter)
            fprintf(out, " \\\n        '*'{-%c,--%s}'[", option->letter, option->name);
        else
            fprintf(out, " \\\n        '*--%s[", option->name);
        print_plain(option->help, out);
        fputs(has_choices(option)  ? "]:choice:("
              : takes_path(option) ? "]:file:_files"
              : option->value      ? "]:value: "
                                   : "]",
              out);
        if (has_choices(option))
            print_plain(option->value, out);
        fputs(has_choices(option) ? ")'" : "'", out);
    }
    print_actions(command, " \\\n        '1:action:(", ")'", out);
    fprintf(out, " \\\n        '%s'\n    ;;\n",
            command->takes_command ? "*::command:_normal" : "*:file:_files");
}

void jp_print_zsh_completion(FILE *out)
{
    fputs("#compdef jitprof\nif ((CURRENT == 2)); then\n    local commands=(\n", out);
    for (const struct jp_command *const *command = jp_commands; *command; command++) {
        fprintf(out, "        '%s:", (*command)->name);
        print_plain((*command)->summary, out);
        fputs("'\n", out);
    }
    fputs("    )\n    _describe command commands\n    return\nfi\nshift words\n((CURRENT--))\ncase "
          "$words[1] in\n",
          out);
    for (const struct jp_command *const *command = jp_commands; *command; command++)
        print_zsh_command(*command, out);
    fputs("esac\n", out);
}

static void print_fish_option(const struct jp_command *command, const struct jp_option *option,
                              FILE *out)
{
    fprintf(out, "complete -c jitprof -n '__fish_seen_subcommand_from %s' -l %s", command->name,
            option->name);
    if (option->letter)
        fprintf(out, " -s %c", option->letter);
    fputs(takes_path(option) ? " -r" : option->value ? " -x" : "", out);
    if (has_choices(option)) {
        fputs(" -a '", out);
        print_plain(option->value, out);
        fputc('\'', out);
    }
    fputs(" -d '", out);
    print_plain(option->help, out);
    fputs("'\n", out);
}

void jp_print_fish_completion(FILE *out)
{
    for (const struct jp_command *const *command = jp_commands; *command; command++) {
        fprintf(out, "complete -c jitprof -f -n __fish_use_subcommand -a %s -d '",
                (*command)->name);
        print_plain((*command)->summary, out);
        fputs("'\n", out);
        if (has_actions(*command))
            fprintf(out,
                    "complete -c jitprof -f -n '__fish_is_nth_token 2; and "
                    "__fish_seen_subcommand_from %s'",
                    (*command)->name);
        print_actions(*command, " -a '", "'\n", out);
        const struct jp_option *option;
        for (size_t i = 0; (option = jp_command_option(*command, i)); i++)
            print_fish_option(*command, option, out);
    }
}
