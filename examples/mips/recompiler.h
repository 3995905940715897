/* Decides what to compile, and when to throw it away. */
#ifndef MIPS_RECOMPILER_H
#define MIPS_RECOMPILER_H

#include "translator.h"

#include <jitprof/warmstart.h>

struct recompiler_counts {
    unsigned baseline, optimized; /* blocks compiled */
    unsigned invalidated, flushes;
};

struct recompiler {
    struct machine *machine;
    struct jitprof *jp;
    struct jitprof_warm *warm; /* NULL without warm start */
    struct recompiler_counts counts;
    struct cache cache;
    struct stubs stubs;
    struct trace trace;
    struct translator translator;
};

struct recompiler *recompiler_open(struct machine *machine, struct jitprof *jp, size_t cache_size,
                                   bool keeps_calls);
void recompiler_close(struct recompiler *recompiler);

/* Runs until the machine stops. */
void recompiler_run(struct recompiler *recompiler, struct jitprof_guest_stack *calls);

/* Replaces any block at `pc`. False if the cache has no room. */
bool recompiler_compile(struct recompiler *recompiler, uint32_t pc, enum tier tier);

/* The guest has overwritten this memory. */
void recompiler_invalidate(struct recompiler *recompiler, uint32_t address, uint32_t size);

#endif
