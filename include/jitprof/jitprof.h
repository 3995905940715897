/* Tells profilers and debuggers what generated code is, and which guest code it stands for.
 *
 *     struct jitprof *jp;
 *     jitprof_open(&jp, NULL);
 *     jitprof_add(jp, code, size, "name");
 *     jitprof_remove(jp, code, size);
 *     jitprof_close(jp);
 *
 * These hold for every call:
 * - It is thread-safe, is not async-signal-safe, keeps errno, and keeps no pointer to your data.
 * - A NULL handle means that profiling is off, and succeeds.
 * - While nothing listens it returns at once, and may not look at its arguments.
 * - A bad argument writes nothing. An output that fails is turned off, and the rest are served.
 *   Either gives a negative status, and the log callback is told the cause.
 * - Text is UTF-8. Control characters and invalid bytes become '_'.
 *
 * Define JITPROF_DISABLE to compile every call away, on any system; no library is needed then. */
#ifndef JITPROF_JITPROF_H
#define JITPROF_JITPROF_H

#include <jitprof/common.h>
#include <jitprof/frames.h>

#ifdef __cplusplus
extern "C" {
#endif

#define JITPROF_TEXT_LIMIT 4096      /* bytes of a name, reason or file name; the rest is cut off */
#define JITPROF_LABEL_LIMIT 127      /* bytes of a prefix, a handle's module or architecture */
#define JITPROF_SIZE_LIMIT (1 << 28) /* bytes of one block, and of its guest code */

/* One recompiler. Outputs belong to the process, and serve all its handles. */
struct jitprof;

/* The words for the JITPROF environment variable are in brackets. */
enum jitprof_output {
    JITPROF_PERFMAP = 1, /* [perfmap] /tmp/perf-PID.map */
    JITPROF_JITDUMP = 2, /* [jitdump] jit-PID.dump, for `perf inject --jit` and samply */
    JITPROF_VTUNE = 4,   /* [vtune] the collector that INTEL_JIT_PROFILER64 names */
    JITPROF_GDB = 8,     /* [gdb] GDB's JIT interface */
    JITPROF_RECORD = 16, /* [record] profile-PID.jitprof, with samples, for `jitprof report` */
    /* [standby] Writes nothing, but remembers live code for outputs that are turned on later. */
    JITPROF_STANDBY = 32
};

enum jitprof_option_flags {
    JITPROF_IGNORE_ENVIRONMENT = 1 /* as setuid programs always do */
};

/* Zero means "default" in every field but the first. */
struct jitprof_options {
    size_t struct_size;     /* sizeof(struct jitprof_options) */
    const char *prefix;     /* "EE" makes the names EE_name and EE_0010ABCD */
    const char *module;     /* what a NULL module means in later calls; by default the prefix */
    const char *guest_arch; /* of guest code bytes, such as "mips", "mipsel", "ppc" or "arm" */
    uint32_t outputs;       /* enum jitprof_output, in addition to those in JITPROF */
    uint32_t flags;         /* enum jitprof_option_flags */
    /* The folders hold for the whole process, for files that are opened from now on. */
    const char *directory;         /* for the jitdump and recording; else JITPROF_DIR, else "." */
    const char *perfmap_directory; /* else /tmp, the only place where perf looks */
    jitprof_log_fn *log;
    void *log_context;
};

enum jitprof_kind {
    JITPROF_KIND_DEFAULT = 0,   /* guest code if it has a guest address, else just generated code */
    JITPROF_KIND_GUEST = 1,     /* translated guest code, even at guest address 0 */
    JITPROF_KIND_STUB = 2,      /* a trampoline, thunk or slow path */
    JITPROF_KIND_DISPATCHER = 3 /* enters generated code, or finds the next block */
};

enum jitprof_block_flags {
    JITPROF_BLOCK_COLD = 1, /* an out-of-line part of the block with the same guest_pc */
    JITPROF_BLOCK_KEYED = 2 /* `key` follows the name, as 16 hex digits */
};

/* In both tables offsets never descend, and a row holds from its offset up to the next row's. */
struct jitprof_line {
    uint32_t offset;  /* in the host code */
    uint32_t line;    /* from 1; 0 where the code has none */
    const char *file; /* NULL: that of the row before */
};

struct jitprof_guest_row {
    uint32_t offset;     /* in the host code */
    uint32_t guest_size; /* of the guest instruction, in bytes */
    uint64_t guest_pc;
};

/* Only the first three fields are required. */
struct jitprof_block {
    size_t struct_size; /* sizeof(struct jitprof_block) */
    const void *start;  /* where the code executes */
    size_t size;
    const char *name;   /* NULL derives a name from guest_pc */
    uint64_t guest_pc;  /* of the first guest instruction; 0 is "none" in a named, plain block */
    const char *module; /* the guest program, library or overlay */
    uint32_t kind;      /* enum jitprof_kind */
    uint32_t tier;      /* from 1 */
    uint64_t flags;     /* enum jitprof_block_flags */
    uint64_t key;
    const void *view; /* where the code can be read now, if it is written through a second view */

    /* Which guest instruction each part of the host code came from. With it, time goes to the
     * right guest function even where a block follows calls. */
    const struct jitprof_guest_row *guest_rows;
    size_t guest_row_count;
    /* The instructions of each row in turn or, without rows, those from guest_pc on; as they are
     * in guest memory. */
    const void *guest_code;
    size_t guest_code_size;
    const char *guest_arch; /* where it differs from the handle's, as "thumb" does from "arm" */

    const struct jitprof_line *lines;
    size_t line_count;
    const struct jitprof_frame_rule *frames; /* in place of the arena's */
    size_t frame_count;
};

struct jitprof_guest_symbol {
    uint64_t address;
    uint64_t size; /* 0: up to the next symbol */
    const char *name;
};

#ifdef JITPROF_DISABLE
#include <jitprof/disabled.h>
#else

/* ---- Handles and outputs ---- */

/* Turns on the outputs that `options`, which may be NULL, and the environment ask for. With no
 * setting at all, a process that perf launched writes a perf map. One that `jitprof record`
 * launched hands everything to it, unless JITPROF is "off".
 *
 * `*jp` can be used and closed whatever the result: it is NULL if the options are bad, and a
 * working handle if only an output or the environment was at fault. */
JITPROF_API int jitprof_open(struct jitprof **jp, const struct jitprof_options *options);

/* Removes the handle's code. Closing the last handle turns the outputs off. */
JITPROF_API void jitprof_close(struct jitprof *jp);

/* Whether anything listens, so that you can skip the work of making names and tables. */
JITPROF_INLINE int jitprof_active(const struct jitprof *jp)
{
    return jp && __atomic_load_n((const uint32_t *)(const void *)jp, __ATOMIC_RELAXED);
}

/* Turn a set of enum jitprof_output on or off, at any time. A new output receives the live code
 * that was announced while any other, or JITPROF_STANDBY, was on. Under `jitprof record`,
 * JITPROF_RECORD is the recorder's, and stays on. */
JITPROF_API int jitprof_enable(struct jitprof *jp, uint32_t outputs);
JITPROF_API int jitprof_disable(struct jitprof *jp, uint32_t outputs);

/* The outputs that are on. One that fails turns itself off. */
JITPROF_API uint32_t jitprof_outputs(struct jitprof *jp);

/* Copies the name of the file that one output writes. JITPROF_ENOENT if it has none now. */
JITPROF_API int jitprof_output_path(struct jitprof *jp, uint32_t output, char *path, size_t size);

/* ---- Code ---- */

/* Announces finished code; call it before the code first runs. Older blocks that it overlaps are
 * removed, whole, and samples already taken keep the older name. Once the call has returned, the
 * files hold the blocks even if the process is killed. Code that cannot be read is named all the
 * same, without its bytes, and gives JITPROF_EIO. */
JITPROF_API int jitprof_add_blocks(struct jitprof *jp, const struct jitprof_block *blocks,
                                   size_t count);

/* The short forms, for one block: EE_name, EE_0010ABCD and EE_label_00000000DEADBEEF. */
JITPROF_API int jitprof_add(struct jitprof *jp, const void *start, size_t size, const char *name);
JITPROF_API int jitprof_add_guest(struct jitprof *jp, const void *start, size_t size,
                                  uint64_t guest_pc);
JITPROF_API int jitprof_add_keyed(struct jitprof *jp, const void *start, size_t size,
                                  const char *label, uint64_t key);

/* The block that starts at `from` has been copied to `to`. JITPROF_ENOENT if there is none. */
JITPROF_API int jitprof_move(struct jitprof *jp, const void *from, const void *to);

/* Removes this handle's blocks that overlap the range: one block, or a whole cache. Call it once
 * the code has run for the last time, and before its memory is unmapped. */
JITPROF_API int jitprof_remove(struct jitprof *jp, const void *start, size_t size);

/* ---- Stacks (see frames.h) ---- */

/* Says how all code in an arena keeps its frames, unless a block has rules of its own. Call it
 * before the blocks are added. It outlasts jitprof_remove; a count of 0 withdraws it. */
JITPROF_API int jitprof_set_frames(struct jitprof *jp, const void *start, size_t size,
                                   const struct jitprof_frame_rule *rules, size_t count);

/* Say where the calling thread keeps its anchor and its guest call stack. Pass NULL before the
 * variable goes out of scope. `module` is that of the stack's addresses, or "" if they vary. */
JITPROF_API int jitprof_set_anchor(struct jitprof *jp, const struct jitprof_anchor *anchor);
JITPROF_API int jitprof_set_guest_stack(struct jitprof *jp, const struct jitprof_guest_stack *stack,
                                        const char *module);

/* ---- Guest symbols ---- */

/* Name guest functions, before or after their code is announced. The module "" matches all.
 * From the call on, a symbol takes its addresses over from older ones, as an overlay's must;
 * earlier samples keep the earlier name. Among the symbols of one call, the innermost counts. */
JITPROF_API int jitprof_add_guest_symbol(struct jitprof *jp, const char *module, uint64_t address,
                                         uint64_t size, const char *name);
JITPROF_API int jitprof_add_guest_symbols(struct jitprof *jp, const char *module,
                                          const struct jitprof_guest_symbol *symbols, size_t count);

/* The same from a file in any format that `jitprof report --guest-symbols` takes. Only its name is
 * recorded here. `base` is added to its addresses, and addresses are compared in the bits of
 * `mask`; 0 keeps them all. */
JITPROF_API int jitprof_add_guest_file(struct jitprof *jp, const char *module, const char *path,
                                       uint64_t base, uint64_t mask);

/* ---- Markers, which explain slow frames ---- */

/* One frame of the guest ends, and the next begins. */
JITPROF_API int jitprof_mark_frame(struct jitprof *jp);

/* Put these around the compiler, on its thread, and pass the first one's result to the second. */
JITPROF_API uint64_t jitprof_compile_begin(struct jitprof *jp);
JITPROF_API int jitprof_compile_end(struct jitprof *jp, uint64_t begin, uint64_t guest_pc);

/* Why the translation of some guest code, or of all of it, was thrown away. They remove nothing:
 * that is for jitprof_remove. */
JITPROF_API int jitprof_mark_invalidate(struct jitprof *jp, uint64_t guest_pc, uint64_t guest_size,
                                        const char *reason);
JITPROF_API int jitprof_mark_flush(struct jitprof *jp, const char *reason);

#endif

#ifdef __cplusplus
}
#endif

#endif
