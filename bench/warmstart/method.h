/* One way to remember functions. A failure ends the benchmark. */
#ifndef JP_BENCH_WARMSTART_METHOD_H
#define JP_BENCH_WARMSTART_METHOD_H

#include "support/bench.h"

#define GUEST_BASE UINT64_C(0x8500000)
#define GUEST_SIZE (UINT64_C(1) << 30)

struct method {
    void *(*open)(const char *path);
    void (*start)(void *store);
    void (*note)(void *store, uint64_t address, bool optimised);
    void (*save)(void *store);
    /* Takes up to `limit` functions to translate, and returns how many there were. */
    size_t (*take)(void *store, size_t limit);
    void (*close)(void *store);
};

extern const struct method our_method, peer_method;

#endif
