/* The samples in the manual's pages. A page is named from the project's root, as "docs/stacks.md".
 */
#ifndef JP_TESTS_MANUAL_H
#define JP_TESTS_MANUAL_H

#include "support/command.h"

/* All of the page's fenced blocks in `language`, one after the other; there must be some. */
const char *manual_samples(const char *page, const char *language);

/* Runs the page's `sh` blocks, in order, in the working directory. Every command must succeed. */
struct outcome run_manual_commands(const char *page);

#endif
