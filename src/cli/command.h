/* A subcommand: NAME_command.c defines `const struct jp_command jp_NAME_command`. Its options are
 * data, from which come the parser, --help, the man page and shell completion. */
#ifndef JP_CLI_COMMAND_H
#define JP_CLI_COMMAND_H

#include "base/array.h"
#include "base/error.h"

enum {
    JP_EXIT_FAILURE = 1,
    JP_EXIT_USAGE = 2
};

/* A list of options ends with {0}. */
struct jp_option {
    const char *name; /* without the dashes */
    char letter;      /* or 0 */
    /* NULL for a flag. Else its value's name, such as "FILE", or choices that the parser enforces,
     * such as "text|json|csv". */
    const char *value;
    const char *help;
};

struct jp_arguments {
    const struct jp_command *command;
    JP_ARRAY(struct jp_given_option) given; /* one for each option that the command has */
    char **operands;                        /* ends with NULL */
    size_t operand_count;
};

struct jp_command {
    const char *name;
    const char *summary;     /* one line */
    const char *usage;       /* what follows the name; one form to a line */
    const char *description; /* optional; lines of at most 80 columns */
    const char *examples;    /* one whole command to a line */
    const struct jp_option *options, *shared_options; /* either may be NULL */
    bool takes_command;                               /* options end at the first operand */
    int (*run)(const struct jp_arguments *arguments); /* returns the exit status */
};

/* Ends with NULL. */
extern const struct jp_command *const jp_commands[];

/* Exits after --help or wrong usage. `words[0]` is the command's name. */
void jp_arguments_parse(struct jp_arguments *arguments, const struct jp_command *command, int count,
                        char **words);

/* The last value given, "" for a flag, or NULL. */
const char *jp_option(const struct jp_arguments *arguments, const char *name);

/* Every value of an option that may be repeated, in order. They live until the program ends. */
const char *const *jp_option_values(const struct jp_arguments *arguments, const char *name,
                                    size_t *count);

/* The position of the choice that was made; 0, the first, by default. */
unsigned jp_option_choice(const struct jp_arguments *arguments, const char *name);

/* These exit with a usage error unless the value is a number in range. A hexadecimal one may have a
 * minus sign, and wraps around. */
double jp_option_real(const struct jp_arguments *arguments, const char *name, double least,
                      double most, double fallback);
uint64_t jp_option_integer(const struct jp_arguments *arguments, const char *name, uint64_t least,
                           uint64_t most, uint64_t fallback);
uint64_t jp_option_hex(const struct jp_arguments *arguments, const char *name, uint64_t fallback);

/* Says one line, and exits with JP_EXIT_USAGE. */
_Noreturn void jp_usage_error(const struct jp_arguments *arguments, const char *format, ...)
    JP_PRINTF(2, 3);

/* Says the error's line, and returns JP_EXIT_FAILURE. */
int jp_failure(const struct jp_error *error);

#endif
