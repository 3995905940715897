/* Runs the example from a test. */
#ifndef JP_TESTS_MIPS_GUESTS_H
#define JP_TESTS_MIPS_GUESTS_H

#include "support/command.h"

/* A guest's path, quoted for the shell. */
#define GUEST(name) "'" JP_BUILD_DIR "/guests/" name ".elf'"

/* The number after `label` in what `mips --stats` printed. */
static inline double statistic(struct outcome outcome, const char *label)
{
    const char *line = strstr(outcome.err, test_format("%s: ", label));
    require(line, "no '%s' in:\n%s", label, outcome.err);
    return strtod(line + strlen(label) + 1, NULL);
}

#endif
