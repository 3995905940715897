/* Samples with their names resolved: what every view is made from. Start from {0}, and add inputs
 * with profile/load.h. A uint32_t called `name`, `module`, `file` or `reason` is an id in
 * `strings`; other references are indexes into the arrays below, or JP_NONE. */
#ifndef JP_PROFILE_PROFILE_H
#define JP_PROFILE_PROFILE_H

#include "base/must.h"
#include "base/strings.h"
#include "events/event.h"

enum jp_kind {
    JP_KIND_GUEST, /* generated code that stands for the guest program, or a guest call */
    JP_KIND_STUB,
    JP_KIND_DISPATCHER,
    JP_KIND_NATIVE,
    JP_KIND_KERNEL,
    JP_KIND_UNNAMED, /* generated code that nobody announced, or no code at all */
    JP_KIND_AMBIGUOUS,
    JP_KIND_CUT, /* no code: it stands for the missing outer frames of a stack */
    JP_KINDS
};

/* What the emulator was doing at a sample. */
enum jp_activity {
    JP_ACTIVITY_GUEST,
    JP_ACTIVITY_HELPERS, /* in stubs, or in native code that guest code called */
    JP_ACTIVITY_DISPATCH,
    JP_ACTIVITY_COMPILING,
    JP_ACTIVITY_EMULATOR,
    JP_ACTIVITY_KERNEL,
    JP_ACTIVITY_WAITING,
    JP_ACTIVITY_UNKNOWN,
    JP_ACTIVITIES
};

/* Why a place has no name. */
enum jp_gap {
    JP_GAP_NONE,
    JP_GAP_UNANNOUNCED,
    JP_GAP_NO_SYMBOL,
    JP_GAP_UNMAPPED,
    JP_GAP_AMBIGUOUS,
    JP_GAPS
};

/* Equal names in one module are one function, across blocks, processes and inputs. */
struct jp_function {
    uint32_t name, module;
    enum jp_kind kind;
};

/* A piece of generated code, or a native function, that was sampled. */
struct jp_block {
    /* It owns its spans. A native function's `start` is its offset in the file, and it has bytes
     * and lines only if jp_load_options.native_details asked for them and its binary was found. */
    struct jp_code code;
    bool is_native;
    uint32_t function; /* of its entry; a place in it may belong to another */
    uint32_t tier;     /* a string, such as "tier 2" or "baseline"; 0 if unknown */
    uint32_t compiles; /* how often its guest address was compiled; 0 if unknown */
    uint32_t run, pid;
    uint64_t sampled_at; /* first, on the clock of its run's events */

    /* For the loader. */
    uint32_t index;   /* in the profile */
    uint32_t claims;  /* on sampled addresses */
    uint64_t ordinal; /* among the CODE events of its input */
};

/* One frame: an instruction, and whose it is. */
struct jp_place {
    uint32_t function;
    uint32_t block;   /* JP_NONE for a guest call, the kernel, and unnamed code */
    uint64_t address; /* on the host, if any; in a caller, within the calling instruction */
    uint64_t offset;  /* of that in the block */
    bool has_guest_pc;
    /* Of the instruction if the block has a table, or for a guest call; else of the block. */
    uint64_t guest_pc;
    uint32_t file, line; /* 0 if unknown */
    enum jp_gap gap;
    bool is_late; /* its name arrived long after the sample, or with no time at all */
};

/* A stack is a node of one tree. Parents precede their children. */
struct jp_node {
    uint32_t parent; /* JP_NONE for an outermost frame */
    uint32_t place;
    uint32_t guest;            /* the innermost node of guest code from here outwards, or JP_NONE */
    bool is_cut;               /* frames are missing somewhere from here outwards */
    enum jp_activity activity; /* as far as the stack tells */
};

struct jp_thread {
    uint32_t pid, tid;
    uint32_t name;
    uint32_t run;
};

struct jp_profile_sample {
    uint64_t time; /* since its run began */
    uint32_t stack;
    uint32_t thread;
    uint32_t weight; /* how many samples it counts for; at least 1 */
    uint8_t counter;
    uint8_t activity; /* enum jp_activity */
    uint8_t flags;    /* JP_SAMPLE_ */
};

struct jp_profile_counter {
    uint32_t name;
    uint32_t flags; /* JP_COUNTER_ */
    uint64_t period;
    uint64_t samples;  /* their weights, after any filter */
    uint64_t excluded; /* the weights that filters took out */
    uint64_t taken;    /* over whole runs, each as one whatever its weight */
    /* Over whole runs, in the counter's unit: what samples stand for, and what was counted. */
    uint64_t sampled, counted;
    uint64_t enabled, running;
    uint64_t lost[JP_LOSS_KINDS];
};

struct jp_profile_mark {
    uint64_t time, duration;
    enum jp_mark_kind kind;
    uint32_t thread;
    uint32_t reason;
    uint32_t count; /* of the marks that it stands for, with the sum of their durations */
    uint64_t guest_pc, guest_size;
    uint64_t frame; /* how many frame marks its process made before it */
};

/* One input. */
struct jp_run {
    uint32_t file, command, engine; /* strings */
    uint32_t machine;               /* ELF machine number; 0 if unknown */
    uint64_t wall_time;             /* nanoseconds since 1970; 0 if unknown */
    uint64_t origin;                /* when it began, on the clock of its events */
    uint64_t duration;
};

struct jp_recompiled {
    uint32_t name, module;
    uint32_t compiles;
    uint64_t guest_pc;
    uint32_t function_name; /* by the guest symbols; 0 if they have none */
};

/* Totals over all generated code, sampled or not. Cold parts add bytes, and are no blocks. */
struct jp_census {
    uint64_t blocks, bytes;
    uint64_t sampled;
    uint64_t recompiles;                       /* compiles of a guest address after its first */
    JP_ARRAY(struct jp_recompiled) recompiled; /* the most often first; a few only */
};

struct jp_profile {
    struct jp_strings strings;
    JP_ARRAY(struct jp_function) functions;
    JP_ARRAY(struct jp_block *) blocks;
    JP_ARRAY(struct jp_place) places;
    JP_ARRAY(struct jp_node) nodes;
    JP_ARRAY(struct jp_thread) threads;
    JP_ARRAY(struct jp_profile_sample) samples; /* by run, then by time */
    JP_ARRAY(struct jp_profile_counter) counters;
    JP_ARRAY(struct jp_profile_mark) marks; /* by run, then by time */
    JP_ARRAY(struct jp_run) runs;
    JP_ARRAY(uint32_t) notes; /* strings; view/caveats.h adds what the samples show */
    struct jp_census census;
    struct jp_guest_names *guest_names; /* profile/guest_names.h; NULL if there are none */
    struct jp_table function_index, node_index, note_index;
};

static inline struct jp_span jp_profile_text(const struct jp_profile *profile, uint32_t string)
{
    return jp_strings_get(&profile->strings, string);
}

static inline const struct jp_place *jp_node_place(const struct jp_profile *profile, uint32_t node)
{
    return &profile->places.items[profile->nodes.items[node].place];
}

static inline const struct jp_function *jp_node_function(const struct jp_profile *profile,
                                                         uint32_t node)
{
    return &profile->functions.items[jp_node_place(profile, node)->function];
}

/* Lower-case words, which JSON and CSV use too. */
const char *jp_kind_name(enum jp_kind kind);
const char *jp_activity_name(enum jp_activity activity);

/* Each returns the existing one, if there is one. */
uint32_t jp_profile_string(struct jp_profile *profile, struct jp_span text);
uint32_t jp_profile_format(struct jp_profile *profile, const char *format, ...) JP_PRINTF(2, 3);
uint32_t jp_profile_function(struct jp_profile *profile, struct jp_span name, struct jp_span module,
                             enum jp_kind kind);
uint32_t jp_profile_node(struct jp_profile *profile, uint32_t parent, uint32_t place);

/* Adds a place that has no address, such as "[kernel]". */
uint32_t jp_profile_symbolic_place(struct jp_profile *profile, const char *name, enum jp_kind kind);

/* Adds a note, unless it is there already. */
void jp_profile_add_note(struct jp_profile *profile, uint32_t note);
#define jp_profile_note(profile, ...) \
    jp_profile_add_note(profile, jp_profile_format(profile, __VA_ARGS__))

/* A listing takes about a hundred times the memory of its code, so larger code is not kept. */
#define JP_LISTING_LIMIT (4 * JP_MIB)

/* A block that owns copies of the code's spans; for free(). */
struct jp_block *jp_block_new(const struct jp_code *code);

/* The node of the guest code that a sample is charged to: where it ran, or from where it called
 * the helper that ran. JP_NONE for the emulator's own time. */
uint32_t jp_sample_guest(const struct jp_profile *profile, const struct jp_profile_sample *sample);

/* For each node, the weight of the counter's samples that end there; for free(). */
uint64_t *jp_profile_node_weights(const struct jp_profile *profile, uint32_t counter);

void jp_profile_free(struct jp_profile *profile);

#endif
