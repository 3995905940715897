/* What the tests of guest symbols share. */
#ifndef JP_TESTS_GUEST_CHECKS_H
#define JP_TESTS_GUEST_CHECKS_H

#include "support/command.h"
#include "symbols/guest_symbols.h"

/* Fails the test unless the file loads. */
struct jp_guest_symbols *load_symbols(const char *path);

/* Fails the test unless the file is refused, in a message with its name. Returns the message. */
const char *refusal_of(const char *path);

/* "NAME START SIZE", in hex, of the function at the address; or "none". */
const char *function_at(struct jp_guest_symbols *symbols, uint64_t address);

#endif
