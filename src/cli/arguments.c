#include "cli/command.h"

#include "base/must.h"
#include "cli/help.h"
#include "cli/output.h"
#include "view/text.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdarg.h>
#include <strings.h>

/* What getopt_long returns for an option without a letter is this plus its position. */
#define FIRST_CODE 256

struct jp_given_option {
    const struct jp_option *option;
    JP_ARRAY(const char *) values;
};

struct parser {
    JP_ARRAY(struct option) long_options;
    struct jp_buffer letters;
};

void jp_usage_error(const struct jp_arguments *arguments, const char *format, ...)
{
    char text[1024];
    va_list list;
    va_start(list, format);
    vsnprintf(text, sizeof text, format, list);
    va_end(list);
    jp_say("%s (see jitprof %s --help)", text, arguments->command->name);
    exit(JP_EXIT_USAGE);
}

int jp_failure(const struct jp_error *error)
{
    jp_say("%s", error->message);
    return JP_EXIT_FAILURE;
}

static void add_options(struct parser *parser, struct jp_arguments *arguments,
                        const struct jp_option *option)
{
    for (; option && option->name; option++) {
        int code = option->letter ? option->letter : FIRST_CODE + (int)arguments->given.count;
        JP_PUSH(&arguments->given, (struct jp_given_option){.option = option});
        JP_PUSH(&parser->long_options,
                (struct option){option->name, option->value ? required_argument : no_argument, NULL,
                                code});
        if (option->letter)
            jp_put_format(&parser->letters, "%c%s", option->letter, option->value ? ":" : "");
    }
}

/* -1 if the value is none of the choices. */
static int choice_of(const struct jp_given_option *given)
{
    struct jp_span rest = jp_span_of(given->option->value);
    for (int position = 0; rest.size; position++) {
        struct jp_span choice = jp_take_until(&rest, '|');
        if (choice.size == strlen(JP_LAST(&given->values)) &&
            strncasecmp(choice.data, JP_LAST(&given->values), choice.size) == 0)
            return position;
    }
    return -1;
}

static void accept_option(struct jp_arguments *arguments, struct jp_given_option *given)
{
    const struct jp_option *option = given->option;
    if (option == jp_help_options) {
        jp_print_command_help(arguments->command, stdout);
        exit(jp_exit_status(0));
    }
    JP_PUSH(&given->values, option->value ? optarg : "");
    if (option->value && strchr(option->value, '|') && choice_of(given) < 0)
        jp_usage_error(arguments, "--%s takes one of %s, not \"%s\"", option->name, option->value,
                       optarg);
}

void jp_arguments_parse(struct jp_arguments *arguments, const struct jp_command *command, int count,
                        char **words)
{
    static struct parser parser; /* stays reachable, as any option may end the program */
    *arguments = (struct jp_arguments){.command = command};
    jp_put_text(&parser.letters, command->takes_command ? "+:" : ":");
    add_options(&parser, arguments, command->options);
    add_options(&parser, arguments, command->shared_options);
    add_options(&parser, arguments, jp_help_options);
    JP_PUSH(&parser.long_options, (struct option){0});

    const char *letters = jp_buffer_text(&parser.letters);
    for (int code;
         (code = getopt_long(count, words, letters, parser.long_options.items, NULL)) != -1;) {
        if (code == ':')
            jp_usage_error(arguments, "%s needs a value", words[optind - 1]);
        if (code == '?' && optopt && optopt < FIRST_CODE && !strchr(letters, optopt))
            jp_usage_error(arguments, "unknown option -%c", optopt);
        if (code == '?')
            jp_usage_error(arguments, "unknown option %s", words[optind - 1]);
        for (size_t i = 0; i < arguments->given.count; i++)
            if (parser.long_options.items[i].val == code)
                accept_option(arguments, &arguments->given.items[i]);
    }
    arguments->operands = words + optind;
    arguments->operand_count = (size_t)(count - optind);
}

/* NULL unless the option was given. */
static const struct jp_given_option *find_given(const struct jp_arguments *arguments,
                                                const char *name)
{
    JP_EACH (given, &arguments->given)
        if (given->values.count && strcmp(given->option->name, name) == 0)
            return given;
    return NULL;
}

const char *jp_option(const struct jp_arguments *arguments, const char *name)
{
    const struct jp_given_option *given = find_given(arguments, name);
    return given ? JP_LAST(&given->values) : NULL;
}

const char *const *jp_option_values(const struct jp_arguments *arguments, const char *name,
                                    size_t *count)
{
    const struct jp_given_option *given = find_given(arguments, name);
    *count = given ? given->values.count : 0;
    return given ? given->values.items : NULL;
}

unsigned jp_option_choice(const struct jp_arguments *arguments, const char *name)
{
    const struct jp_given_option *given = find_given(arguments, name);
    return given ? (unsigned)choice_of(given) : 0;
}

double jp_option_real(const struct jp_arguments *arguments, const char *name, double least,
                      double most, double fallback)
{
    const char *text = jp_option(arguments, name);
    if (!text)
        return fallback;
    char *end;
    double value = strtod(text, &end);
    if (end == text || *end || !(value >= least && value <= most))
        jp_usage_error(arguments, "--%s takes a number from %.10g to %.10g, not \"%s\"", name,
                       least, most, text);
    return value;
}

uint64_t jp_option_integer(const struct jp_arguments *arguments, const char *name, uint64_t least,
                           uint64_t most, uint64_t fallback)
{
    const char *text = jp_option(arguments, name);
    struct jp_span rest = jp_span_of(text);
    uint64_t value = fallback;
    if (text && (!jp_take_decimal(&rest, &value) || rest.size || value < least || value > most))
        jp_usage_error(arguments,
                       "--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not \"%s\"",
                       name, least, most, text);
    return value;
}

uint64_t jp_option_hex(const struct jp_arguments *arguments, const char *name, uint64_t fallback)
{
    const char *text = jp_option(arguments, name);
    struct jp_span rest = jp_span_of(text);
    uint64_t value = fallback;
    bool is_negative = jp_take_prefix(&rest, "-");
    if (text && (!jp_take_hex(&rest, &value) || rest.size))
        jp_usage_error(arguments, "--%s takes a hexadecimal number, not \"%s\"", name, text);
    return is_negative ? 0 - value : value;
}
