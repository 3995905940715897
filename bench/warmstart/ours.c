/* libjitprof-warmstart, through its public calls and with its default options. */
#include "method.h"

#include <jitprof/warmstart.h>

enum {
    AARCH64 = 2
};

static void *open_store(const char *path)
{
    struct jitprof_warm *warm;
    struct jitprof_warm_module module = {
        .struct_size = sizeof module, .name = "main", .base = GUEST_BASE, .size = GUEST_SIZE};
    bench_require(!jitprof_warm_open(&warm, path, NULL) && !jitprof_warm_add_module(warm, &module),
                  "open failed");
    return warm;
}

static void start(void *warm)
{
    bench_require(!jitprof_warm_start(warm), "start failed");
}

static void note(void *warm, uint64_t address, bool optimised)
{
    struct jitprof_warm_function function = {.struct_size = sizeof function,
                                             .address = address,
                                             .mode = AARCH64,
                                             .tier = 1U + optimised};
    bench_require(!jitprof_warm_note(warm, &function), "note failed");
}

static void save(void *warm)
{
    bench_require(!jitprof_warm_save(warm), "save failed");
}

/* The last offer of a walk that is cut short stays open, as it would while it is translated. */
static size_t take(void *warm, size_t limit)
{
    struct jitprof_warm_offer offer = {.struct_size = sizeof offer};
    size_t count = 0;
    while (jitprof_warm_next(warm, &offer) == 0 && ++count < limit)
        bench_require(!jitprof_warm_done(warm, &offer, JITPROF_WARM_DECLINED), "done failed");
    return count;
}

static void close_store(void *warm)
{
    bench_require(!jitprof_warm_close(warm), "close failed");
}

const struct method our_method = {open_store, start, note, save, take, close_store};
