/* Warm start: remembers which guest functions a JIT translated, so that the next run can translate
 * them ahead of time. Link with libjitprof-warmstart; the profiler is not needed.
 *
 * Open a file, declare the guest's modules, translate what jitprof_warm_next offers, note what you
 * translate from then on, and close. The file holds places and statistics, never code.
 *
 * Any number of threads may use a handle at once, except to close it. No call is
 * async-signal-safe. A forked child may only close a handle that it inherited, which saves nothing.
 * A NULL handle means that warm start is off: calls succeed, and nothing is offered. Defining
 * JITPROF_DISABLE has the same effect, and needs no library.
 *
 * In every struct, `struct_size` is its sizeof as the caller compiled it, and zero in any other
 * field means the default. */
#ifndef JITPROF_WARMSTART_H
#define JITPROF_WARMSTART_H

#include <jitprof/common.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct jitprof_warm;

enum jitprof_warm_flags {
    /* No background thread: only jitprof_warm_save, _stop and _close save. */
    JITPROF_WARM_NO_THREAD = 1,
    /* You note a function that was translated ahead when it first runs, so those that never run
     * can expire. Without this flag, translating an offer counts as using it. */
    JITPROF_WARM_NOTES_USE = 2
};

struct jitprof_warm_options {
    size_t struct_size;
    uint32_t save_interval_ms; /* between background saves; the default is 30,000 */
    uint32_t max_age; /* an entry expires after this many runs without use: 64; 255 for never */
    uint64_t flags;   /* enum jitprof_warm_flags */
    jitprof_log_fn *log;
    void *log_context;
};

/* Copies `size` bytes of guest code to `bytes` and returns 0, or anything else if they cannot be
 * read. It runs on threads that note or ask for offers, and must not call back into the handle. */
typedef int jitprof_warm_read_fn(void *context, uint64_t address, void *bytes, size_t size);

/* A range of guest code that moves as a whole. With `code` or `read`, patched code is detected. */
struct jitprof_warm_module {
    size_t struct_size;
    const char *name;           /* the same in every run; 1 to 4,096 bytes */
    uint64_t base, size;        /* guest addresses in this run */
    const void *code;           /* the host's view of all `size` bytes, until it is removed */
    jitprof_warm_read_fn *read; /* instead of `code`, where guest memory is not contiguous */
    void *read_context;
};

struct jitprof_warm_function {
    size_t struct_size;
    uint64_t address; /* the guest address of its entry */
    uint32_t mode;    /* whatever else selects a translation, such as Thumb or an FPU state */
    uint32_t tier;    /* 1, the default, to 255; higher is better optimised */
    uint32_t size;    /* the guest bytes from `address` on to hash; 0 for no hash */
    uint32_t heat;    /* added to its heat in this run: calls, cycles, or any one unit */
};

/* A function to translate. Set `struct_size`; jitprof_warm_next fills in the rest. */
struct jitprof_warm_offer {
    size_t struct_size;
    const char *module; /* valid until the handle is closed */
    uint64_t address;   /* in this run */
    uint32_t mode;
    uint32_t tier; /* the highest that it ever reached */
    uint32_t size; /* as noted; 0 if it has no hash */
    uint32_t heat; /* the most that it had in one run */
    uint64_t ticket;
};

enum jitprof_warm_outcome {
    JITPROF_WARM_TRANSLATED,
    JITPROF_WARM_DECLINED, /* not wanted now; it is offered again in the next run */
    JITPROF_WARM_FAILED    /* it cannot be translated; it is marked as a crash would mark it */
};

enum jitprof_warm_source {
    JITPROF_WARM_COLD, /* no usable file */
    JITPROF_WARM_FILE,
    JITPROF_WARM_BACKUP
};

struct jitprof_warm_stats {
    size_t struct_size;
    const char *load_message; /* which file was used, and why; valid until the handle is closed */
    uint32_t source;          /* enum jitprof_warm_source */
    int32_t load_status;      /* 0, or why the main file was not used */
    uint64_t remembered;      /* entries in the file that was used */
    /* What became of the entries that jitprof_warm_next has reached so far. */
    uint64_t offered;
    uint64_t unchecked; /* of those offered: with no hash, or no code to compare it with */
    uint64_t rejected;  /* the code has changed, or lies outside its module */
    uint64_t crashed;   /* skipped because it crashed or failed a warm-up */
    uint64_t present;   /* skipped because it is already translated */
    /* Since the handle was opened. */
    uint64_t ignored;      /* notes outside every module, or while stopped */
    uint64_t saves;        /* files written */
    uint64_t failed_saves; /* each was logged */
};

#ifndef JITPROF_DISABLE

/* Loads `path`, or else its backup. If neither can be used, that is a cold start and no failure:
 * jitprof_warm_get_stats says what happened. `options` may be NULL. On failure `*warm` is NULL. */
JITPROF_API int jitprof_warm_open(struct jitprof_warm **warm, const char *path,
                                  const struct jitprof_warm_options *options);

/* Saves, frees the handle, and returns the status of the save. */
JITPROF_API int jitprof_warm_close(struct jitprof_warm *warm);

/* Declares where a module lies. It replaces any that it overlaps, and any of the same name. Its
 * functions count as not translated from now on, so declare it again after flushing your cache. */
JITPROF_API int jitprof_warm_add_module(struct jitprof_warm *warm,
                                        const struct jitprof_warm_module *module);

/* The module's code is not read after this returns. Its entries are kept. */
JITPROF_API int jitprof_warm_remove_module(struct jitprof_warm *warm, const char *name);

/* Notes that a function was translated, promoted or used. The highest tier stays. An address
 * outside every module is ignored and counted. It never waits for a save.
 *
 * Returns JITPROF_ELIMIT once a run has noted 16 million functions, or 16 versions of this one. */
JITPROF_API int jitprof_warm_note(struct jitprof_warm *warm,
                                  const struct jitprof_warm_function *function);

/* Gives the best remembered function, in a declared module, that is not yet translated at its tier.
 * Each goes to one caller only. Returns JITPROF_ENOENT when there is none for now; declaring a
 * module may bring more. Follow each offer with jitprof_warm_done: if the process dies in between,
 * the next run skips that function. Up to 1,024 offers may be open at once. */
JITPROF_API int jitprof_warm_next(struct jitprof_warm *warm, struct jitprof_warm_offer *offer);
JITPROF_API int jitprof_warm_done(struct jitprof_warm *warm, const struct jitprof_warm_offer *offer,
                                  enum jitprof_warm_outcome outcome);

/* Allows `count` further offers, among all threads; at first there is no limit. 0 cancels the
 * warm-up, and a later call resumes it. */
JITPROF_API void jitprof_warm_budget(struct jitprof_warm *warm, uint64_t count);

/* Saves now, unless nothing has changed. Entries that other processes saved meanwhile are kept.
 * Returns JITPROF_ENEWER, and leaves the file alone, if a newer version wrote it. */
JITPROF_API int jitprof_warm_save(struct jitprof_warm *warm);

/* Stopping saves, and then ignores notes until the next start. A new handle is not stopped, and
 * creates its background thread when it first has something to save; starting creates it now. */
JITPROF_API int jitprof_warm_stop(struct jitprof_warm *warm);
JITPROF_API int jitprof_warm_start(struct jitprof_warm *warm);

/* Forgets every entry and mark, but not the modules. The next save replaces the file. */
JITPROF_API int jitprof_warm_clear(struct jitprof_warm *warm);

JITPROF_API int jitprof_warm_get_stats(struct jitprof_warm *warm, struct jitprof_warm_stats *stats);

#else

static inline int jitprof_warm_open(struct jitprof_warm **warm, const char *path,
                                    const struct jitprof_warm_options *options)
{
    (void)path, (void)options;
    *warm = NULL;
    return 0;
}

static inline int jitprof_warm_close(struct jitprof_warm *warm)
{
    (void)warm;
    return 0;
}

static inline int jitprof_warm_add_module(struct jitprof_warm *warm,
                                          const struct jitprof_warm_module *module)
{
    (void)warm, (void)module;
    return 0;
}

static inline int jitprof_warm_remove_module(struct jitprof_warm *warm, const char *name)
{
    (void)warm, (void)name;
    return 0;
}

static inline int jitprof_warm_note(struct jitprof_warm *warm,
                                    const struct jitprof_warm_function *function)
{
    (void)warm, (void)function;
    return 0;
}

static inline int jitprof_warm_next(struct jitprof_warm *warm, struct jitprof_warm_offer *offer)
{
    (void)warm, (void)offer;
    return JITPROF_ENOENT;
}

static inline int jitprof_warm_done(struct jitprof_warm *warm,
                                    const struct jitprof_warm_offer *offer,
                                    enum jitprof_warm_outcome outcome)
{
    (void)warm, (void)offer, (void)outcome;
    return 0;
}

static inline void jitprof_warm_budget(struct jitprof_warm *warm, uint64_t count)
{
    (void)warm, (void)count;
}

#define jitprof_warm_save jitprof_warm_close
#define jitprof_warm_stop jitprof_warm_close
#define jitprof_warm_start jitprof_warm_close
#define jitprof_warm_clear jitprof_warm_close

static inline int jitprof_warm_get_stats(struct jitprof_warm *warm,
                                         struct jitprof_warm_stats *stats)
{
    (void)warm;
    for (size_t i = sizeof stats->struct_size; i < stats->struct_size; i++)
        ((unsigned char *)stats)[i] = 0;
    stats->load_message = "warm start is off";
    return 0;
}

#endif

#ifdef __cplusplus
}
#endif

#endif
