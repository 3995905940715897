/* A small symbol file in each text format, with what it says about some addresses. */
#ifndef JP_TESTS_GUEST_FIXTURES_H
#define JP_TESTS_GUEST_FIXTURES_H

#include "base/util.h"

struct fact {
    uint64_t address;
    const char *function; /* as function_at gives it */
};

struct fixture {
    const char *text;
    struct fact facts[8];
};

extern const struct fixture *const guest_fixtures[];
extern const size_t guest_fixture_count;

#endif
