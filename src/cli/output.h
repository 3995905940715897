/* The file that a command makes from its inputs. */
#ifndef JP_CLI_OUTPUT_H
#define JP_CLI_OUTPUT_H

#include "base/buffer.h"
#include "cli/command.h"

/* The option's value. It is a usage error if there is none, or if it names one of the inputs. */
const char *jp_output_path(const struct jp_arguments *arguments, const char *option);

/* Replaces the file with `contents`, or leaves it as it was. A path of "-" is standard output. */
int jp_write_output(const char *path, const struct jp_buffer *contents, struct jp_error *error);

#endif
