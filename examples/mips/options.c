#include "options.h"

#include "cache.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#define KIB 1024

static _Noreturn void usage(FILE *stream, int status)
{
    fputs("usage: mips [OPTION...] GUEST [NUMBER]\n"
          "Runs a MIPS32 program, and passes NUMBER to it.\n"
          "  --warm FILE        remember what was compiled, and compile it ahead next time\n"
          "  --cache KIB        the size of the code cache (16384)\n"
          "  --interpret        use the interpreter and not the recompiler\n"
          "  --no-call-stack    leave the guest call stack out of generated code\n"
          "  --screenshot FILE  save the last frame as a PPM image\n"
          "  --stats            count frames and blocks, on standard error\n",
          stream);
    exit(status);
}

static uint32_t parse_number(const char *what, const char *text, uint32_t least, uint32_t most)
{
    char *end;
    long long value = strtoll(text, &end, 10);
    if (end == text || *end || value < least || value > most) {
        fprintf(stderr, "mips: %s must be from %u to %u, not '%s'\n", what, least, most, text);
        exit(2);
    }
    return (uint32_t)value;
}

struct options parse_options(int argc, char **argv)
{
    static const struct option known[] = {
        {"warm", required_argument, NULL, 'w'},
        {"cache", required_argument, NULL, 'c'},
        {"interpret", no_argument, NULL, 'i'},
        {"no-call-stack", no_argument, NULL, 'n'},
        {"screenshot", required_argument, NULL, 'p'},
        {"stats", no_argument, NULL, 's'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct options options = {.cache_size = 16384 * KIB};
    for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        if (option == 'w')
            options.warm_file = optarg;
        else if (option == 'c')
            options.cache_size =
                KIB * parse_number("--cache", optarg, SMALLEST_CACHE / KIB + 1, KIB * KIB);
        else if (option == 'i')
            options.interpret = true;
        else if (option == 'n')
            options.no_call_stack = true;
        else if (option == 'p')
            options.screenshot = optarg;
        else if (option == 's')
            options.stats = true;
        else if (option == 'h')
            usage(stdout, 0);
        else
            usage(stderr, 2);
    }
    if (optind == argc || argc - optind > 2)
        usage(stderr, 2);
    options.guest = argv[optind];
    if (argv[optind + 1])
        options.number = parse_number("NUMBER", argv[optind + 1], 0, UINT32_MAX);
    return options;
}
