/* The command line. */
#ifndef MIPS_OPTIONS_H
#define MIPS_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct options {
    const char *guest;
    uint32_t number;
    bool interpret, no_call_stack, stats;
    size_t cache_size;
    const char *warm_file, *screenshot; /* may be NULL */
};

/* Exits with status 2 on wrong usage. */
struct options parse_options(int argc, char **argv);

#endif
