#include "cli/manual.h"

#include "base/span.h"
#include "cli/analysis.h"
#include "cli/help.h"

static const char general[] =
    "`record` exits with its command's status, or with 127 or 126 if that cannot be run. Other "
    "commands exit with 0, with 1 after a failure, and with 2 after wrong usage. Text has colour "
    "on a "
    "terminal, unless NO_COLOR is set. Temporary files go to TMPDIR.";

static void print_roff(struct jp_span text, FILE *out)
{
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        if ((c == '.' || c == '\'') && (i == 0 || text.data[i - 1] == '\n'))
            fputs("\\&", out);
        if (c == '-' || c == '\\')
            fputs(c == '-' ? "\\-" : "\\e", out);
        else if (c != '`')
            fputc(c, out);
    }
}

static void print_roff_line(const char *before, struct jp_span text, FILE *out)
{
    fputs(before, out);
    print_roff(jp_span_trim(text), out);
    fputc('\n', out);
}

static void print_man_command(const struct jp_command *command, FILE *out)
{
    fprintf(out, ".SS %s\n%s.\n.PP\n.nf\n", command->name, command->summary);
    for (struct jp_span rest = jp_span_of(command->usage); rest.size;) {
        fprintf(out, "\\fBjitprof %s\\fR", command->name);
        print_roff_line(" ", jp_take_until(&rest, '\n'), out);
    }
    fputs(".fi\n", out);
    if (command->description)
        print_roff_line(".PP\n", jp_span_of(command->description), out);
    const struct jp_option *option;
    for (size_t i = 0; (option = jp_command_option(command, i)); i++) {
        fputs(".TP\n\\fB", out);
        if (option->letter)
            fprintf(out, "\\-%c\\fR, \\fB", option->letter);
        fputs("\\-\\-", out);
        print_roff(jp_span_of(option->name), out);
        fprintf(out, "\\fR \\fI%s\\fR\n", option->value ? option->value : "");
        print_roff_line("", jp_span_of(option->help), out);
    }
    print_roff_line(".PP\nExamples:\n.RS\n.nf\n", jp_span_of(command->examples), out);
    fputs(".fi\n.RE\n", out);
}

void jp_print_man_page(FILE *out)
{
    fputs(".TH JITPROF 1 \"\" \"jitprof " JITPROF_VERSION "\"\n.nh\n.ad l\n"
          ".SH NAME\njitprof \\- show where an emulator or JIT spends its time\n"
          ".SH SYNOPSIS\n\\fBjitprof\\fR \\fICOMMAND\\fR [\\fIOPTION\\fR...]\n",
          out);
    print_roff_line(".SH DESCRIPTION\n", jp_span_of(general), out);
    fputs(".SH COMMANDS\n", out);
    for (const struct jp_command *const *command = jp_commands; *command; command++)
        print_man_command(*command, out);
    fputs(".SH SEE ALSO\n\\fBperf\\fR(1), and the pages in share/doc/jitprof/docs.\n", out);
}

/* A bar would end the table's cell. */
static void print_cell(const char *text, FILE *out)
{
    for (; *text; text++)
        fprintf(out, "%s%c", *text == '|' ? "\\" : "", *text);
}

static void print_option_table(const struct jp_option *option, FILE *out)
{
    fputs("\n| Option | Meaning |\n|---|---|\n", out);
    for (; option->name; option++) {
        fputs("| ", out);
        if (option->letter)
            fprintf(out, "`-%c`, ", option->letter);
        fprintf(out, "`--%s%s", option->name, option->value ? " " : "");
        print_cell(option->value ? option->value : "", out);
        fputs("` | ", out);
        print_cell(option->help, out);
        fputs(" |\n", out);
    }
}

static void print_markdown_command(const struct jp_command *command, FILE *out)
{
    fprintf(out, "\n## %s\n\n%s.\n\n```text\n", command->name, command->summary);
    for (struct jp_span rest = jp_span_of(command->usage); rest.size;) {
        struct jp_span form = jp_take_until(&rest, '\n');
        fprintf(out, "jitprof %s %.*s\n", command->name, JP_SPAN_ARGS(form));
    }
    fputs("```\n", out);
    struct jp_span description = jp_span_trim(jp_span_of(command->description));
    if (description.size)
        fprintf(out, "\n%.*s\n", JP_SPAN_ARGS(description));
    if (command->options)
        print_option_table(command->options, out);
    for (const struct jp_option *option = command->shared_options; option && option->name; option++)
        fprintf(out, "%s`--%s`%s", option == command->shared_options ? "\nShared options: " : ", ",
                option->name, option[1].name ? "" : ".\n");
}

void jp_print_markdown_manual(FILE *out)
{
    fprintf(out,
            "# The command line\n\n`jitprof generate markdown` prints this page, and `jitprof "
            "COMMAND --help` adds examples.\n\n%s\n",
            general);
    for (const struct jp_command *const *command = jp_commands; *command; command++)
        print_markdown_command(*command, out);
    fputs("\n## Shared options\n", out);
    print_option_table(jp_analysis_options, out);
}
