/* Runs shell commands from a test. The tool and the programs built beside it come first on PATH. */
#ifndef JP_TESTS_COMMAND_H
#define JP_TESTS_COMMAND_H

#include "support/test.h"

/* The text lives until the test ends. */
struct outcome {
    int status; /* as a shell gives it: 128 plus the number of a fatal signal */
    const char *out, *err;
};

struct outcome run(const char *format, ...) JP_PRINTF(1, 2);

/* The same, but any status other than 0 fails the test and shows the output. */
struct outcome run_ok(const char *format, ...) JP_PRINTF(1, 2);

/* Skips the test, saying so, unless `program` is on PATH. */
void need_program(const char *program);

/* Checks for `status`, and for exactly one line on standard error, which holds `cause`. */
void assert_refused(struct outcome outcome, int status, const char *cause);

#endif
