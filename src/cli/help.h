/* The text of --help, from the commands' own descriptions. */
#ifndef JP_CLI_HELP_H
#define JP_CLI_HELP_H

#include "cli/command.h"

#include <stdio.h>

/* What every command takes. */
extern const struct jp_option jp_help_options[];

/* The command's own options, then those that it shares, then NULL. */
const struct jp_option *jp_command_option(const struct jp_command *command, size_t index);

void jp_print_help(FILE *out);
void jp_print_command_help(const struct jp_command *command, FILE *out);

#endif
