/* The events that every source of data becomes, and the sink that receives them.
 *
 * A source delivers its process events (FORK, EXEC, THREAD, EXIT, MAP) and samples in order of
 * time. Code events (CODE, MOVE, REMOVE) are in order among those of one writer only, and may come
 * long before or after the samples that they name. Enum values are stored in recordings: append to
 * them, and never renumber. */
#ifndef JP_EVENTS_EVENT_H
#define JP_EVENTS_EVENT_H

#include "base/span.h"

enum jp_event_type {
    JP_EVENT_SESSION = 1, /* sampling starts */
    JP_EVENT_END,         /* sampling stops */
    JP_EVENT_COUNTER,     /* what samples are taken on; precedes them */
    JP_EVENT_TOTAL,       /* what a counter counted, sampled or not; totals add up */
    JP_EVENT_LOST,
    JP_EVENT_NOTE,   /* something that whoever reads the profile must know */
    JP_EVENT_FORK,   /* `pid` starts, as a copy of its parent */
    JP_EVENT_EXEC,   /* `pid` starts afresh, with nothing mapped */
    JP_EVENT_THREAD, /* `tid` starts, or is renamed */
    JP_EVENT_EXIT,   /* `tid` ends */
    JP_EVENT_MAP,    /* executable memory, which replaces what it overlaps */
    JP_EVENT_SYMBOL, /* a native function */
    JP_EVENT_SAMPLE,
    JP_EVENT_CODE, /* generated code, which replaces what it overlaps */
    JP_EVENT_MOVE,
    JP_EVENT_REMOVE,
    JP_EVENT_FRAMES,   /* how code in an arena keeps its frames, unless a block says otherwise */
    JP_EVENT_LANDMARK, /* where on its stack `tid` keeps a struct that the walker reads */
    JP_EVENT_MARK,
    JP_EVENT_GUEST_SYMBOL,
    JP_EVENT_GUEST_FILE, /* a file of guest symbols, for the tool to read */
    JP_EVENT_TYPE_LIMIT
};

/* Sets of event types. */
#define JP_TYPE(type) (UINT32_C(1) << (type))
#define JP_ALL_TYPES UINT32_MAX
#define JP_CODE_TYPES (JP_TYPE(JP_EVENT_CODE) | JP_TYPE(JP_EVENT_MOVE) | JP_TYPE(JP_EVENT_REMOVE))

struct jp_session {
    struct jp_span engine; /* "perf_event", "signal", or the format that was imported */
    struct jp_span command;
    uint32_t machine;   /* the host's ELF machine number */
    uint64_t wall_time; /* of the event, in nanoseconds since 1970 */
};

enum {
    JP_COUNTER_TIME = 1,        /* its unit is the nanosecond */
    JP_COUNTER_WALL = 2,        /* it runs while the thread waits, too */
    JP_COUNTER_SEES_KERNEL = 4, /* it also samples while the thread is in the kernel */
    JP_COUNTER_NO_STACKS = 8,   /* its samples were taken without their callers */
};

#define JP_COUNTER_LIMIT 16

struct jp_counter {
    uint32_t index; /* below JP_COUNTER_LIMIT */
    struct jp_span name;
    uint64_t period; /* counts per sample */
    uint32_t flags;
};

struct jp_total {
    uint32_t counter;
    uint64_t count;
    uint64_t enabled, running; /* nanoseconds; unequal where the counter was multiplexed */
};

enum jp_loss {
    JP_LOSS_OVERRUN,  /* the collector fell behind */
    JP_LOSS_THROTTLE, /* the kernel paused sampling because the rate was too high */
    JP_LOSS_KINDS
};

struct jp_lost {
    uint64_t count;
    uint32_t cause; /* enum jp_loss */
    uint32_t counter;
};

/* For FORK, EXEC and THREAD. */
struct jp_task {
    struct jp_span name; /* empty: that of `parent_tid` */
    uint32_t parent_pid, parent_tid;
};

enum {
    JP_MAP_SHARED = 1
};

struct jp_map {
    uint64_t start, size, file_offset;
    struct jp_span path; /* as the kernel shows it: a file, "//anon", "[vdso]" and so on */
    struct jp_span build_id;
    uint32_t flags;
    /* Not stored. */
    uint64_t inode;                 /* 0 if unknown */
    const struct jp_binary *binary; /* the open ELF file, where a source has it (walk/binaries.h) */
};

/* For SYMBOL and GUEST_SYMBOL. */
struct jp_symbol {
    uint64_t start, size; /* native: offsets in the file; guest: addresses */
    struct jp_span name;
    struct jp_span module; /* native: the path of its MAP; guest: empty matches every module */
    struct jp_span build_id;
    struct jp_span lines; /* events/tables.h */
    struct jp_span bytes;
};

enum {
    JP_SAMPLE_KERNEL = 1,    /* in the kernel; frames[0], if any, is where the thread entered it */
    JP_SAMPLE_CUT = 2,       /* the outer frames are missing */
    JP_SAMPLE_WAITING = 4,   /* the thread was not running */
    JP_SAMPLE_GUEST_CUT = 8, /* the guest stack is incomplete, or could not be read */
    JP_SAMPLE_INTERPRETING = 16, /* guest_frames[0] is an interpreter's PC, not a call */
};

#define JP_STACK_LIMIT 1024

struct jp_sample {
    /* Innermost first. frames[0] is the sampled PC; the others are return addresses, so that one
     * less lies within the calling instruction. Each depth is at most JP_STACK_LIMIT. */
    const uint64_t *frames;
    uint32_t depth;
    const uint64_t *guest_frames; /* innermost first */
    uint32_t guest_depth;
    uint32_t guest_owner; /* the index in `frames` of the function that holds the guest stack */
    uint32_t flags;
    uint32_t counter;
    uint64_t missed; /* periods that passed unsampled just before, and count for this sample too */
    uint64_t period; /* 0: the counter's */
    /* Never stored, since stack bytes may hold secrets. NULL once walked (walk/snapshot.h). */
    const struct jp_snapshot *snapshot;
};

enum jp_code_source {
    JP_SOURCE_LIBRARY,
    JP_SOURCE_JITDUMP,
    JP_SOURCE_VTUNE,
    JP_SOURCE_PERFMAP, /* any list without times of its own; the sources above take precedence */
};

enum jp_code_kind {
    JP_CODE_PLAIN, /* guest code if it has a guest address, else just generated code */
    JP_CODE_GUEST,
    JP_CODE_STUB,
    JP_CODE_DISPATCHER,
};

enum {
    JP_CODE_HAS_GUEST_PC = 1,
    JP_CODE_COLD = 2,     /* an out-of-line part of the block with the same guest address */
    JP_CODE_REPLAYED = 4, /* announced again to a late output or in a child, not compiled again */
};

struct jp_code {
    uint64_t start, size;
    struct jp_span name;
    uint32_t source; /* enum jp_code_source */
    uint32_t owner;  /* the handle that announced it; 0 for foreign code */
    uint32_t flags;
    uint64_t guest_pc;
    /* The code arrived at most this long before the event's time. It is 0 where the writer took
     * the time itself. A perf map read after the run has both at UINT64_MAX. */
    uint64_t lateness;
    uint32_t kind; /* enum jp_code_kind */
    uint32_t tier; /* from 1; 0 if unknown */
    struct jp_span module;
    /* Details, all optional. A finished recording keeps them for sampled blocks only. */
    struct jp_span bytes;       /* `size` bytes */
    struct jp_span lines;       /* events/tables.h */
    struct jp_span guest_rows;  /* events/tables.h */
    struct jp_span guest_bytes; /* those of each row in turn; without rows, from guest_pc on */
    struct jp_span guest_arch;  /* such as "mips" or "ppc" */
    struct jp_span frames;      /* the declared frames (events/frames.h) */
    struct jp_span eh_frame;    /* from a jitdump: as if placed at start + size rounded up to 8 */
};

/* The block at `from` now runs at `to`. */
struct jp_move {
    uint64_t from, to, size;
};

/* The owner's blocks that overlap the range are gone. */
struct jp_remove {
    uint64_t start, size;
    uint32_t owner;
};

struct jp_frames {
    uint64_t start, size;
    struct jp_span frames; /* events/frames.h; empty withdraws the declaration */
};

enum jp_landmark_kind {
    JP_LANDMARK_GUEST_STACK,
    JP_LANDMARK_ANCHOR,
};

struct jp_landmark {
    uint64_t address; /* 0 withdraws it */
    uint64_t size;
    uint32_t kind;         /* enum jp_landmark_kind */
    struct jp_span module; /* of a guest stack's addresses, where one module has them all */
};

enum jp_mark_kind {
    JP_MARK_FRAME,   /* one frame of the guest ends and the next begins */
    JP_MARK_COMPILE, /* `tid` compiled from the event's time on, for `duration` */
    JP_MARK_INVALIDATE,
    JP_MARK_FLUSH,
};

struct jp_mark {
    uint32_t kind; /* enum jp_mark_kind */
    uint64_t duration;
    uint64_t guest_pc, guest_size;
    struct jp_span reason;
};

struct jp_guest_file {
    struct jp_span path; /* absolute */
    struct jp_span module;
    uint64_t base, mask; /* a mask of 0 keeps every bit */
};

struct jp_event {
    enum jp_event_type type;
    uint32_t pid, tid;
    uint64_t time;
    union {
        struct jp_session session;
        struct jp_counter counter;
        struct jp_total total;
        struct jp_lost lost;
        struct jp_span note;
        struct jp_task task;
        struct jp_map map;
        struct jp_symbol symbol;
        struct jp_sample sample;
        struct jp_code code;
        struct jp_move move;
        struct jp_remove remove;
        struct jp_frames frames;
        struct jp_landmark landmark;
        struct jp_mark mark;
        struct jp_guest_file guest_file;
    };
};

/* Embed it in the receiver, and get back there with JP_CONTAINER. The event, and all that it points
 * to, is valid during the call only. A sink that can fail remembers that, and tells its owner. */
struct jp_sink {
    void (*accept)(struct jp_sink *sink, const struct jp_event *event);
};

static inline void jp_emit(struct jp_sink *sink, const struct jp_event *event)
{
    sink->accept(sink, event);
}

/* Emits a NOTE: one sentence or two on what is wrong or unknown, and what to do about it. */
void jp_emit_note(struct jp_sink *sink, const char *format, ...) JP_PRINTF(2, 3);

#endif
