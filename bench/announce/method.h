/* One way to announce blocks. */
#ifndef JP_BENCH_ANNOUNCE_METHOD_H
#define JP_BENCH_ANNOUNCE_METHOD_H

#include "support/bench.h"

#include <jitprof/jitprof.h>

#define BLOCK_SIZE 128

/* One compiler thread. */
struct compiler {
    struct jitprof *jp;
    const char *cache;
};

struct method {
    /* Announces `batch` blocks from number `first` on. */
    void (*announce)(const struct compiler *compiler, size_t first);
    size_t batch;
    uint32_t outputs; /* of jitprof */
    /* Of a baseline, whose file goes in the working directory. */
    void (*open)(void);
    void (*close)(void);
};

extern const struct method flushed_map, flushed_dump, buffered_dump, bare_map, bare_dump;
extern const struct method lean_flushed_dump, lean_buffered_dump;

static inline uint32_t guest_pc_of(size_t block)
{
    return (uint32_t)(0x00100000 + 64 * block);
}

#endif
