/* Counts where events happen: cycles, cache misses, page faults or CPU time. Each time that a
 * counter passes its threshold it "overflows", and the bucket of the running instruction grows.
 * Regions, scales and modes are those of PAPI_profil and PAPI_sprofil.
 *
 *     struct jitprof_histogram *set;
 *     jitprof_histogram_open(&set, NULL);
 *     jitprof_histogram_add(set, &event);
 *     jitprof_histogram_start(set);
 *     ...
 *     jitprof_histogram_stop(set);
 *     jitprof_histogram_close(set);
 *
 * Every call is thread-safe, is not async-signal-safe, and keeps errno. A NULL set means that
 * profiling is off, and succeeds. A call that fails tells the log callback why and, unless it says
 * otherwise, leaves the set as it was. In a forked child every set is stopped, and can be started
 * again. JITPROF_DISABLE compiles every call away. */
#ifndef JITPROF_HISTOGRAM_H
#define JITPROF_HISTOGRAM_H

#include <jitprof/common.h>
#include <jitprof/frames.h>

#ifdef __cplusplus
extern "C" {
#endif

#define JITPROF_HISTOGRAM_EVENT_LIMIT 16 /* in one set */
#define JITPROF_HISTOGRAM_NAME_LIMIT 63  /* bytes of an event's name */

/* An address is in bucket ((address - start) * scale) >> 17. Scales go from 2 to 65536, and there
 * is 131072. This is the one for a bucket of 1, 2, 4 ... 65536 bytes of code. */
#define JITPROF_SCALE(bytes_per_bucket) (131072U / (bytes_per_bucket))

/* Events that start and stop together. */
struct jitprof_histogram;

enum jitprof_histogram_flags {
    /* Count only in the thread that opens the set, as PAPI does; otherwise in every thread of the
     * process, new ones included. */
    JITPROF_HISTOGRAM_THIS_THREAD = 1
};

/* Zero means "default" in every field but the first. */
struct jitprof_histogram_options {
    size_t struct_size;  /* sizeof(struct jitprof_histogram_options) */
    uint64_t flags;      /* enum jitprof_histogram_flags */
    jitprof_log_fn *log; /* by default, that of a jitprof handle */
    void *log_context;
};

/* PAPI_sprofil_t, field for field. Where regions overlap, the one that starts last takes the
 * address. Start 0 with scale 2 is one bucket for every address that no other region holds. */
struct jitprof_histogram_region {
    /* Added to, and never cleared. It must stay until the event is removed or the set is closed,
     * and is yours to read and write while the set is stopped. */
    void *buckets;
    size_t size;     /* of `buckets`, in bytes; a whole number of them */
    uintptr_t start; /* the first address of code */
    uint32_t scale;
};

/* In any combination; without any, each overflow adds 1. The values are PAPI's. Each random number
 * is the low 16 bits of the next x = 1664525 x + 1013904223. */
enum jitprof_histogram_mode {
    JITPROF_HISTOGRAM_RANDOM = 0x1, /* drop an overflow if a random number is below 16384 */
    /* Add 255 * excess / threshold, from 1 to 255, where the excess is how far the counter had run
     * past its threshold. That is 0 unless it is polled. */
    JITPROF_HISTOGRAM_WEIGHTED = 0x2,
    JITPROF_HISTOGRAM_COMPRESS = 0x4, /* drop it if a random number is below the bucket's value */
    /* PAPI's FORCE_SW, for a counter that cannot interrupt: look at it on a timer, and take one
     * overflow if it has counted `threshold` or more since the last. */
    JITPROF_HISTOGRAM_POLLED = 0x40,
    /* Add threshold + excess, times any weight, so that buckets hold events, not overflows. */
    JITPROF_HISTOGRAM_EVENTS = 0x1000
};

/* It needs a name, a threshold, and regions or a block scale. */
struct jitprof_histogram_event {
    size_t struct_size; /* sizeof(struct jitprof_histogram_event) */
    /* As `jitprof events` lists them, such as "cycles", "L1-dcache-load-misses", "page-faults" or
     * "task-clock"; a raw code such as "r4f2e"; "PAPI_TOT_CYC" or "PAPI_TOT_INS". */
    const char *name;
    uint64_t threshold; /* events per overflow; for a clock, nanoseconds from 10,000 up */
    const struct jitprof_histogram_region *regions; /* the array is copied */
    size_t region_count;
    uint32_t bucket_bits; /* of the regions: 16 (the default), 32 or 64 */
    uint32_t mode;        /* enum jitprof_histogram_mode */
    uint32_t seed;        /* the first x; by default PAPI's */
    /* Gives each block that jitprof.h announces a histogram of its own at this scale, which comes
     * before any region. Earlier blocks are known if some output, or JITPROF_STANDBY, was on. */
    uint32_t block_scale;
    uint64_t poll_interval; /* nanoseconds of each thread's CPU time; by default 1,000,000 */
};

enum jitprof_histogram_totals_flags {
    /* It shared the hardware with other counters, and missed the rest of the time. `count` is
     * scaled up; multiply buckets by count / raw_count to do the same. */
    JITPROF_HISTOGRAM_MULTIPLEXED = 1,
    JITPROF_HISTOGRAM_THROTTLED = 2, /* the kernel paused it, because it overflowed too often */
    JITPROF_HISTOGRAM_BY_SIGNALS = 4 /* perf_event is refused, so a timer and a signal serve */
};

/* Since the event was added: overflows = recorded + saturated + out_of_range + dropped + lost. */
struct jitprof_histogram_totals {
    size_t struct_size; /* sizeof(struct jitprof_histogram_totals) */
    uint64_t flags;     /* enum jitprof_histogram_totals_flags */
    uint64_t count;     /* of events */
    uint64_t raw_count; /* the same before scaling */
    uint64_t overflows;
    uint64_t recorded;     /* added to a bucket in full */
    uint64_t saturated;    /* met a bucket's largest value, where the bucket stays */
    uint64_t out_of_range; /* in no region or block */
    uint64_t dropped;      /* by the random or compress mode */
    uint64_t lost;         /* came faster than they could be collected */
};

/* Blocks that agree in name, module, guest address, tier and size share one. */
struct jitprof_histogram_block {
    size_t struct_size; /* as the library has it */
    const char *name, *module;
    uint64_t guest_pc;
    uintptr_t start; /* where it ran last; other code may be there now */
    size_t size;
    uint64_t sum; /* of its buckets */
    const uint64_t *buckets;
    size_t bucket_count;
    uint32_t scale;
    uint32_t tier;
};

/* The block is valid during the call, which must not call back into jitprof. */
typedef void jitprof_histogram_visit_fn(void *context, const struct jitprof_histogram_block *block);

JITPROF_INLINE int jitprof_histogram_scale_is_valid(uint32_t scale)
{
    return (scale >= 2 && scale <= 65536) || scale == 131072;
}

/* The bytes of buckets that cover `code_size` bytes of code; 0 for a bad scale or width. */
JITPROF_INLINE size_t jitprof_histogram_buffer_size(size_t code_size, uint32_t scale,
                                                    uint32_t bucket_bits)
{
    size_t last = code_size - 1, width = bucket_bits ? bucket_bits / 8 : 2;
    if (code_size == 0 || !jitprof_histogram_scale_is_valid(scale) ||
        (bucket_bits != 0 && bucket_bits != 16 && bucket_bits != 32 && bucket_bits != 64))
        return 0;
    size_t count = (last >> 17) * scale + (size_t)((uint64_t)(last & 131071) * scale >> 17) + 1;
    return count <= SIZE_MAX / width ? count * width : 0;
}

/* The first address in bucket `index`; 0 for a bad scale. */
JITPROF_INLINE uintptr_t jitprof_histogram_bucket_address(uintptr_t start, uint32_t scale,
                                                          size_t index)
{
    return jitprof_histogram_scale_is_valid(scale)
               ? start + (uintptr_t)((((uint64_t)index << 17) + scale - 1) / scale)
               : 0;
}

#ifndef JITPROF_DISABLE

/* Where the program's own code is, without that of its shared libraries. */
JITPROF_API int jitprof_histogram_text_range(uintptr_t *start, size_t *size);

/* `options` may be NULL. This opens no counter and starts no thread. On failure `*set` is NULL. */
JITPROF_API int jitprof_histogram_open(struct jitprof_histogram **set,
                                       const struct jitprof_histogram_options *options);

/* Stops it first. */
JITPROF_API void jitprof_histogram_close(struct jitprof_histogram *set);

/* Adds an event to a stopped set, in place of the same event under any of its names. Events count
 * in user mode; those that only the kernel causes go to where the thread entered it.
 *
 * JITPROF_EINVAL for a bad field or a derived event, JITPROF_ENOENT for an unknown name,
 * JITPROF_ENOTSUP where this machine lacks the counter, JITPROF_EPERM where this user may not use
 * it, JITPROF_ESTATE while the set runs. */
JITPROF_API int jitprof_histogram_add(struct jitprof_histogram *set,
                                      const struct jitprof_histogram_event *event);

/* Turns one event off and forgets it, also while the others run. Its buckets are then complete. */
JITPROF_API int jitprof_histogram_remove(struct jitprof_histogram *set, const char *name);

/* Both may be repeated, and then cost microseconds: buckets and totals go on from where they were.
 * A stop fails with JITPROF_ENOTSUP if an event has never fired, unless that is only for want of
 * reaching its threshold; the other events are right. It fails with JITPROF_EIO if overflows went
 * unseen, as when the program has closed our descriptors. The set is stopped all the same. */
JITPROF_API int jitprof_histogram_start(struct jitprof_histogram *set);
JITPROF_API int jitprof_histogram_stop(struct jitprof_histogram *set);

/* These two work at any time. While the set runs, the first fills in what is known and fails with
 * JITPROF_EIO if the stop will. The second visits the blocks that were hit, the hottest first. */
JITPROF_API int jitprof_histogram_read(struct jitprof_histogram *set, const char *name,
                                       struct jitprof_histogram_totals *totals);
JITPROF_API int jitprof_histogram_visit_blocks(struct jitprof_histogram *set, const char *name,
                                               jitprof_histogram_visit_fn *visit, void *context);

#else

JITPROF_INLINE int jitprof_histogram_text_range(uintptr_t *start, size_t *size)
{
    *start = 0;
    *size = 0;
    return 0;
}

JITPROF_INLINE int jitprof_histogram_open(struct jitprof_histogram **set,
                                          const struct jitprof_histogram_options *options)
{
    (void)options;
    if (set)
        *set = NULL;
    return 0;
}

JITPROF_INLINE int jitprof_histogram_stop(struct jitprof_histogram *set)
{
    (void)set;
    return 0;
}

JITPROF_INLINE int jitprof_histogram_read(struct jitprof_histogram *set, const char *name,
                                          struct jitprof_histogram_totals *totals)
{
    struct jitprof_histogram_totals none = {sizeof none, 0, 0, 0, 0, 0, 0, 0, 0, 0};
    (void)set, (void)name;
    *totals = none;
    return 0;
}

#define jitprof_histogram_close(set) ((void)jitprof_histogram_stop(set))
#define jitprof_histogram_add(set, event) ((void)(event), jitprof_histogram_stop(set))
#define jitprof_histogram_remove(set, name) ((void)(name), jitprof_histogram_stop(set))
#define jitprof_histogram_start jitprof_histogram_stop
#define jitprof_histogram_visit_blocks(set, name, visit, context) \
    ((void)(name), (void)(visit), (void)(context), jitprof_histogram_stop(set))

#endif

#ifdef __cplusplus
}
#endif

#endif
