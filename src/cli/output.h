/* What a command makes from its inputs: a file, or standard output. */
#ifndef JP_CLI_OUTPUT_H
#define JP_CLI_OUTPUT_H

#include "base/buffer.h"
#include "cli/command.h"

#include <sys/stat.h>

/* Whether `output` names the regular file that has this status. */
bool jp_would_overwrite(const struct stat *input, const char *output);

/* It is a usage error if `output` is one of the symbol files; for the second, or an operand. */
void jp_protect_symbol_files(const struct jp_arguments *arguments, const char *output);
void jp_protect_inputs(const struct jp_arguments *arguments, const char *output);

/* The option's value. It is a usage error if there is none, or if it names one of the inputs. */
const char *jp_output_path(const struct jp_arguments *arguments, const char *option);

/* Replaces the file with `contents`, or leaves it as it was. A path of "-" is standard output. */
int jp_write_output(const char *path, const struct jp_buffer *contents, struct jp_error *error);

/* Flushes standard output, and keeps the cause of a failure for jp_exit_status. */
void jp_flush_output(void);

/* `status`, unless standard output could not be written, which it then says. */
int jp_exit_status(int status);

#endif
