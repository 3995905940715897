/* All that the tool does with an input once it is open. */
#ifndef JP_TESTS_FUZZ_VIEWS_H
#define JP_TESTS_FUZZ_VIEWS_H

#include "import/input.h"

/* Loads the input, checks that the counts add up, and shows it in the views that `choice` picks.
 * True if it has samples. */
bool fuzz_view_input(struct jp_input *input, uint64_t choice);

/* The same for a file with these contents, in whatever format they are. */
bool fuzz_view_file(struct jp_span contents);

#endif
