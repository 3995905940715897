/* Recordings of a made-up emulator, at any size. */
#ifndef JP_BENCH_SYNTHETIC_H
#define JP_BENCH_SYNTHETIC_H

#include <stdint.h>

struct shape {
    uint64_t samples;
    uint64_t blocks; /* compiled evenly over the run, into a cache of `cache` blocks that flushes */
    uint64_t cache;
    uint64_t threads;   /* that take turns */
    uint64_t processes; /* forked one after another, each running the first one's code */
    uint64_t depth;
    uint64_t symbols; /* in PATH.sym; each holds several blocks */
};

/* The same seed gives the same file. */
void write_synthetic(const char *path, const struct shape *shape, uint64_t seed);

#endif
